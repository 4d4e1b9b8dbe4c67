/* CSVParser and CSVFormatter. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/formats/csv/commons.h"
#include "runtime/text/utf8.h"

#include <inttypes.h>

typedef struct csv {
    lr_commons_dialect dialect;
    const lr_schema *output;
    const lr_schema *input; /* of the formatter; may be NULL */
    lr_text field;          /* of the parser */
} csv;

enum { PARSER = 1, FORMATTER = 2 };

/* A format without a delimiter takes it from the stage. */
static lr_status choose_dialect(lr_lowering *l, lr_commons_dialect *out)
{
    static const struct {
        const char *name;
        int32_t plugins;
        lr_commons_dialect dialect;
    } formats[] = {
        { "", PARSER, { { ",", 1 }, .skips_blank_lines = true } },
        { "DEFAULT", PARSER, { { ",", 1 }, .skips_blank_lines = true } },
        { "EXCEL", PARSER | FORMATTER, { { ",", 1 } } },
        { "RFC4180", PARSER | FORMATTER, { { ",", 1 } } },
        { "TDF", PARSER | FORMATTER, { { "\t", 1 }, .trims = true, .skips_blank_lines = true } },
        { "Tab Delimited", PARSER, { { "\t", 1 }, .trims = true, .skips_blank_lines = true } },
        { "MYSQL", PARSER | FORMATTER, { { "\t", 1 }, .escapes = true } },
        { "PDL", PARSER, { { "|", 1 }, .escapes = true, .trims = true } },
        { "Pipe Delimited", PARSER, { { "|", 1 }, .escapes = true, .trims = true } },
        { "Custom", PARSER, { .escapes = true, .trims = true } },
        { "DELIMITED", FORMATTER },
    };
    for (size_t i = 0; i < LR_COUNT(formats); i++)
        if ((formats[i].plugins & l->plugin->variant) &&
            lr_property_is(l, "format", formats[i].name)) {
            *out = formats[i].dialect;
            return LR_OK;
        }
    return lr_stage_error(l, "format", "%s has no format `%.*s`", l->plugin->name,
                          LR_SHOW(lr_property_word(l, "format")));
}

/* ---- Parsing ---- */

static lr_status read_column(lr_context *cx, const lr_field *field, lr_text text, lr_value *out)
{
    if (text.length > 0 || lr_schema_plain(field->type)->kind == LR_SCHEMA_STRING)
        return lr_field_from_text(cx, field, text, out);
    if (!lr_schema_is_nullable(field->type))
        return lr_reject(cx, "field `%.*s` is not nullable, and its column is empty",
                         LR_SHOW(field->name));
    return LR_OK;
}

/* Fields with a namesake in the input are copied, and each of the others takes the next column.
 * They are null if there is no record. */
static lr_status make_row(lr_context *cx, const lr_schema *output, const lr_commons_record *record,
                          const lr_row *input, lr_row *out)
{
    const lr_match *match = lr_match_columns(cx, output, LR_MATCH_EXACT, input->shape);
    LR_TRY(match ? lr_start_row(cx, output, input, out) : LR_NOMEM);
    for (uint32_t i = 0, column = 0; record && i < output->count; i++) {
        if (match->slots[i] != LR_MISSING)
            continue;
        if (column == record->count)
            return lr_reject(cx, "the line has no column %" PRIu32 " for field `%.*s`", column + 1,
                             LR_SHOW(output->fields[i].name));
        LR_TRY(read_column(cx, &output->fields[i], record->items[column++], &out->cells[i]));
    }
    return lr_finish_row(cx, output, out, out);
}

typedef LR_VECTOR(lr_commons_record) record_list;

static lr_status read_records(lr_context *cx, const csv *self, lr_text text, record_list *out)
{
    for (;;) {
        lr_commons_record record = { 0 };
        const lr_status status = lr_commons_read(cx, &self->dialect, &text, &record);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status;
        LR_TRY(LR_PUSH(&cx->arena, *out, record));
    }
}

static lr_status parse_csv(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const csv *self = call->prepared;
    const lr_row input = *row;
    lr_value text;
    LR_TRY(lr_read_field(cx, row, self->field, LR_A(STRING), &text));
    if (text.type == LR_NULL)
        return make_row(cx, self->output, NULL, &input, row);
    record_list records = { 0 };
    LR_TRY(lr_transform_error(call, row, LR_ERROR_BAD_TEXT,
                              read_records(cx, self, lr_chars(text), &records)));
    for (uint32_t i = 0; i < records.count; i++) {
        if (i > 0)
            LR_TRY(lr_emit(call, row));
        LR_TRY(make_row(cx, self->output, &records.items[i], &input, row));
    }
    return records.count > 0 ? LR_OK : LR_DROP;
}

static lr_status check_parsed_fields(lr_lowering *l, const lr_schema *output)
{
    for (uint32_t i = 0; l->input && i < output->count; i++) {
        const lr_field *field = &output->fields[i];
        const lr_field *namesake = lr_record_field(l->input, field->name);
        const lr_schema_kind kind = lr_schema_plain(field->type)->kind;
        if (namesake && lr_schema_plain(namesake->type)->kind != kind)
            return lr_stage_error(l, "schema",
                                  "`%.*s` is copied from the input, where it has another type",
                                  LR_SHOW(field->name));
        if (!namesake && (LR_CONTAINERS >> lr_schema_value_type(field->type) & 1))
            return lr_stage_error(l, "schema", "a column of CSV cannot fill the %s `%.*s`",
                                  lr_schema_kind_name(kind), LR_SHOW(field->name));
    }
    return LR_OK;
}

static lr_status lower_parser(lr_lowering *l)
{
    static const lr_directive step = { "parse-csv", .traits = LR_EXPANDS, .run = parse_csv };
    csv self = { 0 };
    LR_TRY(lr_input_property(l, "field", LR_A(STRING), &self.field));
    LR_TRY(choose_dialect(l, &self.dialect));
    const lr_text delimiter = lr_property_text(l, "delimiter");
    if (self.dialect.delimiter.length > 0 && delimiter.length > 0)
        return lr_stage_error(l, "delimiter", "`delimiter` is only for the format `Custom`");
    if (self.dialect.delimiter.length == 0) {
        if (lr_utf8_length(delimiter) != 1 || strchr("\\\r\n", delimiter.data[0]))
            return lr_stage_error(l, "delimiter",
                                  "the format `Custom` needs a `delimiter` of one character, which "
                                  "is not a backslash or a line end");
        self.dialect.delimiter = delimiter;
    }
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(check_parsed_fields(l, self.output));
    lr_node node = lr_transform_node(self.output);
    node.emits_errors = true;
    return lr_add_transform(l, &step, &self, sizeof self, node);
}

/* ---- Formatting ---- */

static lr_status format_csv(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const csv *self = call->prepared;
    if (self->input)
        LR_TRY(lr_match_row(cx, self->input, row, row));
    lr_buffer line = lr_scratch(cx);
    for (uint32_t i = 0; i < lr_row_width(row); i++) {
        lr_value text = row->cells[i];
        LR_TRY(lr_field_to_text(cx, self->input ? self->input->fields[i].type : NULL, &text));
        if (i > 0)
            lr_buffer_text(&line, self->dialect.delimiter);
        lr_commons_write(&self->dialect, text.type == LR_NULL ? LR_TEXT("") : lr_chars(text),
                         i == 0, &line);
    }
    lr_buffer_string(&line, self->dialect.escapes ? "\n" : "\r\n");
    LR_TRY(lr_start_row(cx, self->output, NULL, row));
    return lr_string_from(&line, &row->cells[0]);
}

static lr_status choose_named_delimiter(lr_lowering *l, lr_text *out)
{
    static const char *const delimiters[][2] = {
        { "COMMA", "," },   { "TAB", "\t" },    { "VBAR", "|" },    { "STAR", "*" },
        { "CARET", "^" },   { "DOLLAR", "$" },  { "HASH", "#" },    { "TILDE", "~" },
        { "CTRL-A", "\1" }, { "CTRL-B", "\2" }, { "CTRL-C", "\3" }, { "CTRL-D", "\4" },
        { "CTRL-E", "\5" }, { "CTRL-F", "\6" },
    };
    for (size_t i = 0; i < LR_COUNT(delimiters); i++)
        if (lr_property_is(l, "delimiter", delimiters[i][0])) {
            *out = lr_text_of(delimiters[i][1]);
            return LR_OK;
        }
    return lr_stage_error(l, "delimiter",
                          "`delimiter` must be COMMA, TAB, VBAR, STAR, CARET, DOLLAR, HASH, TILDE, "
                          "or CTRL-A to CTRL-F");
}

static lr_status lower_formatter(lr_lowering *l)
{
    static const lr_directive step = { "format-csv", .run = format_csv };
    csv self = { .input = l->input };
    LR_TRY(choose_dialect(l, &self.dialect));
    lr_text delimiter = self.dialect.delimiter;
    if (delimiter.length == 0 || lr_property_word(l, "delimiter").length > 0)
        LR_TRY(choose_named_delimiter(l, &delimiter));
    if (self.dialect.delimiter.length == 0)
        self.dialect.delimiter = delimiter;
    else if (!lr_text_equal(delimiter, self.dialect.delimiter))
        lr_stage_warn(l, "delimiter", "only the format `DELIMITED` uses `delimiter`");
    LR_TRY(lr_one_field_schema(l, LR_A(STRING), &self.output));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

const lr_plugin lr_csv_plugins[] = {
    { "CSVParser", .variant = PARSER, .lower = lower_parser,
      .properties = LR_PROPERTIES({ "field" }, { "format" }, { "delimiter" }, { "schema" }) },
    { "CSVFormatter", .variant = FORMATTER, .lower = lower_formatter,
      .properties = LR_PROPERTIES({ "format" }, { "delimiter" }, { "schema" }) },
    { NULL },
};
