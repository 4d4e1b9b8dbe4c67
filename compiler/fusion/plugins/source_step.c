#include "compiler/fusion/plugins/source_step.h"

#include "compiler/fusion/lower.h"
#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/stage_macros.h"
#include "compiler/input_hint.h"
#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/stored.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/excel/rows.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"
#include "runtime/time/temporal.h"
#include "runtime/vm/machine.h"

typedef struct source {
    lr_input_format format;   /* LR_FROM_DEFAULT if the stage only stands in for another */
    lr_delimited dialect;     /* has a delimiter if lines or messages are split into fields */
    const lr_schema *fields;  /* that columns are made to fit; NULL to leave them as they are */
    const lr_schema *message; /* the record that a message's data is; may be NULL */
    const lr_schema *sheet_fields; /* in place of `fields`, for a workbook; may be NULL */
    bool parses_message;
    lr_text path_field; /* empty unless the file's path is added */
    bool adds_name_only;
    const lr_schema *order; /* the declared schema, if the path is not its last field */
} source;

/* ---- Running ---- */

lr_status lr_parse_message(lr_context *cx, lr_delimited dialect, const lr_schema *record,
                           lr_text data, lr_row *out)
{
    if (!cx->kernels->is_utf8(data))
        return lr_reject(cx, "the message is not UTF-8");
    if (dialect.delimiter.length > 0)
        return lr_read_delimited(cx, dialect, record, data, out);
    LR_TRY(lr_json_read_row(cx, data, out));
    return record ? lr_schema_fit(cx, record, LR_FIT_INPUT, out, out) : LR_OK;
}

/* No field of a message may be null, and a line that stands in for one has no id or time. */
static lr_status finish_message(lr_context *cx, const source *self, lr_row *row)
{
    if (row->cells[LR_MESSAGE_ID].type == LR_NULL) {
        row->cells[LR_MESSAGE_ID] = lr_string(LR_TEXT(""));
        row->cells[LR_MESSAGE_TIME] = lr_timestamp_from_epoch(0, LR_MICROS_PER_SECOND);
    }
    if (!self->parses_message)
        return LR_OK;
    lr_value *data = &row->cells[LR_MESSAGE_DATA];
    lr_row *record = LR_NEW(&cx->arena, lr_row);
    LR_TRY(record ? lr_parse_message(cx, self->dialect, self->message, lr_chars(*data), record)
                  : LR_NOMEM);
    return lr_row_as_value(cx, record, data);
}

/* A stage's schema may give a typed file's date or time as the int or the long that is stored. */
static lr_status take_times_as_stored(lr_context *cx, const lr_schema *file,
                                      const lr_schema *fields, lr_row *row)
{
    for (uint32_t i = 0; i < lr_row_width(row); i++) {
        if (!lr_is(row->cells[i], LR_A(DATE) | LR_A(TIME) | LR_A(TIMESTAMP)))
            continue;
        const lr_field *wanted = lr_field_for_column(fields, lr_row_name(row, i));
        const lr_schema_kind kind = wanted ? lr_schema_plain(wanted->type)->kind : LR_SCHEMA_NULL;
        if (kind != LR_SCHEMA_INT && kind != LR_SCHEMA_LONG)
            continue;
        const lr_field *stored = lr_field_for_column(file, lr_row_name(row, i));
        LR_TRY(lr_to_stored(cx, stored ? stored->type : NULL, &row->cells[i]));
    }
    return LR_OK;
}

static lr_status read_fields(lr_context *cx, const source *self, const lr_origin *origin,
                             lr_row *row)
{
    const lr_input_format format = origin->format;
    if (format == LR_FROM_MESSAGE)
        return finish_message(cx, self, row);
    if (format == LR_FROM_LINES && lr_is_delimited(self->format)) {
        lr_delimited dialect = self->dialect;
        dialect.style = origin->csv_style;
        return lr_read_delimited(cx, dialect, self->fields, lr_chars(row->cells[0]), row);
    }
    if (self->sheet_fields && lr_origin_is_sheet(origin))
        return lr_schema_fit(cx, self->sheet_fields, LR_FIT_INPUT, row, row);
    if (format == LR_FROM_LINES || format == LR_FROM_BLOB || !self->fields)
        return LR_OK;
    if (origin->schema)
        LR_TRY(take_times_as_stored(cx, origin->schema, self->fields, row));
    return lr_schema_fit(cx, self->fields, LR_FIT_INPUT, row, row);
}

static lr_status add_path(lr_context *cx, const source *self, const char *path, lr_row *row)
{
    if (self->adds_name_only && strchr(path, '/'))
        path = strrchr(path, '/') + 1;
    lr_text text;
    LR_TRY(lr_utf8_decode(cx, lr_text_of(path), &text));
    LR_TRY(lr_row_set_named(cx, row, self->path_field, lr_string(text)));
    const bool is_reordered = self->order && lr_row_width(row) == self->order->count;
    return is_reordered ? lr_match_row(cx, self->order, row, row) : LR_OK;
}

static lr_status shape_record(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const source *self = call->prepared;
    const lr_origin *origin = lr_call_origin(call);
    LR_TRY(lr_blame_input(cx, read_fields(cx, self, origin, row)));
    return self->path_field.length > 0 ? add_path(cx, self, origin->name, row) : LR_OK;
}

/* ---- The fields ---- */

lr_status lr_source_schema(lr_lowering *l, const lr_schema **out)
{
    lr_text json = lr_export_get(&l->stage->written, "schema").text;
    lr_fault ignored;
    LR_TRY(lr_go_on(lr_property_schema(l, "schema", out)));
    /* No property is taken from a plugin that lariat lacks, and its schema may be unusable. */
    if (!l->plugin) {
        LR_TRY(lr_fill_stage_text(l, json, &json));
        LR_TRY(lr_go_on(lr_read_stage_schema(l->arena, json, out, &ignored)));
    }
    if (!*out)
        *out = l->declared;
    return LR_OK;
}

/* The schema's fields that come from the data. A stand-in need not give them all, and one for a
 * table may spell its values as BigQuery's exports do. */
static lr_status choose_fields(const lr_lowering *l, const lr_schema *declared, source *self)
{
    lr_schema *record = lr_schema_new(l->arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(l->arena, lr_field, declared->count);
    if (!record || !fields)
        return LR_NOMEM;
    for (uint32_t i = 0; i < declared->count; i++) {
        lr_field field = declared->fields[i];
        if (self->format == LR_FROM_DEFAULT && !lr_schema_is_nullable(field.type) &&
            !lr_schema_is_choice(field.type))
            field.type = lr_schema_or_null(l->arena, field.type);
        if (!field.type)
            return LR_NOMEM;
        if (!lr_text_equal(field.name, self->path_field))
            fields[record->count++] = field;
        else if (i + 1 < declared->count)
            self->order = declared;
    }
    record->fields = fields;
    record->takes_bigquery_json =
        lr_text_starts_with(l->stage->written.plugin.text, LR_TEXT("BigQuery"));
    self->fields = record;
    return LR_OK;
}

/* ---- How the input is read ---- */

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

/* A stand-in is read as the first recipe would read it if it ran alone. But if the source gives
 * columns, `body` is only one of them, and a file's extension says more than the recipe does. */
static void hint_at_stand_in(const lr_lowering *l, const lr_schema *declared, bool wants_body,
                             lr_input_hint *hint)
{
    const bool has_body = lr_record_field(declared, LR_TEXT("body")) != NULL;
    const bool has_offset = lr_record_field(declared, LR_TEXT("offset")) != NULL;
    const bool has_path =
        lr_record_field(declared, lr_export_get(&l->stage->written, "pathField").text) != NULL;
    const bool is_text = has_body && declared && declared->count == 1U + has_offset + has_path;
    if (hint->format == LR_FROM_DEFAULT && (wants_body || is_text))
        *hint = (lr_input_hint){ LR_FROM_LINES };
    hint->has_offset = has_offset;
    hint->yields_to_extension =
        has_body && !is_text && !has_offset && hint->format == LR_FROM_LINES;
}

static lr_status choose_hint(const lr_lowering *l, const source *self, const lr_schema *declared,
                             lr_input_hint *out)
{
    const lr_lowering *reader = find_reader(l);
    const bool skips_header = lr_property_flag(l, "skipHeader", false);
    lr_input_hint wanted = { 0 };
    if (reader)
        LR_TRY(lr_choose_input_hint(reader->stage->recipe, &wanted));
    *out = (lr_input_hint){ self->format, .is_declared = true };
    if (self->format == LR_FROM_DEFAULT) {
        *out = wanted;
        hint_at_stand_in(l, declared,
                         reader && lr_text_is(lr_property_word(reader, "field"), "body"), out);
    } else if (self->format == LR_FROM_LINES) {
        if (wanted.format == LR_FROM_LINES)
            *out = wanted;
        out->has_offset = !declared || lr_record_field(declared, LR_TEXT("offset"));
        out->skips_header = skips_header;
    } else if (lr_is_delimited(self->format)) {
        /* Without a schema the header names the columns, and the decoder splits the lines. */
        const bool is_split_here = self->fields || !skips_header;
        if (is_split_here)
            *out =
                (lr_input_hint){ LR_FROM_LINES, .is_declared = true, .skips_header = skips_header };
        if (!is_split_here || !self->dialect.ignores_quotes)
            out->csv_delimiter = self->dialect.delimiter;
    }
    return LR_OK;
}

/* ---- Lowering ---- */

/* The node gets the stage's schema unless it has one. */
static lr_status add_source(lr_lowering *l, source settings, lr_node node)
{
    static const lr_directive step = { "read-fields", .run = shape_record };
    const struct lr_sheet_layout *layout = node.hint.sheet_layout;
    source *self = LR_NEW(l->arena, source);
    if (!self)
        return LR_NOMEM;
    if (!node.schema)
        LR_TRY(lr_source_schema(l, &node.schema));
    *self = settings;
    const lr_field *message = lr_record_field(node.schema, LR_TEXT("message"));
    if (message && lr_schema_plain(message->type)->kind == LR_SCHEMA_RECORD)
        self->message = lr_schema_plain(message->type);
    const bool has_columns = self->format == LR_FROM_DEFAULT || self->format == LR_FROM_JSONL ||
                             self->format == LR_FROM_AVRO || self->format == LR_FROM_PARQUET ||
                             lr_is_delimited(self->format);
    if (node.schema && has_columns)
        LR_TRY(choose_fields(l, node.schema, self));
    LR_TRY(choose_hint(l, self, node.schema, &node.hint));
    node.hint.sheet_layout = layout;
    /* A table's rows need no fitting, and the step would have every column read. */
    if (!(l->plugin && l->plugin->reads_table && lr_uses_own_address(l)))
        LR_TRY(lr_plan_built_in(l->plan, &step, self, &node.parts[LR_PART_BUILT_IN]));
    return lr_add_node(l, node);
}

lr_status lr_add_subscription(lr_lowering *l, lr_text format, lr_node_address address)
{
    source settings = { LR_FROM_MESSAGE, { lr_choose_delimiter(l, format) } };
    settings.parses_message = lr_text_is(format, "json") || settings.dialect.delimiter.length > 0;
    return add_source(l, settings, (lr_node){ LR_NODE_SOURCE, .address = address });
}

static lr_input_format format_of(lr_text name)
{
    static const struct {
        const char *name;
        lr_input_format format;
    } formats[] = {
        { "text", LR_FROM_LINES }, { "blob", LR_FROM_BLOB },       { "csv", LR_FROM_CSV },
        { "tsv", LR_FROM_TSV },    { "delimited", LR_FROM_CSV },   { "json", LR_FROM_JSONL },
        { "avro", LR_FROM_AVRO },  { "parquet", LR_FROM_PARQUET },
    };
    for (size_t i = 0; i < LR_COUNT(formats); i++)
        if (lr_text_is_word(name, formats[i].name))
            return formats[i].format;
    return LR_FROM_DEFAULT;
}

lr_status lr_add_source(lr_lowering *l, lr_text format, lr_node_address address)
{
    /* A resolved end has these two names for a subscription's formats. */
    if (lr_text_is(format, "message") || lr_text_is(format, "json-message"))
        return lr_add_subscription(l, lr_text_of(lr_text_is(format, "message") ? "text" : "json"),
                                   address);
    /* Any words after the encoding's name only describe it. */
    lr_text_list words;
    LR_TRY(lr_property_list(l, "fileEncoding", ' ', &words));
    if (words.count > 0 && !lr_text_is_word(words.items[0], "utf-8"))
        address.encoding = words.items[0].data;
    const source settings = {
        .format = format_of(format),
        .dialect = { lr_choose_delimiter(l, format),
                     lr_property_is(l, "enableQuotedValues", "false") },
        .path_field = lr_property_text(l, "pathField"),
        .adds_name_only = lr_property_flag(l, "filenameOnly", false),
    };
    return add_source(l, settings, (lr_node){ LR_NODE_SOURCE, .address = address });
}

lr_status lr_add_sheet_source(lr_lowering *l, lr_node node)
{
    source settings = {
        .format = LR_FROM_XLSX,
        .path_field = lr_property_text(l, "pathField"),
        .adds_name_only = lr_property_flag(l, "filenameOnly", false),
    };
    if (node.hint.sheet_layout) {
        LR_TRY(choose_fields(l, node.schema, &settings));
        settings.sheet_fields = settings.fields;
    }
    if (!lr_uses_own_address(l)) {
        settings.format = LR_FROM_DEFAULT;
        settings.fields = node.schema = NULL;
    }
    return add_source(l, settings, node);
}
