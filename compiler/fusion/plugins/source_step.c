/* A decoded record as the row that a Data Fusion source would give. */
#include "compiler/fusion/plugins/source_step.h"

#include "compiler/input_hint.h"
#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/match.h"
#include "runtime/formats/csv/fields.h"
#include "runtime/formats/decode.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"
#include "runtime/time/temporal.h"
#include "runtime/vm/machine.h"

#include <inttypes.h>

typedef struct source {
    lr_input_format format; /* LR_FROM_DEFAULT if the stage only stands in for another */
    lr_text delimiter;      /* not empty if lines are split into the schema's fields */
    bool ignores_quotes;
    const lr_schema *fields;  /* that columns are made to fit; NULL to leave them as they are */
    const lr_schema *message; /* the record that a message's JSON is; may be NULL */
    bool parses_message;
    lr_text path_field; /* empty unless the file's path is added */
    bool adds_name_only;
} source;

static const lr_schema *field_type(const lr_schema *record, lr_text name)
{
    const lr_field *field = lr_record_field(record, name);
    return field ? lr_schema_plain(field->type) : NULL;
}

/* ---- Preparing ---- */

/* The schema's fields that come from the data. A stand-in need not give them all. */
static lr_status choose_fields(const lr_schema *declared, lr_arena *arena, source *self)
{
    lr_schema *record = lr_schema_new(arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, declared->count);
    if (!record || !fields)
        return LR_NOMEM;
    for (uint32_t i = 0; i < declared->count; i++) {
        lr_field field = declared->fields[i];
        if (self->format == LR_FROM_DEFAULT && !lr_schema_is_nullable(field.type))
            field.type = lr_schema_or_null(arena, field.type);
        if (!field.type)
            return LR_NOMEM;
        if (!lr_text_equal(field.name, self->path_field))
            fields[record->count++] = field;
    }
    record->fields = fields;
    self->fields = record;
    return LR_OK;
}

static lr_status choose_delimiter(lr_lowering *l, lr_text format, source *self)
{
    const lr_text given = lr_property_text(l, "delimiter");
    self->ignores_quotes = lr_property_is(l, "enableQuotedValues", "false");
    self->delimiter = lr_text_is_word(format, "delimited") && given.length > 0 ? given
                      : self->format == LR_FROM_TSV                            ? LR_TEXT("\t")
                                                                               : LR_TEXT(",");
    lr_fault fault;
    if (lr_delimiter_parse(self->delimiter, &self->delimiter, &fault) == LR_OK)
        return LR_OK;
    return lr_stage_error(l, "delimiter", "%s", fault.message);
}

static lr_input_format format_of(lr_text name)
{
    static const struct {
        const char *name;
        lr_input_format format;
    } formats[] = {
        { "text", LR_FROM_LINES },      { "blob", LR_FROM_BLOB },
        { "csv", LR_FROM_CSV },         { "tsv", LR_FROM_TSV },
        { "delimited", LR_FROM_CSV },   { "json", LR_FROM_JSONL },
        { "message", LR_FROM_MESSAGE }, { "json-message", LR_FROM_MESSAGE },
    };
    for (size_t i = 0; i < LR_COUNT(formats); i++)
        if (lr_text_is_word(name, formats[i].name))
            return formats[i].format;
    return LR_FROM_DEFAULT;
}

static lr_status prepare(lr_lowering *l, lr_text format, const lr_schema *declared, source *self)
{
    const lr_schema *message = field_type(declared, LR_TEXT("message"));
    *self = (source){
        .format = format_of(format),
        .message = message && message->kind == LR_SCHEMA_RECORD ? message : NULL,
        .parses_message = lr_text_is(format, "json-message"),
        .path_field = lr_property_text(l, "pathField"),
        .adds_name_only = lr_property_flag(l, "filenameOnly", false),
    };
    if (lr_is_delimited(self->format))
        LR_TRY(choose_delimiter(l, format, self));
    const bool has_columns = self->format == LR_FROM_DEFAULT || self->format == LR_FROM_JSONL ||
                             lr_is_delimited(self->format);
    return declared && has_columns ? choose_fields(declared, l->arena, self) : LR_OK;
}

static lr_input_hint choose_hint(const lr_lowering *l, const source *self,
                                 const lr_schema *declared, lr_input_hint wanted, bool wants_body)
{
    const bool skips_header = lr_property_flag(l, "skipHeader", false);
    const bool has_offset = field_type(declared, LR_TEXT("offset")) != NULL;
    lr_input_hint hint = { self->format, .is_declared = true };
    if (self->format == LR_FROM_DEFAULT) {
        /* A stand-in is read as the first recipe would read it if it ran alone. */
        const bool is_text =
            field_type(declared, LR_TEXT("body")) && declared->count == 1U + has_offset;
        hint = wanted.format == LR_FROM_DEFAULT && (wants_body || is_text)
                   ? (lr_input_hint){ LR_FROM_LINES }
                   : wanted;
        hint.has_offset = has_offset;
    } else if (self->format == LR_FROM_LINES) {
        if (wanted.format == LR_FROM_LINES)
            hint = wanted;
        hint.has_offset = has_offset || !declared;
        hint.skips_header = skips_header;
    } else if (lr_is_delimited(self->format) && (self->fields || !skips_header)) {
        hint = (lr_input_hint){ LR_FROM_LINES, .skips_header = skips_header };
        if (!self->ignores_quotes)
            hint.csv_delimiter = self->delimiter;
    }
    return hint;
}

/* ---- Running ---- */

/* Columns that the record does not name are dropped. */
static lr_status conform(lr_context *cx, const lr_schema *record, lr_row *row)
{
    const lr_match *match = lr_match_columns(cx, record, LR_MATCH_NEAREST, row->shape);
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!match || !cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->count; i++)
        if (match->slots[i] != LR_MISSING)
            cells[i] = row->cells[match->slots[i]];
    return lr_schema_fit(cx, record, LR_FIT_LOSSLESS,
                         &(lr_row){ match->shape, cells, record->count }, row);
}

static lr_status split_plainly(lr_context *cx, lr_text line, lr_text delimiter, lr_csv_fields *out)
{
    *out = (lr_csv_fields){ 0 };
    for (const char *end = line.data; end; out->count++) {
        if (out->count == cx->limits.columns)
            return lr_reject_limit(cx, columns);
        LR_TRY(LR_RESERVE(&cx->arena, out->fields, out->count, out->capacity));
        end = memmem(line.data, line.length, delimiter.data, delimiter.length);
        const size_t length = end ? (size_t)(end - line.data) : line.length;
        out->fields[out->count] = lr_string(lr_text_slice(line, 0, length));
        if (end)
            line = lr_text_slice(line, length + delimiter.length, line.length);
    }
    return LR_OK;
}

/* Fields go to the schema by position. An empty one is null where it may be. */
static lr_status fill_fields(lr_context *cx, const lr_schema *record, lr_csv_fields split,
                             lr_row *row)
{
    while (split.count > record->count && split.fields[split.count - 1].length == 0)
        split.count--;
    if (split.count > record->count)
        return lr_reject(cx, "the row has %" PRIu32 " fields but the schema has %" PRIu32,
                         split.count, record->count);
    const lr_match *match = lr_match_columns(cx, record, LR_MATCH_NEAREST, &cx->shapes.empty);
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!match || !cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < split.count; i++)
        if (split.fields[i].length > 0 || !lr_schema_is_nullable(record->fields[i].type))
            cells[i] = split.fields[i];
    return lr_schema_fit(cx, record, LR_FIT_LOSSLESS,
                         &(lr_row){ match->shape, cells, record->count }, row);
}

static lr_status split_line(lr_context *cx, const source *self, lr_row *row)
{
    const lr_text line = lr_chars(row->cells[0]);
    lr_csv_fields split;
    LR_TRY(
        (self->ignores_quotes ? split_plainly : lr_csv_split)(cx, line, self->delimiter, &split));
    if (self->fields)
        return fill_fields(cx, self->fields, split, row);
    *row = lr_row_empty(cx);
    for (uint32_t i = 0; i < split.count; i++)
        LR_TRY(lr_row_add_numbered(cx, row, LR_TEXT("body"), i, split.fields[i]));
    return LR_OK;
}

static lr_status parse_message(lr_context *cx, const lr_schema *type, lr_value *message)
{
    lr_row *record = LR_NEW(&cx->arena, lr_row);
    if (!record)
        return LR_NOMEM;
    if (!cx->kernels->is_utf8(lr_chars(*message)))
        return lr_reject(cx, "the message is not UTF-8");
    LR_TRY(lr_json_read_row(cx, lr_chars(*message), record));
    if (type)
        LR_TRY(conform(cx, type, record));
    return lr_row_as_value(cx, record, message);
}

/* No field of a message may be null, and a line that stands in for one has no id or time. */
static lr_status finish_message(lr_context *cx, const source *self, lr_row *row)
{
    if (row->cells[LR_MESSAGE_ID].type == LR_NULL) {
        row->cells[LR_MESSAGE_ID] = lr_string(LR_TEXT(""));
        row->cells[LR_MESSAGE_TIME] = lr_timestamp_from_epoch(0, LR_MICROS_PER_SECOND);
    }
    return self->parses_message ? parse_message(cx, self->message, &row->cells[LR_MESSAGE_DATA])
                                : LR_OK;
}

static lr_status read_fields(lr_context *cx, const source *self, lr_input_format format,
                             lr_row *row)
{
    if (format == LR_FROM_MESSAGE)
        return finish_message(cx, self, row);
    if (format == LR_FROM_LINES && self->delimiter.length > 0)
        return split_line(cx, self, row);
    const bool has_columns = format != LR_FROM_LINES && format != LR_FROM_BLOB;
    return has_columns && self->fields ? conform(cx, self->fields, row) : LR_OK;
}

static lr_status add_path(lr_context *cx, const source *self, const char *path, lr_row *row)
{
    if (self->adds_name_only && strchr(path, '/'))
        path = strrchr(path, '/') + 1;
    lr_text text;
    LR_TRY(lr_utf8_decode(cx, lr_text_of(path), &text));
    return lr_row_set_named(cx, row, self->path_field, lr_string(text));
}

static lr_status shape_record(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const source *self = call->prepared;
    const lr_origin *origin = lr_call_origin(call);
    const lr_status status = read_fields(cx, self, origin->format, row);
    if (status == LR_REJECT && cx->fault.code == LR_FAULT_FAILED)
        cx->fault.code = LR_FAULT_UNREADABLE;
    LR_TRY(status);
    return self->path_field.length > 0 ? add_path(cx, self, origin->name, row) : LR_OK;
}

/* ---- Lowering ---- */

/* The first Wrangler stage that takes the source's rows, or NULL. */
static const lr_lowering *find_reader(const lr_lowering *l)
{
    for (uint32_t i = 0; i < l->graph->stages.count; i++) {
        const lr_stage *stage = l->all[i].stage;
        for (uint32_t input = 0; stage->recipe && input < stage->inputs.count; input++)
            if (&l->all[stage->inputs.items[input].stage] == l)
                return &l->all[i];
    }
    return NULL;
}

lr_status lr_add_source(lr_lowering *l, lr_text format, lr_node_address address)
{
    static const lr_directive step = { "read-fields", .run = shape_record };
    lr_node node = { LR_NODE_SOURCE, .address = address };
    if (lr_property_schema(l, "schema", &node.schema) == LR_NOMEM)
        return LR_NOMEM;
    if (!node.schema)
        node.schema = l->declared;
    const lr_text encoding = lr_property_text(l, "fileEncoding");
    if (encoding.length > 0 && !lr_text_is_word(encoding, "utf-8"))
        node.address.encoding = encoding.data;

    source *self = LR_NEW(l->arena, source);
    LR_TRY(self ? prepare(l, format, node.schema, self) : LR_NOMEM);
    const lr_lowering *reader = find_reader(l);
    lr_input_hint wanted = { 0 };
    if (reader)
        LR_TRY(lr_choose_input_hint(reader->stage->recipe, &wanted));
    const bool wants_body = reader && lr_text_is(lr_property_word(reader, "field"), "body");
    node.hint = choose_hint(l, self, node.schema, wanted, wants_body);
    LR_TRY(lr_plan_built_in(l->plan, &step, self, &node.parts[LR_PART_BUILT_IN]));
    return lr_add_node(l, node);
}
