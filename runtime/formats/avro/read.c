#include "runtime/formats/avro/read.h"

#include "runtime/base/vector.h"
#include "runtime/formats/protobuf/wire.h"
#include "runtime/text/charset.h"

static lr_status reject_damage(lr_context *cx)
{
    return lr_reject(cx, "the Avro data is cut short, is damaged or has another schema");
}

lr_status lr_avro_take_long(lr_context *cx, lr_text *rest, int64_t *out)
{
    uint64_t bits = 0;
    if (!lr_take_varint(rest, &bits))
        return reject_damage(cx);
    *out = lr_unzigzag(bits);
    return LR_OK;
}

static lr_status take_exactly(lr_context *cx, lr_text *rest, uint64_t count, lr_text *out)
{
    return count <= UINT32_MAX && lr_take_bytes(rest, count, out) ? LR_OK : reject_damage(cx);
}

lr_status lr_avro_take_bytes(lr_context *cx, lr_text *rest, lr_text *out)
{
    int64_t length = 0;
    LR_TRY(lr_avro_take_long(cx, rest, &length));
    return take_exactly(cx, rest, (uint64_t)length, out);
}

lr_status lr_avro_take_count(lr_context *cx, lr_text *rest, int64_t *out)
{
    LR_TRY(lr_avro_take_long(cx, rest, out));
    if (*out >= 0)
        return LR_OK;
    if (*out == INT64_MIN)
        return reject_damage(cx);
    *out = -*out;
    int64_t size_of_block = 0;
    return lr_avro_take_long(cx, rest, &size_of_block);
}

lr_status lr_avro_new_record(lr_context *cx, const lr_schema *record, lr_value **cells,
                             lr_value *out)
{
    if (record->count > cx->limits.columns)
        return lr_reject_limit(cx, columns);
    const lr_name **names = lr_arena_alloc(&cx->arena, record->count * sizeof *names);
    lr_row *row = LR_NEW(&cx->arena, lr_row);
    *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!names || !row || !*cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->count; i++)
        if (!(names[i] = lr_name_of(&cx->shapes, record->fields[i].name)))
            return LR_NOMEM;
    *row = (lr_row){ lr_shape_extended(&cx->shapes, &cx->shapes.empty, names, record->count),
                     *cells, record->count };
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return row->shape ? LR_OK : LR_NOMEM;
}

static lr_status take_string(lr_context *cx, lr_text *rest, lr_value *out)
{
    lr_text text;
    LR_TRY(lr_avro_take_bytes(cx, rest, &text));
    LR_TRY(lr_utf8_decode(cx, text, &text));
    *out = lr_string(text);
    return LR_OK;
}

static lr_status take_choice(lr_context *cx, const lr_schema *type, lr_text *rest,
                             const lr_field **out)
{
    int64_t index = 0;
    LR_TRY(lr_avro_take_long(cx, rest, &index));
    if ((uint64_t)index >= type->count)
        return reject_damage(cx);
    *out = &type->fields[index];
    return LR_OK;
}

static lr_status take_number(lr_context *cx, lr_type type, lr_text *rest, lr_value *out)
{
    *out = (lr_value){ .type = (uint8_t)type };
    if (type == LR_INT || type == LR_LONG) {
        LR_TRY(lr_avro_take_long(cx, rest, &out->integer));
        return type == LR_LONG || out->integer == (int32_t)out->integer ? LR_OK : reject_damage(cx);
    }
    lr_text bytes;
    float single = 0;
    LR_TRY(take_exactly(cx, rest, type == LR_FLOAT ? sizeof single : sizeof out->real, &bytes));
    memcpy(type == LR_FLOAT ? (void *)&single : (void *)&out->real, bytes.data, bytes.length);
    if (type == LR_FLOAT)
        out->real = single;
    return LR_OK;
}

static lr_status take_scalar(lr_context *cx, const lr_schema *type, lr_text *rest, lr_value *out)
{
    const lr_type stored = lr_schema_stored_type(type);
    lr_text bytes = { 0 };
    switch (stored) {
    case LR_NULL:
        *out = lr_null();
        return LR_OK;
    case LR_BOOLEAN:
        LR_TRY(take_exactly(cx, rest, 1, &bytes));
        *out = lr_boolean(bytes.data[0] == 1);
        return (uint8_t)bytes.data[0] <= 1 ? LR_OK : reject_damage(cx);
    case LR_STRING:
        return take_string(cx, rest, out);
    case LR_BYTES:
        LR_TRY(type->is_fixed ? take_exactly(cx, rest, type->size, &bytes)
                              : lr_avro_take_bytes(cx, rest, &bytes));
        *out = lr_bytes(bytes);
        return LR_OK;
    default:
        return take_number(cx, stored, rest, out);
    }
}

static lr_status take_value(lr_context *cx, const lr_schema *type, lr_text *rest, uint64_t depth,
                            lr_value *out);

/* A null or an empty record takes no bytes, so the input's length does not bound their number. */
static lr_status take_part(lr_context *cx, const lr_schema *type, lr_text *rest, uint64_t depth,
                           lr_value *out)
{
    if (depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    const size_t before = rest->length;
    LR_TRY(take_value(cx, type, rest, depth + 1, out));
    return lr_spend(cx, rest->length == before);
}

static lr_status take_record(lr_context *cx, const lr_schema *type, lr_text *rest, uint64_t depth,
                             lr_value *out)
{
    lr_value *cells = NULL;
    LR_TRY(lr_avro_new_record(cx, type, &cells, out));
    for (uint32_t i = 0; i < type->count; i++)
        LR_TRY(take_part(cx, type->fields[i].type, rest, depth, &cells[i]));
    return LR_OK;
}

static lr_status take_collection(lr_context *cx, const lr_schema *type, lr_text *rest,
                                 uint64_t depth, lr_value *out)
{
    const size_t stride = type->keys ? 2 : 1;
    lr_value *values = NULL;
    uint32_t capacity = 0;
    uint32_t count = 0;
    for (int64_t left = 0;; left--, count++) {
        if (left == 0)
            LR_TRY(lr_avro_take_count(cx, rest, &left));
        if (left == 0)
            break;
        if (count == capacity)
            LR_TRY(lr_vector_grow(&cx->arena, &values, count, &capacity, stride * sizeof *values));
        if (type->keys)
            LR_TRY(take_string(cx, rest, &values[count * stride]));
        LR_TRY(take_part(cx, type->items, rest, depth, &values[(count + 1) * stride - 1]));
    }
    *out = lr_sequence(LR_LIST, values, count);
    if (!type->keys)
        return LR_OK;
    *out = (lr_value){ .type = LR_MAP, .map = LR_NEW(&cx->arena, lr_map) };
    if (!out->map)
        return LR_NOMEM;
    *out->map = (lr_map){ values, count };
    return LR_OK;
}

static lr_status take_value(lr_context *cx, const lr_schema *type, lr_text *rest, uint64_t depth,
                            lr_value *out)
{
    const lr_field *choice = NULL;
    switch (type->kind) {
    case LR_SCHEMA_UNION:
        LR_TRY(take_choice(cx, type, rest, &choice));
        return take_value(cx, choice->type, rest, depth, out);
    case LR_SCHEMA_ENUM:
        LR_TRY(take_choice(cx, type, rest, &choice));
        *out = lr_string(choice->name);
        return LR_OK;
    case LR_SCHEMA_RECORD:
        return take_record(cx, type, rest, depth, out);
    case LR_SCHEMA_ARRAY:
    case LR_SCHEMA_MAP:
        return take_collection(cx, type, rest, depth, out);
    default:
        return take_scalar(cx, type, rest, out);
    }
}

lr_status lr_avro_read(lr_context *cx, const lr_schema *type, lr_text *rest, lr_value *out)
{
    return take_value(cx, type, rest, 0, out);
}
