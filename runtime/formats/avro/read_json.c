#include "runtime/data/schema/scalar.h"
#include "runtime/formats/avro/read.h"
#include "runtime/json/print.h"
#include "runtime/number/parse.h"
#include "runtime/text/utf8.h"

/* Each character stands for one byte. */
static lr_status read_bytes(lr_context *cx, const lr_schema *type, lr_text text, lr_value *out)
{
    lr_buffer bytes = lr_scratch(cx);
    for (size_t at = 0; at < text.length;) {
        const uint32_t byte = lr_utf8_next(text, &at);
        if (byte > UINT8_MAX)
            return LR_MISMATCH;
        lr_buffer_put(&bytes, (char)byte);
    }
    LR_TRY(lr_buffer_status(&bytes));
    *out = lr_bytes(lr_buffer_view(&bytes));
    return type->is_fixed && bytes.length != type->size ? LR_MISMATCH : LR_OK;
}

static bool read_number(lr_type type, lr_text text, lr_value *out)
{
    *out = (lr_value){ .type = (uint8_t)type };
    if (type == LR_INT || type == LR_LONG)
        return lr_parse_long(text, &out->integer) &&
               (type == LR_LONG || out->integer == (int32_t)out->integer);
    if (type == LR_DOUBLE)
        return lr_parse_double(text, &out->real);
    float single = 0;
    const bool is_float = type == LR_FLOAT && lr_parse_float(text, &single);
    out->real = single;
    return is_float;
}

/* These give LR_MISMATCH if the datum is not of the type. */
static lr_status read_scalar(lr_context *cx, const lr_schema *type, const lr_json *datum,
                             lr_value *out)
{
    const lr_type stored = lr_schema_stored_type(type);
    switch (datum->kind) {
    case LR_JSON_NULL:
        *out = lr_null();
        break;
    case LR_JSON_FALSE:
    case LR_JSON_TRUE:
        *out = lr_boolean(datum->kind == LR_JSON_TRUE);
        break;
    case LR_JSON_NUMBER:
        return read_number(stored, lr_json_chars(datum), out) ? LR_OK : LR_MISMATCH;
    case LR_JSON_STRING:
        if (stored == LR_BYTES)
            return read_bytes(cx, type, lr_json_chars(datum), out);
        *out = lr_string(lr_json_chars(datum));
        if (type->kind == LR_SCHEMA_ENUM && lr_enum_ordinal(type, lr_chars(*out)) == LR_MISSING)
            return LR_MISMATCH;
        break;
    default:
        return LR_MISMATCH;
    }
    return out->type == stored ? LR_OK : LR_MISMATCH;
}

static const char *label_of(const lr_schema *branch)
{
    if (branch->name)
        return branch->name;
    return branch->items ? lr_schema_kind_name(branch->kind)
                         : lr_type_name(lr_schema_stored_type(branch));
}

static lr_status read_union(lr_context *cx, const lr_schema *type, const lr_json *datum,
                            lr_value *out)
{
    *out = lr_null();
    if (datum->kind == LR_JSON_NULL && lr_schema_is_nullable(type))
        return LR_OK;
    for (uint32_t i = 0; datum->kind == LR_JSON_OBJECT && datum->length == 1 && i < type->count;
         i++)
        if (lr_text_is(datum->members[0].key, label_of(type->fields[i].type)))
            return lr_avro_read_json(cx, type->fields[i].type, &datum->members[0].value, out);
    return lr_reject(cx, "a union's value must name its branch, as in `{\"%s\": ...}`",
                     label_of(lr_schema_plain(type)));
}

static lr_status read_record(lr_context *cx, const lr_schema *type, const lr_json *datum,
                             lr_value *out)
{
    lr_value *cells = NULL;
    LR_TRY(lr_avro_new_record(cx, type, &cells, out));
    for (uint32_t i = 0; i < type->count; i++) {
        const lr_field *field = &type->fields[i];
        const bool is_in_order =
            i < datum->length && lr_text_equal(datum->members[i].key, field->name);
        LR_TRY(lr_spend(cx, is_in_order ? 0 : datum->length));
        const lr_json *member =
            is_in_order ? &datum->members[i].value : lr_json_get(datum, field->name);
        const lr_status status = member ? lr_avro_read_json(cx, field->type, member, &cells[i])
                                        : lr_reject(cx, "it is missing");
        if (status == LR_REJECT)
            return lr_reject_as(cx, cx->fault.code, "field `%.*s`: %s", LR_SHOW(field->name),
                                cx->fault.message);
        LR_TRY(status);
    }
    return LR_OK;
}

static lr_status read_array(lr_context *cx, const lr_schema *type, const lr_json *datum,
                            lr_value *out)
{
    *out = lr_sequence(LR_LIST, LR_NEW_ARRAY(&cx->arena, lr_value, datum->length), datum->length);
    if (!out->items)
        return LR_NOMEM;
    for (uint32_t i = 0; i < datum->length; i++)
        LR_TRY(lr_avro_read_json(cx, type->items, &datum->items[i], &out->items[i]));
    return LR_OK;
}

static lr_status read_map(lr_context *cx, const lr_schema *type, const lr_json *datum,
                          lr_value *out)
{
    lr_map *map = LR_NEW(&cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&cx->arena, lr_value, 2 * (size_t)datum->length);
    if (!map || !entries)
        return LR_NOMEM;
    *map = (lr_map){ entries, datum->length };
    *out = (lr_value){ .type = LR_MAP, .map = map };
    for (size_t i = 0; i < datum->length; i++) {
        entries[2 * i] = lr_string(datum->members[i].key);
        LR_TRY(lr_avro_read_json(cx, type->items, &datum->members[i].value, &entries[2 * i + 1]));
    }
    return LR_OK;
}

static lr_status read_value(lr_context *cx, const lr_schema *type, const lr_json *datum,
                            lr_value *out)
{
    switch (type->kind) {
    case LR_SCHEMA_UNION:
        return read_union(cx, type, datum, out);
    case LR_SCHEMA_RECORD:
        return datum->kind == LR_JSON_OBJECT ? read_record(cx, type, datum, out) : LR_MISMATCH;
    case LR_SCHEMA_MAP:
        return datum->kind == LR_JSON_OBJECT ? read_map(cx, type, datum, out) : LR_MISMATCH;
    case LR_SCHEMA_ARRAY:
        return datum->kind == LR_JSON_ARRAY ? read_array(cx, type, datum, out) : LR_MISMATCH;
    default:
        return read_scalar(cx, type, datum, out);
    }
}

/* Every call goes a level into the JSON, whose depth is already bounded. */
lr_status lr_avro_read_json(lr_context *cx, const lr_schema *type, const lr_json *datum,
                            lr_value *out)
{
    const lr_status status = read_value(cx, type, datum, out);
    if (status != LR_MISMATCH)
        return status;
    return lr_reject(cx, "%s is not of the type `%s`", lr_value_describe(cx, lr_json_value(datum)),
                     label_of(type));
}
