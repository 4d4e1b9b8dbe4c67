/* A decoded record as the row that a Data Fusion source would give. */
#include "compiler/fusion/steps.h"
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
    for (uint32_t i = 0; record && i < record->count; i++)
        if (lr_text_equal(record->fields[i].name, name))
            return lr_schema_plain(record->fields[i].type);
    return NULL;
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

static lr_status choose_delimiter(const lr_stage *stage, source *self, lr_fault *fault)
{
    const bool is_given = lr_stage_says(stage, LR_SETTING_FORMAT, "delimited") &&
                          lr_stage_has(stage, LR_SETTING_DELIMITER);
    self->ignores_quotes = lr_stage_says(stage, LR_SETTING_QUOTES, "false");
    self->delimiter = is_given                      ? stage->settings[LR_SETTING_DELIMITER]
                      : self->format == LR_FROM_TSV ? LR_TEXT("\t")
                                                    : LR_TEXT(",");
    return lr_delimiter_parse(self->delimiter, &self->delimiter, fault) == LR_OK ? LR_OK
                                                                                 : LR_INVALID;
}

static lr_input_format format_of(const lr_stage *stage)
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
        if (lr_stage_says(stage, LR_SETTING_FORMAT, formats[i].name))
            return formats[i].format;
    return LR_FROM_DEFAULT;
}

static lr_status prepare(const lr_stage *stage, const lr_schema *declared, lr_arena *arena,
                         source *self, lr_fault *fault)
{
    const lr_schema *message = field_type(declared, LR_TEXT("message"));
    *self = (source){
        .format = format_of(stage),
        .message = message && message->kind == LR_SCHEMA_RECORD ? message : NULL,
        .parses_message = lr_stage_says(stage, LR_SETTING_FORMAT, "json-message"),
        .path_field = stage->settings[LR_SETTING_PATH_FIELD],
        .adds_name_only = lr_stage_says(stage, LR_SETTING_NAME_ONLY, "true"),
    };
    if (lr_is_delimited(self->format))
        LR_TRY(choose_delimiter(stage, self, fault));
    const bool has_columns = self->format == LR_FROM_DEFAULT || self->format == LR_FROM_JSONL ||
                             lr_is_delimited(self->format);
    return declared && has_columns ? choose_fields(declared, arena, self) : LR_OK;
}

static lr_input_hint choose_hint(const source *self, const lr_stage *stage,
                                 const lr_schema *declared, lr_input_hint wanted, bool wants_body)
{
    const bool skips_header = lr_stage_says(stage, LR_SETTING_SKIP_HEADER, "true");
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

lr_status lr_add_source_step(lr_plan *plan, const lr_stage *stage, lr_input_hint wanted,
                             bool wants_body, lr_node *node, lr_fault *fault)
{
    static const lr_directive step = { "read-fields", .run = shape_record };
    source *self = LR_NEW(&plan->cx->arena, source);
    LR_TRY(self ? prepare(stage, node->schema, &plan->cx->arena, self, fault) : LR_NOMEM);
    node->hint = choose_hint(self, stage, node->schema, wanted, wants_body);
    return lr_plan_built_in(plan, &step, self, &node->parts[LR_PART_BUILT_IN]);
}
