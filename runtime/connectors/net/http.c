#include "runtime/connectors/net/http.h"

#include "runtime/connectors/net/libcurl.h"

#include <ctype.h>

/* ---- Addresses ---- */

static lr_status parse_url(const lr_curl *curl, const char *url, CURLU *parsed, lr_fault *fault)
{
    char *scheme = NULL;
    CURLUcode code =
        parsed ? curl->curl_url_set(parsed, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK)
        code = curl->curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0);
    const bool is_web = scheme && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    curl->curl_free(scheme);
    if (code == CURLUE_OUT_OF_MEMORY)
        return LR_NOMEM;
    return is_web ? LR_OK
                  : lr_fail(fault, LR_USAGE, "`%.*s` is not an http or https URL",
                            LR_SHOW(lr_text_of(url)));
}

static const char *url_part(const lr_curl *curl, CURLU *parsed, CURLUPart which, lr_arena *arena)
{
    char *part = NULL;
    (void)curl->curl_url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    const char *copy = part ? lr_arena_copy(arena, lr_text_of(part)) : NULL;
    curl->curl_free(part);
    return copy;
}

lr_status lr_http_target_of(lr_arena *arena, const char *url, lr_http_target *out, lr_fault *fault)
{
    const lr_curl *curl = lr_curl_start(fault);
    if (!curl)
        return LR_IO;
    CURLU *parsed = curl->curl_url();
    lr_status status = parse_url(curl, url, parsed, fault);
    if (status == LR_OK) {
        out->host = url_part(curl, parsed, CURLUPART_HOST, arena);
        out->port = url_part(curl, parsed, CURLUPART_PORT, arena);
        status = out->host && out->port ? LR_OK : LR_NOMEM;
    }
    curl->curl_url_cleanup(parsed);
    return status;
}

lr_status lr_http_resolve(lr_arena *arena, const char *base, const char *reference,
                          const char **out, lr_fault *fault)
{
    const lr_curl *curl = lr_curl_start(fault);
    if (!curl)
        return LR_IO;
    CURLU *parsed = curl->curl_url();
    lr_status status = parse_url(curl, base, parsed, fault);
    if (status == LR_OK)
        status = parse_url(curl, reference, parsed, fault);
    if (status == LR_USAGE)
        status = lr_fail(fault, LR_IO, "a redirect leads to no http or https URL");
    if (status == LR_OK && !(*out = url_part(curl, parsed, CURLUPART_URL, arena)))
        status = LR_NOMEM;
    curl->curl_url_cleanup(parsed);
    return status;
}

/* ---- Headers ---- */

lr_status lr_http_check_header(lr_http_header header, lr_fault *fault)
{
    bool is_token = header.name[0] != '\0';
    for (const char *c = header.name; *c; c++)
        is_token &= *c > ' ' && *c <= '~' && !strchr("\"(),/:;<=>?@[\\]{}", *c);
    if (!is_token)
        return lr_fail(fault, LR_USAGE, "`%.*s` is not the name of a header",
                       LR_SHOW(lr_text_of(header.name)));
    for (const char *c = header.value; *c; c++)
        if (*c != '\t' && isascii(*c) && iscntrl((uint8_t)*c))
            return lr_fail(fault, LR_USAGE, "the header `%s` holds a control character",
                           header.name);
    return LR_OK;
}

static lr_status add_line(const lr_curl *curl, const char *line, struct curl_slist **lines)
{
    struct curl_slist *longer = line ? curl->curl_slist_append(*lines, line) : NULL;
    if (!longer)
        return LR_NOMEM;
    *lines = longer;
    return LR_OK;
}

/* To libcurl, `Name:` takes a header away and `Name;` sends an empty one. */
static lr_status list_headers(const lr_curl *curl, const lr_http_request *request, lr_arena *arena,
                              struct curl_slist **lines, lr_fault *fault)
{
    for (size_t i = 0; i < request->header_count; i++) {
        const lr_http_header header = request->headers[i];
        LR_TRY(lr_http_check_header(header, fault));
        const char *separator = header.value[0] ? ": " : ";";
        LR_TRY(add_line(
            curl, lr_arena_printf(arena, "%s%s%s", header.name, separator, header.value), lines));
    }
    return add_line(curl, "Expect:", lines);
}

/* ---- Sending ---- */

typedef struct exchange {
    const lr_http_request *request;
    CURLU *url;
    struct curl_slist *headers;
    lr_buffer *body;
    lr_latch flag; /* stands for the request's `cancel` */
    uint64_t received;
    char error[CURL_ERROR_SIZE];
} exchange;

static bool is_set(const void *flag)
{
    return atomic_load((const atomic_bool *)flag);
}

static size_t receive(char *bytes, size_t size, size_t count, void *user)
{
    exchange *x = user;
    x->received += size * count;
    if (x->received > x->request->max_reply_bytes)
        return 0;
    lr_buffer_append(x->body, bytes, size * count);
    return x->body->failed ? 0 : size * count;
}

static size_t receive_header(char *bytes, size_t size, size_t count, void *headers)
{
    lr_buffer_append(headers, bytes, size * count);
    return ((lr_buffer *)headers)->failed ? 0 : size * count;
}

lr_text lr_http_reply_header(const lr_buffer *headers, const char *name)
{
    const size_t length = strlen(name);
    for (lr_text rest = lr_buffer_view(headers); rest.length > 0;) {
        const char *end = memchr(rest.data, '\n', rest.length);
        const lr_text line = { rest.data, end ? (size_t)(end + 1 - rest.data) : rest.length };
        if (line.length > length && line.data[length] == ':' &&
            strncasecmp(line.data, name, length) == 0)
            return lr_text_trim(lr_text_slice(line, length + 1, line.length));
        rest = lr_text_slice(rest, line.length, rest.length);
    }
    return LR_TEXT("");
}

/* Options that exist fail only for want of memory. */
static bool configure(const lr_curl *curl, CURL *handle, exchange *x)
{
    const lr_http_request *request = x->request;
    __typeof__(curl_easy_setopt) *set = curl->curl_easy_setopt;
    bool failed =
        !lr_curl_configure(curl, handle, x->error) || set(handle, CURLOPT_CURLU, x->url) ||
        set(handle, CURLOPT_CUSTOMREQUEST, request->method) ||
        set(handle, CURLOPT_HTTPHEADER, x->headers) || set(handle, CURLOPT_ACCEPT_ENCODING, "") ||
        set(handle, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms) ||
        set(handle, CURLOPT_WRITEFUNCTION, receive) || set(handle, CURLOPT_WRITEDATA, x);
    if (request->silence_seconds > 0)
        failed = failed || set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L) ||
                 set(handle, CURLOPT_LOW_SPEED_TIME, (long)request->silence_seconds);
    if (strcmp(request->method, "HEAD") == 0)
        failed = failed || set(handle, CURLOPT_NOBODY, 1L);
    if (request->keeps_encoding)
        failed = failed || set(handle, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    if (request->reply_headers)
        failed = failed || set(handle, CURLOPT_HEADERFUNCTION, receive_header) ||
                 set(handle, CURLOPT_HEADERDATA, request->reply_headers);
    if (request->cancel || request->latch)
        failed =
            failed || !lr_curl_cancel_by(curl, handle, request->latch ? request->latch : &x->flag);
    if (!request->may_use_proxy)
        failed = failed || set(handle, CURLOPT_PROXY, "");
    if (request->body.data)
        failed = failed ||
                 set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length) ||
                 set(handle, CURLOPT_POSTFIELDS, request->body.data);
    return !failed;
}

static lr_status perform(const lr_curl *curl, CURL *handle, exchange *x, int32_t *status,
                         lr_fault *fault)
{
    const CURLcode code =
        configure(curl, handle, x) ? curl->curl_easy_perform(handle) : CURLE_OUT_OF_MEMORY;
    long reply_status = 0;
    (void)curl->curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply_status);
    *status = (int32_t)reply_status;
    curl->curl_easy_reset(handle); /* which keeps its connections */
    if (code == CURLE_OUT_OF_MEMORY || x->body->failed)
        return LR_NOMEM;
    if (x->received > x->request->max_reply_bytes)
        return lr_fail(fault, LR_IO, "the reply has more than %ju bytes",
                       (uintmax_t)x->request->max_reply_bytes);
    return lr_curl_outcome(curl, code, x->error, fault);
}

lr_status lr_http_send(lr_http *http, const lr_http_request *request, int32_t *status,
                       lr_buffer *body, lr_fault *fault)
{
    const lr_curl *curl = lr_curl_start(fault);
    if (!curl)
        return LR_IO;
    if (request->latch && lr_latch_is_raised(request->latch))
        return lr_curl_outcome(curl, CURLE_ABORTED_BY_CALLBACK, "", fault);
    if (!http->handle && !(http->handle = curl->curl_easy_init()))
        return LR_NOMEM;
    lr_arena scratch = { 0 };
    exchange x = { request, curl->curl_url(), .body = body,
                   .flag = { -1, .is_implied = is_set, .context = request->cancel } };
    lr_status result = parse_url(curl, request->url, x.url, fault);
    if (result == LR_OK)
        result = list_headers(curl, request, &scratch, &x.headers, fault);
    if (result == LR_OK)
        result = perform(curl, http->handle, &x, status, fault);
    curl->curl_slist_free_all(x.headers);
    curl->curl_url_cleanup(x.url);
    lr_arena_release(&scratch);
    return result;
}

void lr_http_release(lr_http *http)
{
    if (http->handle)
        lr_curl_start(&(lr_fault){ 0 })->curl_easy_cleanup(http->handle);
    http->handle = NULL;
}

bool lr_is_listed_target(const char *const *hosts, size_t count, lr_http_target target)
{
    const size_t length = strlen(target.host);
    for (size_t i = 0; i < count; i++) {
        const char *allowed = hosts[i];
        if (strncasecmp(allowed, target.host, length) == 0 &&
            (allowed[length] == '\0' ||
             (allowed[length] == ':' && strcmp(allowed + length + 1, target.port) == 0)))
            return true;
    }
    return false;
}
