#include "runtime/formats/avro/read.h"

#include "runtime/base/vector.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/stored.h"
#include "runtime/formats/avro/wire.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"
#include "runtime/text/uuid.h"
#include "runtime/time/calendar.h"

#include <inttypes.h>

typedef struct datum_reader {
    lr_context *cx;
    lr_text rest;
    uint64_t depth;
    /* NULL unless values get their logical types. It then takes the first bad value's fault. */
    lr_fault *first_fault;
    bool has_bad_value;
} datum_reader;

static lr_status reject_damage(lr_context *cx)
{
    return lr_reject(cx, "the Avro data is cut short, is damaged or has another schema");
}

/* For a value that has been taken but is bad, as the context's fault says. */
static lr_status pass_bad_value(datum_reader *reader, lr_value *value)
{
    lr_context *cx = reader->cx;
    if (!reader->first_fault)
        return reject_damage(cx);
    if (!reader->has_bad_value)
        *reader->first_fault = cx->fault;
    reader->has_bad_value = true;
    if (!lr_is(*value, LR_INTEGERS))
        return LR_OK;
    lr_buffer digits = lr_scratch(cx);
    lr_buffer_printf(&digits, "%" PRId64, value->integer);
    return lr_string_from(&digits, value);
}

#define bad_value(reader, value, ...)                                                              \
    (lr_fault_set(&(reader)->cx->fault, LR_FAULT_FAILED, __VA_ARGS__),                             \
     pass_bad_value(reader, value))

/* ---- Values without parts ---- */

static lr_status take_string(datum_reader *reader, lr_value *out)
{
    lr_text text;
    if (!lr_avro_take_bytes(&reader->rest, &text))
        return reject_damage(reader->cx);
    const bool is_valid = reader->cx->kernels->is_utf8(text);
    if (!is_valid)
        LR_TRY(lr_utf8_decode(reader->cx, text, &text));
    *out = lr_string(text);
    return is_valid || !reader->first_fault
               ? LR_OK
               : bad_value(reader, out, "`%.*s` is not UTF-8", LR_SHOW(text));
}

static lr_status take_integer(datum_reader *reader, lr_type type, lr_value *out)
{
    *out = (lr_value){ .type = (uint8_t)type };
    if (!lr_avro_take_long(&reader->rest, &out->integer))
        return reject_damage(reader->cx);
    return type == LR_LONG || out->integer == (int32_t)out->integer
               ? LR_OK
               : bad_value(reader, out, "%" PRId64 " is too large for an int", out->integer);
}

static lr_status take_symbol(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    LR_TRY(take_integer(reader, LR_LONG, out));
    if ((uint64_t)out->integer >= type->count)
        return bad_value(reader, out, "the enum has no symbol with the index %" PRId64,
                         out->integer);
    *out = lr_string(type->fields[out->integer].name);
    return LR_OK;
}

static lr_status take_exactly(datum_reader *reader, size_t size, lr_value *out)
{
    lr_text bytes;
    if (!lr_take_bytes(&reader->rest, size, &bytes))
        return reject_damage(reader->cx);
    *out = lr_bytes(bytes);
    return LR_OK;
}

static lr_status take_boolean(datum_reader *reader, lr_value *out)
{
    LR_TRY(take_exactly(reader, 1, out));
    const uint8_t byte = (uint8_t)out->chars[0];
    *out = byte <= 1 ? lr_boolean(byte) : lr_int(byte);
    return byte <= 1 ? LR_OK : bad_value(reader, out, "%d is not a boolean", byte);
}

static lr_status take_real(datum_reader *reader, bool is_float, lr_value *out)
{
    float single = 0;
    double real = 0;
    LR_TRY(take_exactly(reader, is_float ? sizeof single : sizeof real, out));
    if (is_float)
        memcpy(&single, out->chars, sizeof single);
    else
        memcpy(&real, out->chars, sizeof real);
    *out = is_float ? lr_float(single) : lr_double(real);
    return LR_OK;
}

static lr_status take_stored(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    if (type->is_fixed)
        return take_exactly(reader, type->size, out);
    const lr_type stored = lr_schema_stored_type(type);
    if (stored == LR_STRING)
        return take_string(reader, out);
    if (stored != LR_BYTES)
        return take_integer(reader, stored, out);
    lr_text bytes;
    if (!lr_avro_take_bytes(&reader->rest, &bytes))
        return reject_damage(reader->cx);
    *out = lr_bytes(bytes);
    return LR_OK;
}

lr_status lr_avro_duration_text(lr_context *cx, const char *bytes, lr_value *out)
{
    const uint32_t millis = lr_load32(bytes + 2 * sizeof millis);
    lr_buffer text = lr_scratch(cx);
    lr_buffer_printf(&text, "P%" PRIu32 "M%" PRIu32 "DT%" PRIu32, lr_load32(bytes),
                     lr_load32(bytes + sizeof millis), millis / LR_MILLIS_PER_SECOND);
    if (millis % LR_MILLIS_PER_SECOND != 0)
        lr_buffer_printf(&text, ".%03" PRIu32, millis % LR_MILLIS_PER_SECOND);
    lr_buffer_put(&text, 'S');
    return lr_string_from(&text, out);
}

static lr_status give_logical_type(lr_context *cx, const lr_schema *type, lr_value *value)
{
    if (type->is_fixed && type->kind == LR_SCHEMA_STRING)
        return lr_uuid_text(cx, value->chars, value);
    if (type->is_fixed && type->kind == LR_SCHEMA_INTERVAL)
        return lr_avro_duration_text(cx, value->chars, value);
    lr_value typed = *value;
    LR_TRY(lr_from_stored(cx, type, &typed));
    *value = typed;
    return type->kind == LR_SCHEMA_DECIMAL ? lr_fit_digits(cx, type, value) : LR_OK;
}

static lr_status take_logical(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    LR_TRY(take_stored(reader, type, out));
    const bool is_bad_number = out->type == LR_STRING && lr_schema_stored_type(type) != LR_STRING;
    if (!reader->first_fault || is_bad_number)
        return LR_OK;
    const lr_status status = give_logical_type(reader->cx, type, out);
    return status == LR_REJECT ? pass_bad_value(reader, out) : status;
}

/* ---- Values with parts ---- */

static lr_status new_record(lr_context *cx, const lr_schema *record, bool takes_columns,
                            lr_value **cells, lr_value *out)
{
    if (record->count > cx->limits.columns)
        return lr_reject_limit(cx, columns);
    const lr_name **names = lr_arena_alloc(&cx->arena, record->count * sizeof *names);
    lr_row *row = LR_NEW(&cx->arena, lr_row);
    *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!names || !row || !*cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->count; i++) {
        const lr_field *field = &record->fields[i];
        if (!(names[i] = lr_name_of(&cx->shapes, takes_columns ? field->column : field->name)))
            return LR_NOMEM;
    }
    *row = (lr_row){ lr_shape_extended(&cx->shapes, &cx->shapes.empty, names, record->count),
                     *cells, record->count };
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return row->shape ? LR_OK : LR_NOMEM;
}

lr_status lr_avro_new_record(lr_context *cx, const lr_schema *record, lr_value **cells,
                             lr_value *out)
{
    return new_record(cx, record, false, cells, out);
}

static lr_status take_value(datum_reader *reader, const lr_schema *type, lr_value *out);

/* A null or an empty record takes no bytes, so the input's length does not bound their number. */
static lr_status take_part(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    if (reader->depth >= reader->cx->limits.depth)
        return lr_reject_limit(reader->cx, depth);
    const size_t before = reader->rest.length;
    reader->depth++;
    LR_TRY(take_value(reader, type, out));
    reader->depth--;
    return lr_spend(reader->cx, reader->rest.length == before);
}

/* A limit's message names only the row's own field, because the way to it may be very long. */
static lr_status take_fields(datum_reader *reader, const lr_schema *record, lr_value *cells)
{
    const bool is_row = reader->first_fault && reader->depth == 0;
    for (uint32_t i = 0; i < record->count; i++) {
        const lr_field *field = &record->fields[i];
        const bool had_bad_value = reader->has_bad_value;
        const lr_status status = take_part(reader, field->type, &cells[i]);
        if (LR_UNLIKELY(status != LR_OK)) {
            cells[i] = lr_null();
            return is_row ? lr_blame_field(reader->cx, field->column, status) : status;
        }
        if (LR_UNLIKELY(reader->has_bad_value && !had_bad_value)) {
            reader->cx->fault = *reader->first_fault;
            (void)lr_blame_field(reader->cx, field->column, LR_REJECT);
            *reader->first_fault = reader->cx->fault;
        }
    }
    return LR_OK;
}

static lr_status take_collection(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    lr_context *cx = reader->cx;
    const size_t stride = type->keys ? 2 : 1;
    lr_value *values = NULL;
    uint32_t capacity = 0;
    uint32_t count = 0;
    for (int64_t left = 0;; left--, count++) {
        if (left == 0 && !lr_avro_take_count(&reader->rest, &left))
            return reject_damage(cx);
        if (left == 0)
            break;
        if (count == capacity)
            LR_TRY(lr_vector_grow(&cx->arena, &values, count, &capacity, stride * sizeof *values));
        const size_t before = reader->rest.length;
        if (type->keys)
            LR_TRY(take_string(reader, &values[count * stride]));
        LR_TRY(take_part(reader, type->items, &values[(count + 1) * stride - 1]));
        /* The block's other items take no bytes either, so it is plain that they are too many. */
        if (reader->rest.length == before && (uint64_t)left - 1 > cx->steps_left)
            return lr_reject_limit(cx, steps);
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

static lr_status take_value(datum_reader *reader, const lr_schema *type, lr_value *out)
{
    int64_t branch = 0;
    lr_value *cells = NULL;
    switch (type->kind) {
    case LR_SCHEMA_UNION:
        if (!lr_avro_take_long(&reader->rest, &branch) || (uint64_t)branch >= type->count)
            return reject_damage(reader->cx);
        return take_value(reader, type->fields[branch].type, out);
    case LR_SCHEMA_NULL:
        *out = lr_null();
        return LR_OK;
    case LR_SCHEMA_BOOLEAN:
        return take_boolean(reader, out);
    case LR_SCHEMA_INT:
        return take_integer(reader, LR_INT, out);
    case LR_SCHEMA_LONG:
        return take_integer(reader, LR_LONG, out);
    case LR_SCHEMA_FLOAT:
    case LR_SCHEMA_DOUBLE:
        return take_real(reader, type->kind == LR_SCHEMA_FLOAT, out);
    case LR_SCHEMA_STRING:
        return type->is_fixed ? take_logical(reader, type, out) : take_string(reader, out);
    case LR_SCHEMA_ENUM:
        return take_symbol(reader, type, out);
    case LR_SCHEMA_RECORD:
        LR_TRY(new_record(reader->cx, type, reader->first_fault != NULL, &cells, out));
        return take_fields(reader, type, cells);
    case LR_SCHEMA_ARRAY:
    case LR_SCHEMA_MAP:
        return take_collection(reader, type, out);
    default:
        return take_logical(reader, type, out);
    }
}

lr_status lr_avro_read(lr_context *cx, const lr_schema *type, lr_text *rest, lr_value *out)
{
    datum_reader reader = { .cx = cx, .rest = *rest };
    const lr_status status = take_value(&reader, type, out);
    *rest = reader.rest;
    return status;
}

lr_status lr_avro_read_typed(lr_context *cx, const lr_schema *record, lr_text datum,
                             lr_value *cells)
{
    lr_fault first_fault;
    datum_reader reader = { .cx = cx, .rest = datum, .first_fault = &first_fault };
    LR_TRY(take_fields(&reader, record, cells));
    if (reader.has_bad_value)
        cx->fault = first_fault;
    return reader.has_bad_value ? LR_REJECT : LR_OK;
}
