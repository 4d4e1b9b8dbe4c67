#include "compiler/fusion/plugins/kafka_messages.h"

#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/plugins/source_step.h"
#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/stored.h"
#include "runtime/data/schema/stored_json.h"
#include "runtime/data/schema/view.h"
#include "runtime/formats/avro/read.h"
#include "runtime/formats/decode.h"
#include "runtime/number/parse.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/temporal.h"
#include "runtime/vm/machine.h"

/* ---- Reading ---- */

/* What a source may add to the fields of a message's value. */
typedef enum extra { KEY, PARTITION, OFFSET, TIME, EXTRA_COUNT } extra;

static const struct {
    const char *property;
    lr_schema_kind kind;
} extras[EXTRA_COUNT] = {
    [KEY] = { "keyField", LR_SCHEMA_BYTES },
    [PARTITION] = { "partitionField", LR_SCHEMA_INT },
    [OFFSET] = { "offsetField", LR_SCHEMA_LONG },
    [TIME] = { "timeField", LR_SCHEMA_LONG },
};

typedef enum value_form { WHOLE, PARSED, AVRO } value_form;

typedef struct reader {
    const lr_schema *schema;
    const lr_schema *value;                    /* the same without the extra fields */
    const lr_field *extra_fields[EXTRA_COUNT]; /* NULL for those that are not wanted */
    value_form form;
    lr_delimited dialect;
} reader;

static lr_status read_whole(lr_context *cx, const lr_schema *record, lr_text data, lr_row *out)
{
    const lr_field *field = record->fields;
    const bool is_text = lr_schema_value_type(field->type) == LR_STRING;
    if (is_text && !cx->kernels->is_utf8(data))
        return lr_reject(cx, "the message is not UTF-8");
    *out = lr_row_empty(cx);
    return lr_row_add_named(cx, out, field->name, is_text ? lr_string(data) : lr_bytes(data));
}

static lr_status read_avro(lr_context *cx, const lr_schema *record, lr_text data, lr_row *out)
{
    lr_value value;
    LR_TRY(lr_avro_read(cx, record, &data, &value));
    if (data.length > 0)
        return lr_reject(cx, "the message has %zu bytes after its Avro record", data.length);
    return lr_schema_fit(cx, record, LR_FIT_INPUT, value.record, out);
}

static lr_value key_of(const lr_map *attributes)
{
    const bool has_key = attributes->count > 0 &&
                         lr_text_is(lr_chars(attributes->entries[0]), LR_KAFKA_KEY_ATTRIBUTE);
    return has_key ? lr_bytes(lr_chars(attributes->entries[1])) : lr_null();
}

/* A message's id is `PARTITION:OFFSET`. A line that stands in for a message has none, and so gets 0
 * for both. */
static void find_extras(const lr_value *message, lr_value out[EXTRA_COUNT])
{
    const lr_value id = message[LR_MESSAGE_ID];
    lr_text rest = id.type == LR_STRING ? lr_chars(id) : LR_TEXT("");
    int64_t partition = 0;
    int64_t offset = 0;
    int64_t now = 0;
    if (!lr_parse_long(lr_cut_item(&rest, ':'), &partition) || !lr_parse_long(rest, &offset))
        partition = offset = 0;
    (void)lr_temporal_to_epoch(lr_now(), LR_MILLIS_PER_SECOND, &now);
    out[KEY] = key_of(message[LR_MESSAGE_ATTRIBUTES].map);
    out[PARTITION] = lr_int((int32_t)partition);
    out[OFFSET] = lr_long(offset);
    out[TIME] = lr_long(now);
}

static lr_status read_message(lr_context *cx, const reader *self, lr_row *row)
{
    const lr_text data = lr_chars(row->cells[LR_MESSAGE_DATA]);
    lr_value values[EXTRA_COUNT];
    find_extras(row->cells, values);
    LR_TRY(self->form == PARSED ? lr_parse_message(cx, self->dialect, self->value, data, row)
           : self->form == AVRO ? read_avro(cx, self->value, data, row)
                                : read_whole(cx, self->value, data, row));
    LR_TRY(lr_match_row(cx, self->schema, row, row));
    for (extra i = 0; i < EXTRA_COUNT; i++) {
        const lr_field *field = self->extra_fields[i];
        if (field && values[i].type == LR_NULL && !lr_schema_is_nullable(field->type))
            return lr_reject(cx, "field `%s` is required, and the message has no key",
                             field->name.data);
        if (field)
            row->cells[field - self->schema->fields] = values[i];
    }
    return LR_OK;
}

/* With `--from`, the records may be rows already. */
static lr_status shape_message(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const reader *self = call->prepared;
    const lr_input_format format = lr_call_origin(call)->format;
    if (format == LR_FROM_LINES || format == LR_FROM_BLOB)
        return LR_OK;
    return lr_blame_input(cx, format == LR_FROM_MESSAGE
                                  ? read_message(cx, self, row)
                                  : lr_schema_fit(cx, self->schema, LR_FIT_INPUT, row, row));
}

static lr_status split_schema(lr_lowering *l, reader *self)
{
    for (extra i = 0; i < EXTRA_COUNT; i++) {
        const char *property = extras[i].property;
        const lr_text name = lr_property_word(l, property);
        const lr_field *field = self->extra_fields[i] = lr_record_field(self->schema, name);
        if (name.length > 0 && (!field || lr_schema_plain(field->type)->kind != extras[i].kind))
            return lr_stage_error(l, property, "`%s` must name a field of type %s in the `schema`",
                                  property, lr_schema_kind_name(extras[i].kind));
    }
    lr_field_list fields = { 0 };
    for (uint32_t at = 0; at < self->schema->count; at++) {
        bool is_extra = false;
        for (extra i = 0; i < EXTRA_COUNT; i++)
            is_extra |= self->extra_fields[i] == &self->schema->fields[at];
        if (!is_extra)
            LR_TRY(LR_PUSH(l->arena, fields, self->schema->fields[at]));
    }
    return lr_record_of(l, "schema", &fields, &self->value);
}

static lr_status prepare_reader(lr_lowering *l, lr_text format, reader *self)
{
    LR_TRY(lr_source_schema(l, &self->schema));
    if (!self->schema)
        return lr_stage_error(l, "schema", "it has no `schema`");
    LR_TRY(split_schema(l, self));
    self->dialect.delimiter = lr_choose_delimiter(l, format);
    const bool is_parsed = lr_text_is(format, "json") || self->dialect.delimiter.length > 0;
    self->form = is_parsed ? PARSED : lr_text_is(format, "avro") ? AVRO : WHOLE;
    const lr_types first =
        self->value->count > 0 ? (lr_types)1 << lr_schema_value_type(self->value->fields->type) : 0;
    if (self->form == WHOLE && (self->value->count != 1 || !(first & (LR_A(STRING) | LR_A(BYTES)))))
        return lr_stage_error(l, "schema",
                              "the `schema` needs exactly one field for the message, of type bytes "
                              "or string, unless a `format` parses it");
    return LR_OK;
}

lr_status lr_add_kafka_source(lr_lowering *l, lr_text format, lr_node_address address)
{
    static const lr_directive step = { "read-message", .run = shape_message };
    reader *self = LR_NEW(l->arena, reader);
    if (!self)
        return LR_NOMEM;
    const lr_status status = format.length > 0 ? prepare_reader(l, format, self) : LR_INVALID;
    if (status != LR_OK)
        return status == LR_NOMEM ? LR_NOMEM : lr_add_source(l, LR_TEXT(""), address);
    lr_node node = { LR_NODE_SOURCE, .schema = self->schema, .address = address,
                     .hint = { LR_FROM_MESSAGE, .is_declared = true, .has_raw_attributes = true } };
    LR_TRY(lr_plan_built_in(l->plan, &step, self, &node.parts[LR_PART_BUILT_IN]));
    return lr_add_node(l, node);
}

/* ---- Writing. The settings of each encoder are the rows' schema, which may be NULL. ---- */

static lr_status encode_json(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                             lr_buffer *out)
{
    LR_TRY(lr_stored_json_write(cx, encoder->settings, row, false, out));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

/* Data Fusion joins the values as it stores them, and quotes none. */
static lr_status encode_csv(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                            lr_buffer *out)
{
    for (uint32_t i = 0; i < lr_row_width(row); i++) {
        lr_value value = row->cells[i];
        lr_text text;
        if (lr_is(value, LR_TEMPORALS | LR_A(INSTANT))) {
            const lr_field *field = lr_record_field(encoder->settings, lr_row_name(row, i));
            LR_TRY(lr_to_stored(cx, field ? field->type : NULL, &value));
        }
        LR_TRY(lr_view_text(cx, value, &text));
        if (i > 0)
            lr_buffer_put(out, ',');
        lr_buffer_text(out, text);
    }
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

const lr_output_format *lr_kafka_output_format(const lr_lowering *l, lr_text format)
{
    lr_output_format *made = LR_NEW(l->arena, lr_output_format);
    lr_encoder *encoder = LR_NEW(l->arena, lr_encoder);
    if (!made || !encoder)
        return NULL;
    const bool is_json = lr_text_is(format, "json");
    *encoder = (lr_encoder){ lr_schema_of_rows(l), is_json ? encode_json : encode_csv };
    *made = (lr_output_format){ is_json ? "json" : "csv", .line_encoder = encoder };
    return made;
}
