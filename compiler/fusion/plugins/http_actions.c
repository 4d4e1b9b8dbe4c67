/* The actions that make an HTTP request: ArgumentSetter and HTTPCallback. */
#include "compiler/fusion/plugins/argument_document.h"
#include "runtime/connectors/net/fetch.h"

#include <ctype.h>

enum { DEFAULT_TIMEOUT_MS = 60000, MAX_REPLY_BYTES = 16 << 20, IMPORT_RETRIES = 1 };

/* ---- Reading the properties ---- */

static lr_status read_method(lr_lowering *l, const char **out)
{
    static const char *const methods[] = { "GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS" };
    const lr_text given = lr_property_word(l, "method");
    for (size_t i = 0; i < LR_COUNT(methods); i++) {
        *out = methods[i];
        if (given.length == 0 || lr_text_is_word(given, *out))
            return LR_OK;
    }
    return lr_stage_error(l, "method", "`%.*s` is not an HTTP method that it takes",
                          LR_SHOW(given));
}

/* Whether the text starts with the name of a header and a colon. */
static bool starts_header(lr_text text)
{
    text = lr_text_trim(text);
    size_t at = 0;
    while (at < text.length && (isalnum((uint8_t)text.data[at]) || strchr("-_", text.data[at])))
        at++;
    return at > 0 && at < text.length && text.data[at] == ':';
}

/* Headers stand one to a line. ArgumentSetter's may also have semicolons between them. */
static lr_text cut_header(const lr_lowering *l, lr_text *rest)
{
    for (size_t at = 0; at < rest->length && rest->data[at] != '\n'; at++) {
        const lr_text after = lr_text_slice(*rest, at + 1, rest->length);
        if (rest->data[at] != ';' || l->stage->role != LR_ROLE_ACTION || !starts_header(after))
            continue;
        const lr_text header = { rest->data, at };
        *rest = after;
        return lr_text_trim(header);
    }
    return lr_cut_item(rest, '\n');
}

static lr_status read_headers(lr_lowering *l, lr_http_request *request)
{
    LR_VECTOR(lr_http_header) headers = { 0 };
    for (lr_text rest = lr_property_text(l, "requestHeaders"); rest.length > 0;) {
        lr_text line = cut_header(l, &rest);
        if (line.length == 0)
            continue;
        if (!memchr(line.data, ':', line.length))
            return lr_stage_error(l, "requestHeaders",
                                  "each of `requestHeaders` must be NAME:VALUE");
        const char *name = lr_arena_copy(l->arena, lr_cut_item(&line, ':'));
        const lr_http_header header = { name, lr_arena_copy(l->arena, lr_text_trim(line)) };
        if (!header.name || !header.value)
            return LR_NOMEM;
        lr_fault fault;
        if (lr_http_check_header(header, &fault) != LR_OK)
            return lr_stage_error(l, "requestHeaders", "%s", fault.message);
        LR_TRY(LR_PUSH(l->arena, headers, header));
    }
    request->headers = headers.items;
    request->header_count = headers.count;
    return LR_OK;
}

static lr_status read_count(lr_lowering *l, const char *name, int64_t *out)
{
    LR_TRY(lr_property_integer(l, name, out));
    if (*out >= 0 && *out <= INT32_MAX)
        return LR_OK;
    return lr_stage_error(l, name, "`%s` must be from 0 to %d", name, INT32_MAX);
}

/* The two timeouts together bound the exchange, unless either is 0. */
static lr_status read_limits(lr_lowering *l, lr_fetch *fetch)
{
    int64_t retries = 0;
    int64_t connect_ms = DEFAULT_TIMEOUT_MS;
    int64_t read_ms = DEFAULT_TIMEOUT_MS;
    LR_TRY(read_count(l, "numRetries", &retries));
    LR_TRY(read_count(l, "connectTimeout", &connect_ms));
    LR_TRY(read_count(l, "readTimeout", &read_ms));
    fetch->retries = (uint32_t)retries;
    if (connect_ms > 0 && read_ms > 0 && connect_ms + read_ms <= INT32_MAX)
        fetch->request.timeout_ms = (int32_t)(connect_ms + read_ms);
    return LR_OK;
}

static lr_status add_request(lr_lowering *l, lr_status (*run)(const void *, lr_action_call *))
{
    lr_text url;
    LR_TRY(lr_property_required(l, "url", &url));
    lr_fetch *fetch = LR_NEW(l->arena, lr_fetch);
    if (!fetch || !(fetch->request.url = lr_arena_copy(l->arena, url)))
        return LR_NOMEM;
    if (strncasecmp(url.data, "http://", strlen("http://")) != 0 &&
        strncasecmp(url.data, "https://", strlen("https://")) != 0)
        return lr_stage_error(l, "url", "its `url` must start with http:// or https://");
    lr_http_request *request = &fetch->request;
    LR_TRY(read_method(l, &request->method));
    LR_TRY(read_headers(l, request));
    LR_TRY(read_limits(l, fetch));
    fetch->follows_redirects = lr_property_flag(l, "followRedirects", true);
    const lr_text body = lr_property_text(l, "body");
    if (body.length > 0 || request->method[0] == 'P')
        request->body = body;
    return lr_add_action(
        l, (lr_action){ run, fetch, .addresses = { request->url }, .reach = LR_REACH_WEB });
}

/* ---- Running ---- */

static lr_status send_request(lr_action_call *call, lr_fetch fetch, lr_text *out)
{
    fetch.guard = call->guard;
    fetch.request.cancel = call->environment->is_stopping;
    fetch.request.max_reply_bytes = MAX_REPLY_BYTES;
    fetch.request.may_use_proxy = true;
    return lr_fetch_body(&call->cx->arena, &fetch, out, &call->cx->fault);
}

static lr_status import(lr_action_call *call, const char *url, lr_text *out)
{
    const lr_fetch fetch = { { "GET", url, .timeout_ms = DEFAULT_TIMEOUT_MS },
                             .follows_redirects = true,
                             .retries = IMPORT_RETRIES };
    return send_request(call, fetch, out);
}

static lr_status set_arguments(const void *fetch, lr_action_call *call)
{
    static const lr_argument_dialect dialect = { ':', ',', import };
    lr_text document;
    LR_TRY(send_request(call, *(const lr_fetch *)fetch, &document));
    return lr_set_arguments(call, &dialect, document);
}

static lr_status call_back(const void *fetch, lr_action_call *call)
{
    return send_request(call, *(const lr_fetch *)fetch, &(lr_text){ 0 });
}

static lr_status lower_setter(lr_lowering *l)
{
    return add_request(l, set_arguments);
}

static lr_status lower_callback(lr_lowering *l)
{
    return add_request(l, call_back);
}

static const lr_known_property request_properties[] = {
    { "url" },        { "method" },          { "body" },           { "requestHeaders" },
    { "numRetries" }, { "followRedirects" }, { "connectTimeout" }, { "readTimeout" },
    { NULL },
};

const lr_plugin lr_http_action_plugins[] = {
    { "ArgumentSetter", LR_ROLE_ACTION, .shared_properties = request_properties,
      .sets_arguments = true, .lower = lower_setter },
    { "HTTPCallback", LR_ROLE_POST_ACTION, .properties = LR_PROPERTIES({ "runCondition" }),
      .shared_properties = request_properties, .lower = lower_callback },
    { NULL },
};
