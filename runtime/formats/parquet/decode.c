#include "runtime/formats/parquet/decode.h"

#include "runtime/data/schema/stored.h"
#include "runtime/formats/avro/read.h"
#include "runtime/formats/parquet/read_schema.h"
#include "runtime/json/tree.h"
#include "runtime/number/decimal.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"
#include "runtime/text/uuid.h"
#include "runtime/time/temporal.h"

#include <byteswap.h>
#include <inttypes.h>
#include <math.h>

enum { JULIAN_DAY_OF_1970 = 2440588 };

/* A value that is rejected stays as it is stored and the rest are still read, because the row is
 * what the error record shows. */
typedef struct decoding {
    lr_context *cx;
    const char *at;
    bool is_rejected;
} decoding;

/* ---- Leaves ---- */

static lr_status check_text(lr_context *cx, lr_value *value)
{
    lr_text text = lr_chars(*value);
    value->type = LR_STRING;
    if (LR_LIKELY(cx->kernels->is_utf8(text)))
        return LR_OK;
    LR_TRY(lr_utf8_decode(cx, text, &text));
    *value = lr_string(text);
    return lr_reject(cx, "`%.*s` is not UTF-8", LR_SHOW(text));
}

static lr_status decode_json(lr_context *cx, lr_value *value)
{
    const lr_json *node = NULL;
    LR_TRY(check_text(cx, value));
    LR_TRY(lr_json_parse(cx, lr_chars(*value), LR_JSON_STRICT, &node));
    *value = lr_json_value(node);
    return LR_OK;
}

static lr_status decode_decimal(lr_context *cx, const lr_schema *type, lr_value *value)
{
    if (value->type == LR_BYTES)
        return lr_from_stored(cx, type, value);
    const lr_decimal *decimal = NULL;
    LR_TRY(lr_decimal_from_long(cx, value->integer, type->scale, &decimal));
    *value = lr_decimal_value(decimal);
    return LR_OK;
}

static lr_status decode_unsigned(lr_context *cx, const lr_schema *type, lr_value *value)
{
    if (value->type == LR_INT) {
        *value = lr_long((uint32_t)value->integer);
        return LR_OK;
    }
    const uint64_t big_endian[] = { 0, bswap_64((uint64_t)value->integer) };
    lr_value bytes = lr_bytes((lr_text){ (const char *)big_endian, sizeof big_endian });
    LR_TRY(lr_from_stored(cx, type, &bytes));
    *value = bytes;
    return LR_OK;
}

/* The nanoseconds of the day come before the Julian day. Spark lets them be negative. */
static lr_value decode_int96(const char *bytes)
{
    const int64_t days = (int64_t)(int32_t)lr_load32(bytes + sizeof(int64_t)) - JULIAN_DAY_OF_1970;
    lr_value value = lr_timestamp_from_epoch((int64_t)lr_load64(bytes), LR_NANOS_PER_SECOND);
    value.integer += days * LR_SECONDS_PER_DAY;
    return value;
}

static lr_value decode_float16(const char *bytes)
{
    enum { FRACTION_BITS = 10, MAX_EXPONENT = 31, BIAS = 15, SIGN = 1 << 15 };
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    const int exponent = bits >> FRACTION_BITS & MAX_EXPONENT;
    const int fraction = bits & ((1 << FRACTION_BITS) - 1);
    float size = fraction ? NAN : INFINITY;
    if (exponent == 0)
        size = ldexpf((float)fraction, 1 - BIAS - FRACTION_BITS);
    else if (exponent < MAX_EXPONENT)
        size = ldexpf((float)(fraction | 1 << FRACTION_BITS), exponent - BIAS - FRACTION_BITS);
    return lr_float(bits & SIGN ? -size : size);
}

static lr_status interpret(lr_context *cx, const lr_parquet_column *column, lr_value *value)
{
    const lr_parquet_element *element = &column->element;
    const bool is_int96 = element->physical == LR_PARQUET_INT96;
    /* DuckDB does not check the lengths of fixed bytes in every encoding. */
    if (LR_UNLIKELY(is_int96 || element->physical == LR_PARQUET_FIXED_BYTES) &&
        value->length != (uint32_t)(is_int96 ? LR_PARQUET_INT96_SIZE : element->size))
        return lr_reject(cx, "the value has %" PRIu32 " bytes, which is not its column's size",
                         value->length);
    switch (element->logical) {
    case LR_PARQUET_STRING:
    case LR_PARQUET_ENUM:
        return check_text(cx, value);
    case LR_PARQUET_JSON:
        return decode_json(cx, value);
    case LR_PARQUET_DECIMAL:
        return decode_decimal(cx, column->type, value);
    case LR_PARQUET_UNSIGNED:
        return decode_unsigned(cx, column->type, value);
    case LR_PARQUET_DATE:
    case LR_PARQUET_TIME:
    case LR_PARQUET_TIMESTAMP:
        return lr_from_stored(cx, column->type, value);
    case LR_PARQUET_INTERVAL:
        return lr_avro_duration_text(cx, value->chars, value);
    case LR_PARQUET_UUID:
        return lr_uuid_text(cx, value->chars, value);
    case LR_PARQUET_FLOAT16:
        *value = decode_float16(value->chars);
        return LR_OK;
    case LR_PARQUET_NULL:
        return lr_reject(cx, "there is a value, though the column's type allows only null");
    default:
        if (is_int96)
            *value = decode_int96(value->chars);
        return LR_OK;
    }
}

static inline lr_value take_stored(decoding *self, const lr_parquet_column *column)
{
    const char *start = self->at;
    self->at += column->width;
    float single = 0;
    double real = 0;
    switch (column->storage) {
    case DUCKDB_BOOLEAN:
        return lr_boolean(*start != 0);
    case DUCKDB_INTEGER:
        return lr_int((int32_t)lr_load32(start));
    case DUCKDB_BIGINT:
        return lr_long((int64_t)lr_load64(start));
    case DUCKDB_FLOAT:
        memcpy(&single, start, sizeof single);
        return lr_float(single);
    case DUCKDB_DOUBLE:
        memcpy(&real, start, sizeof real);
        return lr_double(real);
    default: {
        const uint32_t length = lr_parquet_take_count(&self->at);
        self->at += length;
        return lr_bytes((lr_text){ self->at - length, length });
    }
    }
}

/* ---- Containers ---- */

static lr_status take_container(decoding *self, const lr_parquet_column *column, lr_value *out);

static LR_ALWAYS_INLINE lr_status take_value(decoding *self, const lr_parquet_column *column,
                                             lr_value *out)
{
    if (!*self->at++) {
        *out = lr_null();
        return LR_OK;
    }
    if (column->child_count > 0)
        return take_container(self, column, out);
    *out = take_stored(self, column);
    if (column->element.logical == LR_PARQUET_PLAIN && column->width > 0)
        return LR_OK;
    const lr_status status = interpret(self->cx, column, out);
    self->is_rejected |= status == LR_REJECT;
    return status == LR_REJECT ? LR_OK : status;
}

static lr_status take_fields(decoding *self, const lr_parquet_column *column, lr_value *cells)
{
    for (uint32_t i = 0; i < column->child_count; i++)
        LR_TRY(take_value(self, &column->children[i], &cells[i]));
    return LR_OK;
}

static lr_status take_map(decoding *self, const lr_parquet_column *column, lr_value *out)
{
    const uint32_t count = lr_parquet_take_count(&self->at);
    lr_map *map = LR_NEW(&self->cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&self->cx->arena, lr_value, 2 * (size_t)count);
    if (!map || !entries)
        return LR_NOMEM;
    *map = (lr_map){ entries, count };
    for (uint32_t i = 0; i < count; i++, entries += 2) {
        if (*self->at++)
            LR_TRY(take_fields(self, column->children, entries));
        if (entries[0].type == LR_NULL) {
            lr_fault_set(&self->cx->fault, LR_FAULT_FAILED, "a map has a key that is null");
            self->is_rejected = true;
        }
    }
    *out = (lr_value){ .type = LR_MAP, .map = map };
    return LR_OK;
}

/* Each thread remembers the shape by the column's serial number, since a later file's column may
 * have the same address. */
static lr_status new_record(lr_context *cx, const lr_parquet_column *column, lr_value **cells,
                            lr_value *out)
{
    static const char owner = 0;
    const lr_shape *shape = lr_shapes_cached(&cx->shapes, column->serial, &owner);
    if (LR_UNLIKELY(!shape)) {
        LR_TRY(lr_avro_new_record(cx, column->type, cells, out));
        lr_shapes_cache(&cx->shapes, column->serial, &owner, (void *)out->record->shape);
        return LR_OK;
    }
    lr_row *row = lr_arena_alloc(&cx->arena, sizeof *row);
    *cells = lr_arena_alloc(&cx->arena, column->child_count * sizeof **cells);
    if (!row || !*cells)
        return LR_NOMEM;
    *row = (lr_row){ shape, *cells, column->child_count };
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return LR_OK;
}

static lr_status take_container(decoding *self, const lr_parquet_column *column, lr_value *out)
{
    if (column->type->kind == LR_SCHEMA_MAP)
        return take_map(self, column, out);
    lr_value *values = NULL;
    if (column->type->kind == LR_SCHEMA_RECORD) {
        LR_TRY(new_record(self->cx, column, &values, out));
        return take_fields(self, column, values);
    }
    const uint32_t count = lr_parquet_take_count(&self->at);
    if (!(values = lr_arena_alloc(&self->cx->arena, count * sizeof *values)))
        return LR_NOMEM;
    *out = lr_sequence(LR_LIST, values, count);
    for (uint32_t i = 0; i < count; i++)
        LR_TRY(take_value(self, column->children, &values[i]));
    return LR_OK;
}

lr_status lr_parquet_decode_row(const lr_row_reader *reader, lr_context *cx, lr_text record,
                                lr_value *cells)
{
    const lr_parquet_column *root = &((const lr_parquet_decoder *)reader)->root;
    decoding self = { cx, record.data };
    lr_status status = LR_OK;
    for (uint32_t i = 0; i < root->child_count; i++) {
        LR_TRY(take_value(&self, &root->children[i], &cells[i]));
        if (LR_UNLIKELY(self.is_rejected))
            status = lr_reject_as(cx, cx->fault.code, "column `%.*s`: %s",
                                  LR_SHOW(root->children[i].element.name), cx->fault.message);
        self.is_rejected = false;
    }
    return status;
}
