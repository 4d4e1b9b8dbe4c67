/* LogParser. Each format is a pattern whose named groups pick out the same parts of a line. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/text/charset.h"
#include "runtime/text/regex.h"
#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

enum { URI, IP, BROWSER, DEVICE, STATUS, TIME, FIELD_COUNT };

static const struct {
    const char *name;
    lr_schema_kind kind;
} output_fields[FIELD_COUNT] = {
    [URI] = { "uri", LR_SCHEMA_STRING },         [IP] = { "ip", LR_SCHEMA_STRING },
    [BROWSER] = { "browser", LR_SCHEMA_STRING }, [DEVICE] = { "device", LR_SCHEMA_STRING },
    [STATUS] = { "httpStatus", LR_SCHEMA_INT },  [TIME] = { "ts", LR_SCHEMA_LONG },
};

typedef struct log_format {
    const char *name;
    const char *line; /* has a group for each field that it fills, named as the field is */
    const char *time;
    bool is_cloudfront; /* it has comments, and a bad line fails instead of being an error */
} log_format;

/* A request of one word has no `uri`. */
#define REQUEST "\"(?=[^\"])[^\" ]*(?: (?<uri>[^\" ]*)[^\"]*)?\" (?<httpStatus>\\d{3})"
#define WEB_TIME "dd/MMM/yyyy:HH:mm:ss Z"

static const log_format formats[] = {
    { "CLF",
      "\\A(?<ip>[\\d.]+|::\\d) \\S+ \\S+ \\[(?<ts>[^\\]]+)\\] " REQUEST
      " \\S+ \"[^\"]+\" \"[^\"]+\"\\z",
      WEB_TIME },
    { "S3",
      "\\A\\S+ \\S+ \\[(?<ts>[^\\]]+)\\] (?<ip>\\S+)(?: \\S+){4} " REQUEST
      "(?: \\S+){5} \"[^\"]*\" \".*\" .+\\z",
      WEB_TIME },
    { "Cloudfront",
      "\\A(?<ts>[^\t]*\t[^\t]*)(?:\t[^\t]*){2}\t(?<ip>[^\t]*)(?:\t[^\t]*){2}\t(?<uri>[^\t]*)"
      "\t(?<httpStatus>[^\t]*)\t[^\t]*\t",
      "yyyy-MM-dd'\t'HH:mm:ss", true },
};

typedef struct parser {
    lr_text field;
    const lr_schema *output;
    bool is_cloudfront;
    const lr_regex *line;
    int32_t groups[FIELD_COUNT]; /* -1 for a field that no part of the line fills */
    const lr_date_pattern *time;
} parser;

static lr_status read_time(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                           lr_value *out)
{
    lr_value time;
    LR_TRY(lr_date_parse_lenient(cx, pattern, text, &time));
    *out = lr_long(0);
    return lr_temporal_to_epoch(time, LR_MILLIS_PER_SECOND, &out->integer)
               ? LR_OK
               : lr_reject_year_range(cx);
}

static lr_status fill_row(lr_context *cx, const parser *self, const lr_search *search, lr_row *out)
{
    LR_TRY(lr_start_row(cx, self->output, NULL, out));
    for (uint32_t i = 0; i < FIELD_COUNT; i++) {
        lr_text part = LR_TEXT("unknown");
        if (self->groups[i] >= 0 && !lr_search_group(search, (uint32_t)self->groups[i], &part))
            return lr_reject(cx, "the request in `%.*s` has no URI", LR_SHOW(search->text));
        LR_TRY(i == TIME ? read_time(cx, self->time, part, &out->cells[i])
                         : lr_field_from_text(cx, &self->output->fields[i], part, &out->cells[i]));
    }
    return LR_OK;
}

static lr_status parse_log(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const parser *self = call->prepared;
    lr_value value;
    LR_TRY(lr_read_field(cx, row, self->field, LR_TEXT_OR_BYTES, &value));
    if (value.type == LR_NULL)
        return lr_reject_as(cx, self->is_cloudfront ? LR_FAULT_SENT_TO_ERROR : LR_FAULT_FAILED,
                            "field `%.*s` is null, not a line of a log", LR_SHOW(self->field));
    lr_search search = { self->line };
    LR_TRY(lr_utf8_decode(cx, lr_chars(value), &search.text));
    if (self->is_cloudfront && lr_text_starts_with(search.text, LR_TEXT("#")))
        return LR_DROP;
    LR_TRY(lr_search_next(cx, &search));
    if (search.found)
        return fill_row(cx, self, &search, row);
    const lr_status status =
        lr_reject(cx, "`%.*s` is not a line of the stage's `logFormat`", LR_SHOW(search.text));
    return self->is_cloudfront ? status : lr_transform_error(call, row, LR_ERROR_BAD_TEXT, status);
}

static lr_status prepare_format(lr_lowering *l, const log_format *format, parser *self)
{
    lr_context *cx = l->plan->cx;
    self->is_cloudfront = format->is_cloudfront;
    LR_TRY(lr_regex_compile(cx, lr_text_of(format->line), 0, &self->line));
    LR_TRY(lr_date_pattern_compile(cx, lr_text_of(format->time), LR_DATE_LENIENT, &self->time));
    lr_field_list fields = { 0 };
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const lr_text name = lr_text_of(output_fields[i].name);
        self->groups[i] = lr_regex_group_named(self->line, name);
        LR_TRY(lr_add_field(l, &fields, name, lr_schema_new(l->arena, output_fields[i].kind)));
    }
    return lr_record_of(l, NULL, &fields, &self->output);
}

static lr_status lower_log_parser(lr_lowering *l)
{
    static const lr_directive step = { "parse-log", .run = parse_log };
    parser self = { 0 };
    LR_TRY(lr_input_property(l, "inputName", LR_TEXT_OR_BYTES, &self.field));
    const log_format *format = formats;
    while (!lr_property_is(l, "logFormat", format->name))
        if (++format == formats + LR_COUNT(formats))
            return lr_stage_error(l, "logFormat", "`logFormat` must be CLF, S3 or Cloudfront");
    LR_TRY(lr_blame_property(l, "logFormat", prepare_format(l, format, &self)));
    lr_stage_warn(l, NULL,
                  "lariat has no database of browsers, so `browser` and `device` are `unknown`");
    lr_node node = lr_transform_node(self.output);
    node.emits_errors = !format->is_cloudfront;
    if (node.emits_errors)
        node.on_error = LR_ON_ERROR_REJECT;
    return lr_add_transform(l, &step, &self, sizeof self, node);
}

const lr_plugin lr_log_parser_plugins[] = {
    { "LogParser", .lower = lower_log_parser,
      .properties = LR_PROPERTIES({ "inputName" }, { "logFormat" }) },
    { NULL },
};
