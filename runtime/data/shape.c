#include "runtime/data/shape.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    DEFAULT_BUDGET_BYTES = 6 << 20,
    LARGEST_BUDGET_BYTES = 256 << 20,
    /* A table that fills within this many records is too small for the recipe itself. */
    MIN_RECORDS_AN_EPOCH = 4,
};

/* The second half of a key in the index. The last three are added to an aligned number. */
enum { TOPIC_NAME = 1, TOPIC_SHAPE = 2 };
enum { ABOUT_LONGER_SHAPE = 1, ABOUT_SLOT = 3, ABOUT_SHORTER_SHAPE = 5 };

void lr_shapes_init(lr_shapes *shapes)
{
    /* The address varies from run to run, so input cannot be prepared to collide. */
    *shapes = (lr_shapes){ .budget = DEFAULT_BUDGET_BYTES,
                           .epoch = 1,
                           .last_id = 1,
                           .seed = lr_hash_mix((uintptr_t)shapes, 0),
                           .empty = { .id = 1 } };
}

void lr_shapes_release(lr_shapes *shapes)
{
    lr_arena_release(&shapes->arena);
    lr_hash_map_release(&shapes->index);
    lr_hash_map_release(&shapes->cache);
}

void lr_shapes_expire(lr_shapes *shapes)
{
    lr_hash_map_release(&shapes->cache);
}

void lr_shapes_trim(lr_shapes *shapes)
{
    shapes->records++;
    const size_t size = shapes->arena.held +
                        (shapes->index.capacity + shapes->cache.capacity) * sizeof(lr_hash_entry);
    if (LR_LIKELY(size < shapes->budget))
        return;
    const bool is_too_small = shapes->records <= MIN_RECORDS_AN_EPOCH &&
                              size > DEFAULT_BUDGET_BYTES && size < LARGEST_BUDGET_BYTES / 2;
    lr_hash_map_release(&shapes->index);
    lr_hash_map_release(&shapes->cache);
    lr_arena_reset(&shapes->arena);
    shapes->budget = is_too_small ? 2 * size : DEFAULT_BUDGET_BYTES;
    shapes->records = 0;
    shapes->epoch++;
    shapes->empty.id = ++shapes->last_id;
}

static uint32_t next_folded(lr_text text, size_t *at)
{
    const uint8_t first = (uint8_t)text.data[*at];
    if (first < 0x80) {
        ++*at;
        return first >= 'A' && first <= 'Z' ? first | 0x20U : first;
    }
    UChar32 code_point = 0;
    U8_NEXT_OR_FFFD(text.data, *at, text.length, code_point);
    return (uint32_t)u_tolower(u_toupper(code_point));
}

bool lr_text_equal_ignoring_case(lr_text a, lr_text b)
{
    size_t in_a = 0;
    size_t in_b = 0;
    while (in_a < a.length && in_b < b.length)
        if (next_folded(a, &in_a) != next_folded(b, &in_b))
            return false;
    return in_a == a.length && in_b == b.length;
}

const lr_name *lr_name_of(lr_shapes *shapes, lr_text text)
{
    const uint64_t hash = lr_hash_text(text, shapes->seed);
    size_t probes = 0;
    lr_name *name = NULL;
    while ((name = lr_hash_map_next(&shapes->index, (lr_hash_key){ hash, TOPIC_NAME }, &probes)))
        if (lr_text_equal(name->text, text))
            return name;

    name = lr_arena_alloc(&shapes->arena, sizeof *name);
    const char *copy = lr_arena_copy(&shapes->arena, text);
    if (!name || !copy)
        return NULL;
    *name = (lr_name){ { copy, text.length }, hash, shapes->seed };
    for (size_t at = 0; at < text.length;)
        name->folded_hash = lr_hash_mix(name->folded_hash, next_folded(text, &at));
    return lr_hash_map_add(&shapes->index, (lr_hash_key){ hash, TOPIC_NAME }, name) == LR_OK ? name
                                                                                             : NULL;
}

static inline uint64_t hash_with(uint64_t hash, const lr_name *name)
{
    return (hash << 7 | hash >> 57) + (uintptr_t)name;
}

static bool same_names(const lr_name *const *a, const lr_name *const *b, uint32_t count)
{
    return count == 0 || memcmp(a, b, count * sizeof(const lr_name *)) == 0;
}

/* Appending shares the base's array when it can, so a row built a column at a time is linear. */
static lr_shape *new_shape(lr_shapes *shapes, const lr_shape *base, const lr_name *const *names,
                           uint32_t count, uint64_t hash)
{
    lr_shape *shape = lr_arena_alloc(&shapes->arena, sizeof *shape);
    if (!shape)
        return NULL;
    *shape = (lr_shape){ ++shapes->last_id, base->names, base->width + count, 0, hash };
    if (count <= base->spare) {
        shape->spare = base->spare - count;
        ((lr_shape *)base)->spare = 0;
    } else {
        shape->spare = count == 1 ? shape->width / 2 : 0;
        shape->names = lr_arena_alloc(&shapes->arena, ((size_t)shape->width + shape->spare) *
                                                          sizeof(const lr_name *));
        if (!shape->names)
            return NULL;
        if (base->width > 0)
            memcpy(shape->names, base->names, base->width * sizeof(const lr_name *));
    }
    memcpy(shape->names + base->width, names, count * sizeof(const lr_name *));
    (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ hash, TOPIC_SHAPE }, shape);
    return shape;
}

const lr_shape *lr_shape_extended(lr_shapes *shapes, const lr_shape *base,
                                  const lr_name *const *names, uint32_t count)
{
    if (count == 0)
        return base;
    uint64_t hash = base->hash;
    for (uint32_t i = 0; i < count; i++)
        hash = hash_with(hash, names[i]);
    size_t probes = 0;
    const lr_shape *known = NULL;
    while ((known = lr_hash_map_next(&shapes->index, (lr_hash_key){ hash, TOPIC_SHAPE }, &probes)))
        if (known->width == base->width + count &&
            (known->names == base->names || same_names(known->names, base->names, base->width)) &&
            same_names(known->names + base->width, names, count))
            return known;
    return new_shape(shapes, base, names, count, hash);
}

const lr_shape *lr_shape_with(lr_shapes *shapes, const lr_shape *base, const lr_name *name)
{
    const uintptr_t topic = (uintptr_t)name + ABOUT_LONGER_SHAPE;
    const lr_shape *longer = lr_hash_map_get(&shapes->index, (lr_hash_key){ base->id, topic });
    if (!longer && (longer = lr_shape_extended(shapes, base, &name, 1)))
        (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ base->id, topic }, (void *)longer);
    return longer;
}

const lr_shape *lr_shape_without(lr_shapes *shapes, const lr_shape *base, uint32_t slot)
{
    if (base->width == 1)
        return &shapes->empty;
    const uintptr_t topic = (uintptr_t)slot * LR_ARENA_ALIGNMENT + ABOUT_SHORTER_SHAPE;
    const lr_shape *shorter = lr_hash_map_get(&shapes->index, (lr_hash_key){ base->id, topic });
    if (shorter)
        return shorter;
    shorter = lr_shape_extended(shapes, &shapes->empty, base->names, slot);
    if (shorter)
        shorter =
            lr_shape_extended(shapes, shorter, base->names + slot + 1, base->width - slot - 1);
    if (shorter)
        (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ base->id, topic }, (void *)shorter);
    return shorter;
}

int32_t lr_names_find(const lr_name *const *names, uint32_t count, const lr_name *name)
{
    for (uint32_t slot = 0; slot < count; slot++)
        if (names[slot]->folded_hash == name->folded_hash &&
            (names[slot] == name || lr_text_equal_ignoring_case(names[slot]->text, name->text)))
            return (int32_t)slot;
    return LR_MISSING;
}

int32_t lr_shape_find(lr_shapes *shapes, const lr_shape *shape, const lr_name *name)
{
    if (shape->width == 0)
        return LR_MISSING;
    /* The value is the address of the name in the shape, or the shape itself if it has none. */
    const uintptr_t topic = (uintptr_t)name + ABOUT_SLOT;
    const void *known = lr_hash_map_get(&shapes->index, (lr_hash_key){ shape->id, topic });
    if (known)
        return known == shape ? LR_MISSING
                              : (int32_t)((const lr_name *const *)known - shape->names);
    const int32_t slot = lr_names_find(shape->names, shape->width, name);
    (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ shape->id, topic },
                          slot == LR_MISSING ? (void *)shape : (void *)&shape->names[slot]);
    return slot;
}
