#include "stdlib/formats/log_format.h"

#include "runtime/base/vector.h"
#include "runtime/text/utf8.h"

#define COMMON "%h %l %u %t \"%r\" %>s %b"
#define COMBINED COMMON " \"%{Referer}i\" \"%{User-Agent}i\""

static const struct {
    const char *name;
    const char *format;
} named_formats[] = {
    { "common", COMMON },
    { "combined", COMBINED },
    { "combinedio", COMBINED " %I %O" },
    { "referer", "%{Referer}i -> %U" },
    { "agent", "%{User-Agent}i" },
};

#define ANYTHING "(.*?)"
#define WORD "(\\S*)"
#define DIGITS "([0-9]+)"
#define DIGITS_OR_DASH "([0-9]+|-)"
#define ADDRESS "([0-9]{1,3}(?:\\.[0-9]{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]+|-)"
#define TIME "([0-9]{2}/[A-Za-z]{3}/[0-9]{4}(?::[0-9]{2}){3} [+-][0-9]{4})"

enum { ONCE, ALSO_AS_LAST };

typedef struct log_token {
    const char *apache; /* after the `%`; `{}` stands for any name in braces */
    const char *nginx;  /* after the `$` */
    const char *pattern;
    const char *type; /* the column is type_source */
    const char *source;
    int32_t repeats;
    lr_log_content content;
    const char *second_source;
} log_token;

static const log_token tokens[] = {
    { "h", "remote_addr", WORD, "ip", "connection_client_host", ALSO_AS_LAST },
    { "a", NULL, ADDRESS, "ip", "connection_client_ip", ALSO_AS_LAST },
    { "A", "server_addr", ADDRESS, "ip", "connection_server_ip", ALSO_AS_LAST },
    { "l", NULL, DIGITS_OR_DASH, "number", "connection_client_logname", ALSO_AS_LAST },
    { "u", "remote_user", ANYTHING, "string", "connection_client_user", ALSO_AS_LAST },
    { "t", NULL, "\\[" TIME "\\]", "time_stamp", "request_receive_time", ALSO_AS_LAST,
      LR_LOG_TIMESTAMP },
    { NULL, "time_local", TIME, "time_stamp", "request_receive_time", ALSO_AS_LAST,
      LR_LOG_TIMESTAMP },
    { "r", "request", ANYTHING, "http_firstline", "request_firstline", ONCE, LR_LOG_REQUEST },
    { "s", NULL, WORD, "string", "request_status" },
    { NULL, "status", WORD, "string", "request_status_last" },
    { "B", "body_bytes_sent", DIGITS, "bytes", "response_body_bytes", ALSO_AS_LAST },
    { "b", NULL, DIGITS_OR_DASH, "bytes", "response_body_bytes", ALSO_AS_LAST, LR_LOG_BYTE_COUNT },
    { "I", "request_length", DIGITS_OR_DASH, "bytes", "request_bytes", ALSO_AS_LAST },
    { "O", "bytes_sent", DIGITS_OR_DASH, "bytes", "response_bytes", ALSO_AS_LAST },
    { "D", NULL, DIGITS, "microseconds", "response_server_processing_time",
      .second_source = "server_process_time" },
    { "T", NULL, DIGITS, "seconds", "response_server_processing_time" },
    { "m", "request_method", WORD, "http_method", "request_method", ALSO_AS_LAST },
    { "H", "server_protocol", WORD, "protocol", "request_protocol", ALSO_AS_LAST },
    { "U", "uri", WORD, "uri", "request_urlpath" },
    { "q", "args", WORD, "http_querystring", "request_querystring", ALSO_AS_LAST },
    { "v", "server_name", WORD, "string", "connection_server_name_canonical", ALSO_AS_LAST },
    { "V", "host", WORD, "string", "connection_server_name", ALSO_AS_LAST },
    { "p", "server_port", DIGITS, "port", "request_server_port_canonical", ALSO_AS_LAST },
    { "P", "pid", DIGITS, "number", "connection_server_child_processid", ALSO_AS_LAST },
    { "k", NULL, DIGITS, "number", "connection_keepalivecount", ALSO_AS_LAST },
    { "f", NULL, ANYTHING, "filename", "server_filename", ALSO_AS_LAST },
    { "{referer}i", "http_referer", ANYTHING, "http_uri", "request_referer", ALSO_AS_LAST,
      LR_LOG_REFERER },
    { "{user-agent}i", "http_user_agent", ANYTHING, "http_useragent", "request_user_agent",
      ALSO_AS_LAST },
    /* A source that ends in `_` takes the name in the braces, or the rest of the variable's. */
    { "{}i", "http_", ANYTHING, "http_header", "request_header_" },
    { "{}o", "sent_http_", ANYTHING, "http_header", "response_header_" },
    { "{}C", "cookie_", ANYTHING, "http_cookie", "request_cookies_" },
    { "{}e", "", ANYTHING, "variable", "server_environment_" },
};

typedef struct part_name {
    const char *type;
    const char *field;
} part_name;

#define AS_PART_NAME(tag, type, field) { type, field },
static const part_name request_parts[] = { LR_REQUEST_PARTS(AS_PART_NAME) };
static const part_name uri_parts[] = { LR_URI_PARTS(AS_PART_NAME) };
static const part_name time_parts[] = { LR_TIME_PARTS(AS_PART_NAME) };

typedef struct format_compiler {
    lr_context *cx;
    lr_log_format *format;
    lr_buffer pattern;
    uint32_t groups;
} format_compiler;

/* One use of a token. */
typedef struct token_use {
    const log_token *token;
    lr_text name; /* for a token that takes one */
    char which;   /* `<` for the first request, `>` for the last, or 0 */
} token_use;

void lr_log_write_name(lr_text text, lr_buffer *name)
{
    for (size_t at = 0; at < text.length;) {
        const char c = text.data[at];
        (void)lr_utf8_next(text, &at);
        const bool is_upper = c >= 'A' && c <= 'Z';
        const int32_t lower = is_upper ? c - 'A' + 'a' : c;
        lr_buffer_put(name, (char)(lr_is_letter(c) || lr_is_digit(c) ? lower : '_'));
    }
}

bool lr_log_is_suppressed(lr_text name)
{
    return lr_text_find(name, LR_TEXT("cookie"), 0) != LR_NO_POSITION ||
           lr_text_find(name, LR_TEXT("original"), 0) != LR_NO_POSITION ||
           lr_text_find(name, LR_TEXT("bytesclf"), 0) != LR_NO_POSITION;
}

static lr_status add_name(format_compiler *compiler, const char *name)
{
    lr_log_format *format = compiler->format;
    if (!name)
        return LR_NOMEM;
    return LR_APPEND(&compiler->cx->arena, format->names, format->name_count, format->name_capacity,
                     lr_text_of(name));
}

static lr_status add_parts(format_compiler *compiler, const part_name *parts, size_t count,
                           const char *source, const char *suffix)
{
    for (size_t i = 0; i < count; i++)
        LR_TRY(add_name(compiler, lr_arena_printf(&compiler->cx->arena, "%s_%s_%s%s", parts[i].type,
                                                  source, parts[i].field, suffix)));
    return LR_OK;
}

static lr_status add_derived(format_compiler *compiler, lr_log_content content, const char *source)
{
    switch (content) {
    case LR_LOG_REQUEST:
        LR_TRY(add_parts(compiler, request_parts, LR_COUNT(request_parts), source, ""));
        source = lr_arena_printf(&compiler->cx->arena, "%s_uri", source);
        return source ? add_parts(compiler, uri_parts, LR_COUNT(uri_parts), source, "") : LR_NOMEM;
    case LR_LOG_REFERER:
        return add_parts(compiler, uri_parts, LR_COUNT(uri_parts), source, "");
    case LR_LOG_TIMESTAMP:
        LR_TRY(add_parts(compiler, time_parts, LR_COUNT(time_parts), source, ""));
        return add_parts(compiler, time_parts, LR_COUNT(time_parts), source, "_utc");
    default:
        return LR_OK;
    }
}

static lr_status add_field(format_compiler *compiler, token_use use, const char *source,
                           const char *suffix)
{
    lr_buffer name = lr_scratch(compiler->cx);
    lr_buffer_printf(&name, "%s_%s", use.token->type, source);
    lr_log_write_name(use.name, &name);
    lr_buffer_append(&name, suffix, strlen(suffix) + 1);
    LR_TRY(lr_buffer_status(&name));
    if (lr_log_is_suppressed(lr_buffer_view(&name)))
        return LR_OK;
    lr_log_format *format = compiler->format;
    LR_TRY(LR_APPEND(&compiler->cx->arena, format->fields, format->field_count,
                     format->field_capacity,
                     (lr_log_field){ compiler->groups, format->name_count, use.token->content }));
    LR_TRY(add_name(compiler, name.data));
    return add_derived(compiler, use.token->content, name.data + strlen(use.token->type) + 1);
}

static lr_status add_token(format_compiler *compiler, token_use use)
{
    const log_token *token = use.token;
    lr_buffer_string(&compiler->pattern, token->pattern);
    if (++compiler->groups > compiler->cx->limits.columns)
        return lr_reject_limit(compiler->cx, columns);
    if (use.which == 0)
        LR_TRY(add_field(compiler, use, token->source, ""));
    if (use.which == 0 && token->second_source)
        LR_TRY(add_field(compiler, use, token->second_source, ""));
    if (use.which == '>' || (use.which == 0 && token->repeats == ALSO_AS_LAST))
        LR_TRY(add_field(compiler, use, token->source, "_last"));
    return LR_OK;
}

static bool takes_name(const log_token *token)
{
    return token->source[strlen(token->source) - 1] == '_';
}

/* `spelling` is the letter, with any braces before it. */
static bool find_apache_token(lr_text spelling, token_use *use)
{
    const char letter = spelling.data[spelling.length - 1];
    for (use->token = tokens; use->token < tokens + LR_COUNT(tokens); use->token++) {
        const char *known = use->token->apache;
        if (!known || known[strlen(known) - 1] != letter)
            continue;
        if (takes_name(use->token) && spelling.length > strlen(known)) {
            use->name = lr_text_slice(spelling, strlen("{"), spelling.length - strlen("}i"));
            return true;
        }
        if (lr_text_is_word(spelling, known))
            return true;
    }
    return false;
}

static lr_status read_apache_token(format_compiler *compiler, lr_text text, size_t *at)
{
    const size_t percent = (*at)++;
    token_use use = { NULL };
    /* A list of statuses only says when the server writes a dash instead. */
    while (*at < text.length && strchr("0123456789,!", text.data[*at]))
        (*at)++;
    if (*at < text.length && (text.data[*at] == '<' || text.data[*at] == '>'))
        use.which = text.data[(*at)++];
    const size_t start = *at;
    if (*at < text.length && text.data[*at] == '{') {
        const size_t brace = lr_text_find(text, LR_TEXT("}"), *at);
        *at = brace == LR_NO_POSITION ? text.length : brace + 1;
    }
    const bool has_letter = *at < text.length && lr_is_letter(text.data[*at]);
    *at += has_letter;
    if (!has_letter || !find_apache_token(lr_text_slice(text, start, *at), &use))
        return lr_reject(compiler->cx, "`%.*s` is not a log token that lariat knows",
                         LR_SHOW(lr_text_slice(text, percent, *at)));
    return add_token(compiler, use);
}

static bool continues_variable(lr_text text, size_t at)
{
    return at < text.length &&
           (lr_is_letter(text.data[at]) || lr_is_digit(text.data[at]) || text.data[at] == '_');
}

static lr_status read_nginx_variable(format_compiler *compiler, lr_text text, size_t *at)
{
    const size_t start = ++*at;
    while (continues_variable(text, *at))
        (*at)++;
    const lr_text variable = lr_text_slice(text, start, *at);
    token_use use = { tokens };
    /* The last token takes any variable. */
    for (;; use.token++) {
        const char *known = use.token->nginx;
        if (known && takes_name(use.token) && lr_text_starts_with(variable, lr_text_of(known))) {
            use.name = lr_text_slice(variable, strlen(known), variable.length);
            return add_token(compiler, use);
        }
        if (known && lr_text_is(variable, known))
            return add_token(compiler, use);
    }
}

static void add_literal(format_compiler *compiler, char c)
{
    if (c > ' ' && c <= '~' && !lr_is_letter(c) && !lr_is_digit(c))
        lr_buffer_put(&compiler->pattern, '\\');
    lr_buffer_put(&compiler->pattern, c);
}

static lr_status read_format(format_compiler *compiler, lr_text text)
{
    const bool is_nginx = !memchr(text.data, '%', text.length);
    for (size_t at = 0; at < text.length;) {
        const char c = text.data[at];
        if (lr_text_starts_with(lr_text_slice(text, at, text.length), LR_TEXT("%%"))) {
            add_literal(compiler, c);
            at += strlen("%%");
        } else if (c == '%') {
            LR_TRY(read_apache_token(compiler, text, &at));
        } else if (is_nginx && c == '$' && continues_variable(text, at + 1)) {
            LR_TRY(read_nginx_variable(compiler, text, &at));
        } else {
            add_literal(compiler, text.data[at++]);
        }
    }
    return LR_OK;
}

lr_status lr_log_format_compile(lr_context *cx, lr_text text, lr_log_format *out)
{
    for (size_t i = 0; i < LR_COUNT(named_formats); i++)
        if (lr_text_is_word(text, named_formats[i].name))
            text = lr_text_of(named_formats[i].format);
    *out = (lr_log_format){ NULL };
    format_compiler compiler = { .cx = cx, .format = out, .pattern = lr_scratch(cx) };
    LR_TRY(add_name(&compiler, "log.parse.error"));
    lr_buffer_string(&compiler.pattern, "^");
    LR_TRY(read_format(&compiler, text));
    lr_buffer_string(&compiler.pattern, "$");
    if (compiler.groups == 0)
        return lr_reject(cx,
                         "`%.*s` has no token such as `%%h`, and is not `common`, `combined`, "
                         "`combinedio`, `referer` or `agent`",
                         LR_SHOW(text));
    LR_TRY(lr_buffer_status(&compiler.pattern));
    return lr_regex_compile(cx, lr_buffer_view(&compiler.pattern), 0, &out->regex);
}
