#include "stdlib/formats/log_format.h"

#include "runtime/base/vector.h"
#include "runtime/text/digest.h"
#include "runtime/text/hex.h"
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
    const lr_log_token *token;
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
    lr_arena *arena = &compiler->cx->arena;
    switch (content) {
    case LR_LOG_REQUEST:
        LR_TRY(add_parts(compiler, request_parts, LR_COUNT(request_parts), source, ""));
        source = lr_arena_printf(arena, "%s_uri", source);
        return source ? add_parts(compiler, uri_parts, LR_COUNT(uri_parts), source, "") : LR_NOMEM;
    case LR_LOG_WHOLE_URI:
        return add_parts(compiler, uri_parts, LR_COUNT(uri_parts), source, "");
    case LR_LOG_QUERY_STRING:
        return add_name(compiler, lr_arena_printf(arena, "string_%s_*", source));
    case LR_LOG_WHOLE_PROTOCOL:
        return add_parts(compiler, request_parts + LR_LOG_PROTOCOL_NAME,
                         LR_REQUEST_PART_COUNT - LR_LOG_PROTOCOL_NAME, "request_firstline", "");
    case LR_LOG_DURATION:
        LR_TRY(add_name(compiler, lr_arena_printf(arena, "milliseconds_%s", source)));
        return add_name(compiler, lr_arena_printf(arena, "microseconds_%s", source));
    case LR_LOG_EPOCH_SECONDS:
        return add_name(compiler, lr_arena_printf(arena, "time_epoch_%s", source));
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
                     (lr_log_field){ compiler->groups, format->name_count, use.token->content,
                                     use.token->time_layout, suffix[0] != '\0' }));
    LR_TRY(add_name(compiler, name.data));
    return add_derived(compiler, use.token->content, name.data + strlen(use.token->type) + 1);
}

static lr_status add_token(format_compiler *compiler, token_use use)
{
    const lr_log_token *token = use.token;
    lr_buffer_string(&compiler->pattern, token->pattern);
    if (++compiler->groups > compiler->cx->limits.columns)
        return lr_reject_limit(compiler->cx, columns);
    if (use.which == 0)
        LR_TRY(add_field(compiler, use, token->source, ""));
    if (use.which == 0 && token->second_source)
        LR_TRY(add_field(compiler, use, token->second_source, ""));
    if (use.which == '>' || (use.which == 0 && token->repeat == LR_LOG_ALSO_AS_LAST))
        LR_TRY(add_field(compiler, use, token->source, "_last"));
    return LR_OK;
}

/* The time has as many words as its layout gives, so it cannot take those of the next token. */
static const char *time_pattern(lr_context *cx, const char *layout)
{
    lr_buffer pattern = lr_scratch(cx);
    lr_buffer_string(&pattern, "( ?\\S+?");
    for (const char *at = layout; *at; at++) {
        uint32_t gaps = at[0] == ' ' && at[1] != ' ';
        if (at[0] == '%')
            gaps = at[1] == 'c' ? 4 : at[1] == 'r';
        for (; gaps > 0; gaps--)
            lr_buffer_string(&pattern, " +\\S+?");
    }
    lr_buffer_append(&pattern, ")", sizeof ")");
    return pattern.failed ? NULL : pattern.data;
}

/* Wrangler names the column of such a time by the letters and digits of its layout, and their MD5.
 */
static lr_status name_time_type(lr_context *cx, lr_text layout, const char **out)
{
    const lr_digest *md5 = NULL;
    lr_text digest;
    LR_TRY(lr_digest_find(cx, "MD5", &md5));
    LR_TRY(lr_digest_bytes(cx, md5, layout, &digest));
    lr_buffer type = lr_scratch(cx);
    lr_buffer_string(&type, "time_strftime_");
    for (size_t at = 0; at < layout.length; at++)
        if (lr_is_letter(layout.data[at]) || lr_is_digit(layout.data[at]))
            lr_log_write_name(lr_text_slice(layout, at, at + 1), &type);
    lr_buffer_put(&type, '_');
    lr_hex_encode(digest, &type);
    lr_buffer_put(&type, '\0');
    *out = type.data;
    return lr_buffer_status(&type);
}

/* Adds `%{LAYOUT}t`, whose layout is strftime's and may have `begin:` or `end:` before it. */
static lr_status add_time_token(format_compiler *compiler, token_use use, lr_text layout)
{
    lr_log_token token = { .source = "request_receive_time", .content = LR_LOG_TIMESTAMP };
    if (lr_text_starts_with(layout, LR_TEXT("begin:"))) {
        token.source = "request_receive_time_begin";
        layout = lr_text_slice(layout, strlen("begin:"), layout.length);
    } else if (lr_text_starts_with(layout, LR_TEXT("end:"))) {
        token.source = "request_receive_time_end";
        layout = lr_text_slice(layout, strlen("end:"), layout.length);
    }
    token.time_layout = lr_arena_copy(&compiler->cx->arena, layout);
    token.pattern = token.time_layout ? time_pattern(compiler->cx, token.time_layout) : NULL;
    if (!token.pattern)
        return LR_NOMEM;
    LR_TRY(name_time_type(compiler->cx, layout, &token.type));
    use.token = &token;
    LR_TRY(add_token(compiler, use));
    token = (lr_log_token){ .type = "time_localizedstring", .source = token.source };
    return use.which == 0 ? add_field(compiler, use, token.source, "") : LR_OK;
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
    const lr_text braces = lr_text_slice(text, start, *at);
    if (lr_text_starts_with(lr_text_slice(text, *at, text.length), LR_TEXT("^t")))
        *at += strlen("^t");
    const bool has_letter = *at < text.length && lr_is_letter(text.data[*at]);
    *at += has_letter;
    if (has_letter && text.data[*at - 1] == 't' && memchr(braces.data, '%', braces.length))
        return add_time_token(compiler, use, lr_text_slice(braces, 1, braces.length - 1));
    if (has_letter)
        use.token = lr_find_apache_token(lr_text_slice(text, start, *at), &use.name);
    if (!use.token)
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
    token_use use = { NULL };
    use.token = lr_find_nginx_variable(lr_text_slice(text, start, *at), &use.name);
    return add_token(compiler, use);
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
