#include "runtime/engine/operators/key.h"

#include "runtime/json/print.h"
#include "runtime/json/tree.h"
#include "runtime/number/decimal.h"
#include "runtime/number/print.h"
#include "runtime/time/temporal.h"

#include <math.h>
#include <stdlib.h>

enum { END = 0 }; /* of digits, items and members; less than whatever may stand in its place */

const char *lr_key_kind_name(lr_key_kind kind)
{
    static const char *const names[] = {
        [LR_KEY_NULL] = "null",
        [LR_KEY_BOOLEAN] = "a boolean",
        [LR_KEY_NUMBER] = "a number",
        [LR_KEY_TEXT] = "text",
        [LR_KEY_BYTES] = "bytes",
        [LR_KEY_DATE] = "a date",
        [LR_KEY_TIME] = "a time",
        [LR_KEY_DATETIME] = "a datetime",
        [LR_KEY_TIMESTAMP] = "a timestamp",
        [LR_KEY_LIST] = "a list",
        [LR_KEY_OBJECT] = "an object",
    };
    return names[kind];
}

void lr_key_reverse(lr_buffer *key, size_t start)
{
    for (size_t at = start; at < key->length; at++)
        key->data[at] = (char)~key->data[at];
}

int32_t lr_key_compare(lr_text a, lr_text b)
{
    const size_t shared = a.length < b.length ? a.length : b.length;
    const int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static void put_integer(lr_buffer *key, int64_t number)
{
    const uint64_t high_byte_first = __builtin_bswap64((uint64_t)number ^ 1ULL << 63);
    lr_buffer_append(key, &high_byte_first, sizeof high_byte_first);
}

/* Two zero bytes end it, so a zero byte within it is followed by 0xFF. */
static void put_text(lr_buffer *key, lr_key_kind kind, lr_text text)
{
    lr_buffer_put(key, (char)kind);
    for (const char *zero; text.length > 0 && (zero = memchr(text.data, 0, text.length));) {
        const size_t length = (size_t)(zero - text.data) + 1;
        lr_buffer_append(key, text.data, length);
        lr_buffer_put(key, (char)0xFF);
        text = lr_text_slice(text, length, text.length);
    }
    lr_buffer_text(key, text);
    lr_buffer_append(key, "\0\0", 2);
}

/* ---- Numbers ---- */

enum { MINUS_INFINITY = 1, NEGATIVE, ZERO, POSITIVE, PLUS_INFINITY, NOT_A_NUMBER };

static void put_number_class(lr_buffer *key, char number_class)
{
    const char start[] = { LR_KEY_NUMBER, number_class };
    lr_buffer_append(key, start, sizeof start);
}

/* A number is its sign, the place of its point, and its digits without the zeros at their end. */
static void put_number(lr_buffer *key, int32_t sign, lr_text digits, int64_t scale)
{
    enum { SMALL = 126, BIAS = 128 };
    put_number_class(key, (char)(ZERO + sign));
    if (sign == 0)
        return;
    const size_t start = key->length;
    const int64_t point = (int64_t)digits.length - scale;
    lr_buffer_put(key, (char)(point < -SMALL ? 0 : point > SMALL ? UINT8_MAX : BIAS + point));
    if (point < -SMALL || point > SMALL)
        put_integer(key, point);
    while (digits.data[digits.length - 1] == '0')
        digits.length--;
    lr_buffer_text(key, digits);
    lr_buffer_put(key, END);
    if (sign < 0)
        lr_key_reverse(key, start);
}

static void put_long(lr_buffer *key, int64_t number)
{
    char text[LR_NUMBER_SIZE];
    const char *end = lr_print_long(text, number);
    const char *digits = text + (number < 0);
    put_number(key, (number > 0) - (number < 0), (lr_text){ digits, (size_t)(end - digits) }, 0);
}

static lr_status add_decimal(lr_context *cx, const lr_decimal *decimal, lr_buffer *key)
{
    lr_text digits;
    LR_TRY(lr_decimal_digits(cx, decimal, &digits));
    put_number(key, lr_decimal_sign(decimal), digits, lr_decimal_scale(decimal));
    return LR_OK;
}

/* A real counts as the decimal that it prints as. */
static lr_status add_real(lr_context *cx, lr_value value, lr_buffer *key)
{
    if (!isfinite(value.real)) {
        put_number_class(key, isnan(value.real) ? NOT_A_NUMBER
                              : value.real > 0  ? PLUS_INFINITY
                                                : MINUS_INFINITY);
        return LR_OK;
    }
    const lr_decimal *decimal = NULL;
    LR_TRY(value.type == LR_FLOAT ? lr_decimal_from_float(cx, (float)value.real, &decimal)
                                  : lr_decimal_from_double(cx, value.real, &decimal));
    return add_decimal(cx, decimal, key);
}

/* ---- Any value ---- */

static lr_status add_value(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *key);

static lr_status add_json(lr_context *cx, const lr_json *node, uint64_t depth, lr_buffer *key)
{
    if (node->kind < LR_JSON_ARRAY) {
        lr_value scalar = lr_null();
        if (node->kind != LR_JSON_NULL)
            LR_TRY(lr_json_unwrap(cx, node, &scalar));
        return add_value(cx, scalar, depth, key);
    }
    if (depth > cx->limits.depth)
        return lr_reject_limit(cx, depth);
    LR_TRY(lr_spend(cx, 1));
    const bool is_object = node->kind == LR_JSON_OBJECT;
    lr_buffer_put(key, is_object ? LR_KEY_OBJECT : LR_KEY_LIST);
    for (uint32_t i = 0; i < node->length; i++) {
        if (is_object)
            put_text(key, LR_KEY_TEXT, node->members[i].key);
        LR_TRY(add_json(cx, is_object ? &node->members[i].value : &node->items[i], depth + 1, key));
    }
    lr_buffer_put(key, END);
    return LR_OK;
}

static lr_status add_container(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *key)
{
    LR_TRY(lr_value_descend(cx, value, depth));
    lr_buffer_put(key, lr_is(value, LR_SEQUENCES) ? LR_KEY_LIST : LR_KEY_OBJECT);
    const lr_value *items = value.type == LR_MAP      ? value.map->entries
                            : value.type == LR_RECORD ? value.record->cells
                                                      : value.items;
    const size_t count = value.type == LR_MAP      ? 2 * (size_t)value.map->count
                         : value.type == LR_RECORD ? lr_row_width(value.record)
                                                   : value.length;
    for (size_t i = 0; i < count; i++) {
        if (value.type == LR_RECORD)
            put_text(key, LR_KEY_TEXT, lr_row_name(value.record, (uint32_t)i));
        LR_TRY(add_value(cx, items[i], depth + 1, key));
    }
    lr_buffer_put(key, END);
    return LR_OK;
}

static void put_temporal(lr_buffer *key, lr_value value)
{
    lr_buffer_put(key, value.type == LR_DATE       ? LR_KEY_DATE
                       : value.type == LR_TIME     ? LR_KEY_TIME
                       : value.type == LR_DATETIME ? LR_KEY_DATETIME
                                                   : LR_KEY_TIMESTAMP);
    const bool has_zone = value.type == LR_TIMESTAMP && value.flags & LR_HAS_ZONE;
    put_integer(key, has_zone ? value.zoned->seconds : value.integer);
    if (value.type == LR_DATE || value.type == LR_TIME)
        return;
    const uint32_t nanos = __builtin_bswap32(value.length);
    lr_buffer_append(key, &nanos, sizeof nanos);
}

static lr_status add_value(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *key)
{
    LR_TRY(lr_value_resolve(cx, &value));
    if (lr_is(value, LR_A(STRING) | LR_A(ENUM) | LR_A(CHAR))) {
        lr_text text = lr_chars(value);
        if (value.type == LR_CHAR)
            LR_TRY(lr_value_text(cx, value, &text));
        put_text(key, LR_KEY_TEXT, text);
    } else if (lr_is(value, LR_INTEGERS)) {
        put_long(key, value.integer);
    } else if (lr_is(value, LR_NUMBERS)) {
        return lr_is(value, LR_REALS) ? add_real(cx, value, key)
                                      : add_decimal(cx, value.decimal, key);
    } else if (lr_is(value, LR_TEMPORALS | LR_A(INSTANT))) {
        put_temporal(key, value);
    } else if (value.type == LR_BOOLEAN) {
        lr_buffer_put(key, LR_KEY_BOOLEAN);
        lr_buffer_put(key, (char)value.integer);
    } else if (value.type == LR_BYTES) {
        put_text(key, LR_KEY_BYTES, lr_chars(value));
    } else if (value.type == LR_JSON) {
        return add_json(cx, value.json, 0, key);
    } else if (lr_is(value, LR_CONTAINERS)) {
        return add_container(cx, value, depth, key);
    } else {
        lr_buffer_put(key, LR_KEY_NULL);
    }
    return LR_OK;
}

/* What put_text does, for the short string without a zero byte that most keys are. Its bytes are
 * moved as two words, which may overlap. */
static inline bool put_short_string(lr_buffer *key, lr_text text)
{
    enum { MAX_LENGTH = 2 * sizeof(uint64_t), OTHER_BYTES = 3 };
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    const size_t length = text.length;
    if (length == 0 || length > MAX_LENGTH ||
        key->capacity - key->length <= MAX_LENGTH + OTHER_BYTES)
        return false;
    char *out = key->data + key->length + 1;
    uint64_t first = 0;
    uint64_t last = 0;
    if (length >= sizeof(uint64_t)) {
        first = lr_load64(text.data);
        last = lr_load64(text.data + length - sizeof last);
        memcpy(out, &first, sizeof first);
        memcpy(out + length - sizeof last, &last, sizeof last);
    } else if (length >= sizeof(uint32_t)) {
        const uint32_t start = lr_load32(text.data);
        const uint32_t end = lr_load32(text.data + length - sizeof end);
        memcpy(out, &start, sizeof start);
        memcpy(out + length - sizeof end, &end, sizeof end);
        first = last = (uint64_t)start << 32 | end;
    } else {
        if (!(out[0] = text.data[0]) || !(out[length / 2] = text.data[length / 2]) ||
            !(out[length - 1] = text.data[length - 1]))
            return false;
        first = last = ones;
    }
    if ((((first - ones) & ~first) | ((last - ones) & ~last)) & ones << 7)
        return false;
    out[-1] = LR_KEY_TEXT;
    out[length] = out[length + 1] = 0;
    key->length += length + OTHER_BYTES;
    return true;
}

static __attribute__((noinline)) lr_status add_any(lr_context *cx, lr_value value, lr_buffer *key)
{
    LR_TRY(add_value(cx, value, 0, key));
    return lr_buffer_status(key);
}

lr_status lr_key_add(lr_context *cx, lr_value value, lr_buffer *key)
{
    return value.type == LR_STRING && put_short_string(key, lr_chars(value))
               ? lr_buffer_status(key)
               : add_any(cx, value, key);
}

/* ---- Whole rows ---- */

typedef struct named_slot {
    lr_text name;
    uint32_t slot;
} named_slot;

/* The names are in every row's key, so they are shortened to a hash of 128 bits. */
typedef struct sorted_shape {
    uint64_t names_hash[2];
    named_slot slots[];
} sorted_shape;

static int compare_slots(const void *left, const void *right)
{
    const named_slot *a = left;
    const named_slot *b = right;
    const int32_t order = lr_key_compare(a->name, b->name);
    return order != 0 ? order : a->slot < b->slot ? -1 : 1;
}

static const sorted_shape *sort_shape(lr_context *cx, const lr_shape *shape)
{
    static const char owner;
    sorted_shape *sorted = lr_shapes_cached(&cx->shapes, shape->id, &owner);
    if (sorted)
        return sorted;
    sorted = lr_arena_alloc(&cx->shapes.arena, sizeof *sorted + shape->width * sizeof(named_slot));
    if (!sorted)
        return NULL;
    for (uint32_t i = 0; i < shape->width; i++)
        sorted->slots[i] = (named_slot){ shape->names[i]->text, i };
    qsort(sorted->slots, shape->width, sizeof(named_slot), compare_slots);
    for (size_t half = 0; half < LR_COUNT(sorted->names_hash); half++) {
        uint64_t hash = lr_hash_mix(half, shape->width);
        for (uint32_t i = 0; i < shape->width; i++)
            hash = lr_hash_text(sorted->slots[i].name, hash);
        sorted->names_hash[half] = hash;
    }
    lr_shapes_cache(&cx->shapes, shape->id, &owner, sorted);
    return sorted;
}

lr_status lr_key_add_row(lr_context *cx, const lr_row *row, lr_buffer *key)
{
    const sorted_shape *sorted = sort_shape(cx, row->shape);
    if (!sorted)
        return LR_NOMEM;
    for (uint32_t i = 0; i < lr_row_width(row); i++)
        LR_TRY(add_value(cx, row->cells[sorted->slots[i].slot], 0, key));
    lr_buffer_put(key, END);
    lr_buffer_append(key, sorted->names_hash, sizeof sorted->names_hash);
    return lr_buffer_status(key);
}
