#include "runtime/vm/expression/collection.h"

#include "runtime/base/vector.h"
#include "runtime/json/print.h"
#include "runtime/vm/expression/operators.h"

#include <inttypes.h>

#define COLLECTIONS (LR_SEQUENCES | LR_A(MAP))

/* The flag of a map that the expression made itself, and so may change. */
enum { IS_WRITABLE = 1 };

static lr_status check_is_data(lr_context *cx, lr_value value)
{
    if (value.type == LR_OBJECT)
        return lr_reject(cx, "a function, `this` or `ctx` is not a value that can be stored");
    return LR_OK;
}

static lr_status new_map(lr_context *cx, lr_value *out)
{
    *out = (lr_value){ .type = LR_MAP, .flags = IS_WRITABLE, .map = LR_NEW(&cx->arena, lr_map) };
    return out->map ? LR_OK : LR_NOMEM;
}

static lr_status append_entry(lr_context *cx, lr_map *map, lr_value key, lr_value value)
{
    if (map->count >= map->capacity)
        LR_TRY(
            lr_vector_grow(&cx->arena, &map->entries, map->count, &map->capacity, 2 * sizeof key));
    map->entries[2 * (size_t)map->count] = key;
    map->entries[2 * (size_t)map->count++ + 1] = value;
    return LR_OK;
}

static lr_status put_entry(lr_context *cx, lr_value map, lr_value key, lr_value value)
{
    int64_t position = -1;
    LR_TRY(lr_position_in(cx, map, key, &position));
    if (position < 0)
        return append_entry(cx, map.map, key, value);
    map.map->entries[2 * position + 1] = value;
    return LR_OK;
}

lr_status lr_collection_make(lr_context *cx, lr_type type, const lr_value *items, uint32_t count,
                             lr_value *out)
{
    for (uint32_t i = 0; i < count; i++)
        LR_TRY(check_is_data(cx, items[i]));
    lr_value made;
    if (type == LR_MAP) {
        LR_TRY(new_map(cx, &made));
        for (uint32_t i = 0; i + 1 < count; i += 2)
            LR_TRY(put_entry(cx, made, items[i], items[i + 1]));
    } else {
        /* One spare item gives even an empty array an address of its own, which is its identity. */
        made = lr_sequence(type, LR_NEW_ARRAY(&cx->arena, lr_value, (size_t)count + 1), 0);
        if (!made.items)
            return LR_NOMEM;
        for (uint32_t i = 0; i < count; i++) {
            int64_t position = -1;
            if (type == LR_SET)
                LR_TRY(lr_position_in(cx, made, items[i], &position));
            if (position < 0)
                made.items[made.length++] = items[i];
        }
    }
    *out = made;
    return LR_OK;
}

/* The items of a sequence, or the keys and values of a map. */
static lr_value *parts_of(lr_value collection, size_t *count)
{
    const bool is_map = collection.type == LR_MAP;
    *count = is_map ? 2 * (size_t)collection.map->count : collection.length;
    return is_map ? collection.map->entries : collection.items;
}

static lr_status detach(lr_context *cx, lr_value *value, uint64_t depth)
{
    if (!lr_is(*value, COLLECTIONS))
        return LR_OK;
    LR_TRY(lr_value_descend(cx, *value, depth));
    size_t count = 0;
    lr_value *parts = parts_of(*value, &count);
    if (value->type == LR_MAP) {
        LR_TRY(new_map(cx, value));
        for (size_t i = 0; i < count; i += 2)
            LR_TRY(append_entry(cx, value->map, parts[i], parts[i + 1]));
    } else {
        const uint8_t type = value->type;
        LR_TRY(lr_collection_make(cx, LR_LIST, parts, value->length, value));
        value->type = type;
    }
    parts = parts_of(*value, &count);
    for (size_t i = 0; i < count; i++)
        LR_TRY(detach(cx, &parts[i], depth + 1));
    return LR_OK;
}

lr_status lr_collection_detach(lr_context *cx, lr_value *value)
{
    return detach(cx, value, 0);
}

static lr_status check_nesting(lr_context *cx, lr_value value, uint64_t depth)
{
    if (!lr_is(value, COLLECTIONS))
        return LR_OK;
    LR_TRY(lr_value_descend(cx, value, depth));
    size_t count = 0;
    const lr_value *parts = parts_of(value, &count);
    for (size_t i = 0; i < count; i++)
        LR_TRY(check_nesting(cx, parts[i], depth + 1));
    return LR_OK;
}

lr_status lr_check_storable(lr_context *cx, lr_value value)
{
    LR_TRY(check_is_data(cx, value));
    return check_nesting(cx, value, 0);
}

lr_status lr_map_get(lr_context *cx, lr_value map, lr_value key, lr_value fallback, lr_value *out)
{
    int64_t position = -1;
    LR_TRY(lr_position_in(cx, map, key, &position));
    *out = position < 0 ? fallback : map.map->entries[2 * position + 1];
    return lr_value_resolve(cx, out);
}

static lr_status check_position(lr_context *cx, lr_value sequence, lr_value position, int64_t *out)
{
    lr_value length = lr_long(sequence.type == LR_JSON ? sequence.json->length : sequence.length);
    LR_TRY(lr_unwrap_numbers(cx, &position, &length));
    if (!lr_is(position, LR_NUMBERS))
        return lr_reject(cx, "%s is not a position", lr_value_describe(cx, position));
    LR_TRY(lr_to_long(cx, position, out));
    if (*out < 0 || *out >= length.integer)
        return lr_reject(cx, "there is no position %" PRId64 " among %" PRId64 " items", *out,
                         length.integer);
    return LR_OK;
}

lr_status lr_element_at(lr_context *cx, lr_value sequence, lr_value position, lr_value *out)
{
    int64_t at = 0;
    LR_TRY(check_position(cx, sequence, position, &at));
    (void)lr_collection_item(sequence, (uint64_t)at, out);
    return lr_value_resolve(cx, out);
}

lr_status lr_collection_put(lr_context *cx, lr_value target, lr_value key, lr_value value)
{
    LR_TRY(check_is_data(cx, key));
    LR_TRY(check_is_data(cx, value));
    if (target.type == LR_MAP && target.flags == IS_WRITABLE) {
        LR_TRY(put_entry(cx, target, key, value));
    } else if (lr_is(target, LR_A(ARRAY) | LR_A(LIST))) {
        int64_t at = 0;
        LR_TRY(check_position(cx, target, key, &at));
        target.items[at] = value;
    } else {
        return lr_reject(cx, "%s cannot be changed", lr_value_describe(cx, target));
    }
    /* If the target now holds itself, this walk goes on until the limit on depth rejects it. */
    LR_TRY(check_nesting(cx, key, 0));
    return check_nesting(cx, value, 0);
}

bool lr_collection_item(lr_value collection, uint64_t position, lr_value *out)
{
    if (collection.type == LR_MAP && position < collection.map->count)
        *out = collection.map->entries[2 * position + 1];
    else if (lr_is(collection, LR_SEQUENCES) && position < collection.length)
        *out = collection.items[position];
    else if (lr_is_json(collection, LR_JSON_ARRAY) && position < collection.json->length)
        *out = lr_json_value(&collection.json->items[position]);
    else
        return false;
    return true;
}
