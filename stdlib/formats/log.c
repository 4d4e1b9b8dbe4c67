/* parse-as-log. */
#include "compiler/infer/hooks.h"
#include "runtime/text/charset.h"
#include "stdlib/formats/local_columns.h"
#include "stdlib/formats/log_format.h"
#include "stdlib/formats/log_parts.h"

enum { ARG_COLUMN, ARG_FORMAT };

/* What a line holds for one field. */
typedef struct capture {
    lr_text text;
    lr_log_time time;
} capture;

static lr_status prepare_format(lr_setup *setup)
{
    lr_log_format *format = LR_NEW(&setup->cx->arena, lr_log_format);
    if (!format)
        return LR_NOMEM;
    setup->prepared = format;
    return lr_blame(setup, ARG_FORMAT,
                    lr_log_format_compile(setup->cx, setup->args[ARG_FORMAT].text, format));
}

static bool read_captures(const lr_log_format *format, const lr_search *match, capture *captures)
{
    for (uint32_t i = 0; i < format->field_count; i++) {
        (void)lr_search_group(match, format->fields[i].group, &captures[i].text);
        if (format->fields[i].content == LR_LOG_TIMESTAMP &&
            !lr_log_read_time(captures[i].text, &captures[i].time))
            return false;
    }
    return true;
}

static lr_value field_value(lr_log_content content, lr_text text)
{
    if (!lr_text_is(text, "-"))
        return lr_string(text);
    return content == LR_LOG_BYTE_COUNT ? lr_string(LR_TEXT("0")) : lr_null();
}

static lr_status set_derived(lr_context *cx, lr_row *row, lr_log_content content,
                             lr_column *columns, const capture *captured)
{
    if (content == LR_LOG_TIMESTAMP)
        return lr_log_set_time(cx, row, columns, captured->time);
    if (lr_text_is(captured->text, "-"))
        return LR_OK;
    return content == LR_LOG_REQUEST ? lr_log_set_request(cx, row, columns, captured->text)
                                     : lr_log_set_uri(cx, row, columns, captured->text);
}

static lr_status set_columns(lr_context *cx, lr_row *row, const lr_log_format *format,
                             lr_column *columns, const capture *captures)
{
    const lr_log_field *fields = format->fields;
    for (uint32_t i = 0; i < format->field_count; i++)
        LR_TRY(lr_row_set(cx, row, &columns[fields[i].column],
                          field_value(fields[i].content, captures[i].text)));
    for (lr_log_content content = LR_LOG_REQUEST; content <= LR_LOG_TIMESTAMP; content++)
        for (uint32_t i = 0; i < format->field_count; i++)
            if (fields[i].content == content)
                LR_TRY(set_derived(cx, row, content, &columns[fields[i].column + 1], &captures[i]));
    return LR_OK;
}

static lr_status parse_log(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const lr_log_format *format = call->prepared;
    lr_column *column = call->args[ARG_COLUMN].column;
    if (lr_row_find(cx, row, column) == LR_MISSING)
        return LR_OK;
    lr_value source;
    LR_TRY(lr_row_get(cx, row, column, &source));
    if (!lr_is(source, LR_A(STRING) | LR_A(BYTES)))
        return lr_reject_type(call, column, source, "a string or bytes");
    lr_search match = { format->regex, lr_chars(source) };
    if (source.type == LR_BYTES)
        LR_TRY(lr_utf8_decode(cx, lr_chars(source), &match.text));

    lr_column *columns = lr_local_columns(call, format->names, format->name_count);
    capture *captures = LR_NEW_ARRAY(&cx->arena, capture, format->field_count);
    if (!columns || !captures)
        return LR_NOMEM;
    LR_TRY(lr_search_next(cx, &match));
    if (!match.found || !read_captures(format, &match, captures))
        return lr_row_set(cx, row, &columns[0], lr_int(1));
    return set_columns(cx, row, format, columns, captures);
}

#define STRING_COLUMNS(prefix)                                                                     \
    {                                                                                              \
        prefix "_*", LR_A(STRING) | LR_A(NULL)                                                     \
    }

static const lr_derived log_columns[] = {
    { "log.parse.error", LR_A(INT) },
    STRING_COLUMNS("bytes"),
    STRING_COLUMNS("filename"),
    STRING_COLUMNS("http"),
    STRING_COLUMNS("ip"),
    STRING_COLUMNS("microseconds"),
    STRING_COLUMNS("number"),
    STRING_COLUMNS("port"),
    STRING_COLUMNS("protocol"),
    STRING_COLUMNS("seconds"),
    STRING_COLUMNS("string"),
    STRING_COLUMNS("time"),
    STRING_COLUMNS("uri"),
    STRING_COLUMNS("variable"),
    { NULL },
};

const lr_directive lr_log_directives[] = {
    { .name = "parse-as-log",
      .doc = "Add the fields of a web server's log line, given its format or the format's name.",
      .params = { [ARG_COLUMN] = { "column", LR_ARG_COLUMN, LR_BARE_WORD, .effects = LR_READS,
                                   .accepts = LR_A(STRING) | LR_A(BYTES) },
                  [ARG_FORMAT] = { "format", LR_ARG_TEXT, LR_BARE_REST } },
      .derives = log_columns,
      .traits = LR_PARSES_TEXT,
      .examples = { { "parse-as-log :body '%U %>s'", "{\"body\":\"/cart 404\"}",
                      "{\"body\":\"/cart 404\",\"uri_request_urlpath\":\"/cart\","
                      "\"string_request_status_last\":\"404\"}" } },
      .local_size = sizeof(lr_column *),
      .prepare = prepare_format,
      .run = parse_log,
      .infer = lr_infer_as_declared },
    { NULL },
};
