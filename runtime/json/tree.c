#include "runtime/json/tree.h"

#include "runtime/json/token.h"
#include "runtime/number/decimal.h"
#include "runtime/number/parse.h"

#include <math.h>

enum { MAX_KEYS_COMPARED_IN_PAIRS = 12 };

const lr_json lr_json_null = { .kind = LR_JSON_NULL };

static uint32_t position_of(const lr_json_member *members, uint32_t count, lr_text key)
{
    uint32_t position = 0;
    while (position < count && !lr_text_equal(members[position].key, key))
        position++;
    return position;
}

/* `table` holds positions plus one, and takes `count` for a key that is new. */
static uint32_t hashed_position_of(const lr_json_member *members, uint32_t count, lr_text key,
                                   uint32_t *table, size_t table_size, uint64_t seed)
{
    for (size_t at = lr_hash_text(key, seed);; at++) {
        uint32_t *entry = &table[at & (table_size - 1)];
        if (*entry == 0)
            *entry = count + 1;
        if (*entry == count + 1 || lr_text_equal(members[*entry - 1].key, key))
            return *entry - 1;
    }
}

lr_status lr_json_object(lr_context *cx, lr_json_member *members, uint32_t count, lr_json *out)
{
    uint32_t *table = NULL;
    size_t table_size = 0;
    if (count > MAX_KEYS_COMPARED_IN_PAIRS) {
        table_size = (size_t)4 << (31 - __builtin_clz(count));
        table = LR_NEW_ARRAY(&cx->arena, uint32_t, table_size);
        if (!table)
            return LR_NOMEM;
    }
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t position = table ? hashed_position_of(members, distinct, members[i].key,
                                                             table, table_size, cx->shapes.seed)
                                        : position_of(members, distinct, members[i].key);
        members[position] = members[i];
        distinct += position == distinct;
    }
    if (table)
        lr_arena_shrink(&cx->arena, table, 0);
    *out = (lr_json){ .kind = LR_JSON_OBJECT, .length = distinct, .members = members };
    return LR_OK;
}

const lr_json *lr_json_get(const lr_json *object, lr_text key)
{
    if (object->kind != LR_JSON_OBJECT)
        return NULL;
    const uint32_t position = position_of(object->members, object->length, key);
    return position < object->length ? &object->members[position].value : NULL;
}

static lr_status unwrap_number(lr_context *cx, const lr_json *node, lr_value *out)
{
    const lr_text text = lr_json_chars(node);
    int64_t integer = 0;
    if (lr_parse_long(text, &integer)) {
        const bool is_int = node->prefers_int && integer >= INT32_MIN && integer <= INT32_MAX;
        *out = is_int ? lr_int((int32_t)integer) : lr_long(integer);
        return LR_OK;
    }
    if (lr_json_number_kind(text) == LR_JSON_INTEGER) {
        const lr_decimal *decimal = NULL;
        LR_TRY(lr_decimal_parse(cx, text, &decimal));
        *out = lr_decimal_value(decimal);
        return LR_OK;
    }
    double real = 0;
    if (!lr_parse_double(text, &real) || !isfinite(real))
        return lr_reject(cx, "the number `%.*s` is too large for a double", LR_SHOW(text));
    const bool is_int = node->prefers_int && !memchr(text.data, '.', text.length) &&
                        real == trunc(real) && real >= INT32_MIN && real <= INT32_MAX;
    *out = is_int ? lr_int((int32_t)real) : lr_double(real == 0 ? 0.0 : real);
    return LR_OK;
}

lr_status lr_json_unwrap(lr_context *cx, const lr_json *node, lr_value *out)
{
    switch (node->kind) {
    case LR_JSON_NUMBER:
        return unwrap_number(cx, node, out);
    case LR_JSON_STRING:
        *out = lr_string(lr_json_chars(node));
        return LR_OK;
    case LR_JSON_TRUE:
    case LR_JSON_FALSE:
        *out = lr_boolean(node->kind == LR_JSON_TRUE);
        return LR_OK;
    default:
        *out = lr_json_value(node);
        return LR_OK;
    }
}
