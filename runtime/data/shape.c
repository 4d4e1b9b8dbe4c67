#include "runtime/data/shape_delta.h"

enum {
    DEFAULT_BUDGET_BYTES = 6 << 20,
    LARGEST_BUDGET_BYTES = 256 << 20,
    /* A table that fills within this many records is too small for the recipe itself. */
    MIN_RECORDS_AN_EPOCH = 4,
};

/* The second half of a key in the index. The last three are added to an aligned number. */
enum { TOPIC_NAME = 1, TOPIC_SHAPE = 2, TOPIC_DELTA = 4 };
enum { ABOUT_LONGER_SHAPE = 1, ABOUT_SLOT = 3, ABOUT_SHORTER_SHAPE = 5 };

void lr_shapes_init(lr_shapes *shapes)
{
    /* The address varies from run to run, so input cannot be prepared to collide. */
    *shapes = (lr_shapes){ .budget = DEFAULT_BUDGET_BYTES,
                           .epoch = 1,
                           .cache_epoch = 1,
                           .last_id = 1,
                           .seed = lr_hash_mix((uintptr_t)shapes, 0),
                           .empty = { .id = 1 } };
}

void lr_shapes_release(lr_shapes *shapes)
{
    lr_arena_release(&shapes->arena);
    lr_name_list_release(&shapes->list);
    lr_hash_map_release(&shapes->index);
    lr_hash_map_release(&shapes->cache);
}

void lr_shapes_expire(lr_shapes *shapes)
{
    lr_hash_map_release(&shapes->cache);
    shapes->cache_epoch++;
}

void lr_shapes_start_epoch(lr_shapes *shapes)
{
    const size_t size = lr_shapes_size(shapes);
    const bool is_too_small = shapes->records <= MIN_RECORDS_AN_EPOCH &&
                              size > DEFAULT_BUDGET_BYTES && size < LARGEST_BUDGET_BYTES / 2;
    lr_hash_map_release(&shapes->index);
    lr_shapes_expire(shapes);
    lr_arena_reset(&shapes->arena);
    shapes->budget = is_too_small ? 2 * size : DEFAULT_BUDGET_BYTES;
    shapes->listed = NULL;
    shapes->records = 0;
    shapes->epoch++;
    shapes->empty = (lr_shape){ .id = ++shapes->last_id };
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
    *name = (lr_name){ { copy, text.length }, hash, lr_folded_hash(text, shapes->seed) };
    return lr_hash_map_add(&shapes->index, (lr_hash_key){ hash, TOPIC_NAME }, name) == LR_OK ? name
                                                                                             : NULL;
}

static inline uint64_t hash_with(uint64_t hash, const lr_name *name)
{
    return (hash << 7 | hash >> 57) + (uintptr_t)name;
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

static const lr_shape *extended_delta(lr_shapes *shapes, const lr_shape *base,
                                      const lr_name *const *names, uint32_t count, uint64_t hash)
{
    const lr_hash_key key = { hash, TOPIC_DELTA };
    size_t probes = 0;
    const lr_shape *known = NULL;
    while ((known = lr_hash_map_next(&shapes->index, key, &probes)))
        if (known->delta->base == base && known->width == base->width + count &&
            lr_names_are_same(known->delta->edit.appended, names, count))
            return known;
    known = lr_shape_edited(shapes, base,
                            (lr_shape_edit){ .appended = names, .appended_count = count });
    if (known)
        (void)lr_hash_map_add(&shapes->index, key, (void *)known);
    return known;
}

static const lr_shape *find_extended(lr_shapes *shapes, const lr_shape *base,
                                     const lr_name *const *names, uint32_t count)
{
    uint64_t hash = base->hash;
    for (uint32_t i = 0; i < count; i++)
        hash = hash_with(hash, names[i]);
    if (LR_UNLIKELY(base->delta))
        return extended_delta(shapes, base, names, count, hash);
    size_t probes = 0;
    const lr_shape *known = NULL;
    while ((known = lr_hash_map_next(&shapes->index, (lr_hash_key){ hash, TOPIC_SHAPE }, &probes)))
        if (known->width == base->width + count &&
            (known->names == base->names ||
             lr_names_are_same(known->names, base->names, base->width)) &&
            lr_names_are_same(known->names + base->width, names, count))
            return known;
    return new_shape(shapes, base, names, count, hash);
}

static const lr_shape *note_longer(const lr_shape *base, const lr_shape *longer)
{
    lr_shape *guesses = (lr_shape *)base;
    if (!base->delta) {
        guesses->earlier_longer = base->last_longer;
        guesses->last_longer = longer;
    }
    return longer;
}

const lr_shape *lr_shape_extended_unguessed(lr_shapes *shapes, const lr_shape *base,
                                            const lr_name *const *names, uint32_t count)
{
    if (count == 0)
        return base;
    return note_longer(base, lr_shape_extends(base->earlier_longer, base, names, count)
                                 ? base->earlier_longer
                                 : find_extended(shapes, base, names, count));
}

const lr_shape *lr_shape_with(lr_shapes *shapes, const lr_shape *base, const lr_name *name)
{
    const uintptr_t topic = (uintptr_t)name + ABOUT_LONGER_SHAPE;
    const lr_shape *longer = lr_hash_map_get(&shapes->index, (lr_hash_key){ base->id, topic });
    if (!longer && (longer = lr_shape_extended(shapes, base, &name, 1)))
        (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ base->id, topic }, (void *)longer);
    return note_longer(base, longer);
}

static const lr_shape *find_shorter(lr_shapes *shapes, const lr_shape *base, uint32_t slot)
{
    if (base->width == 1)
        return &shapes->empty;
    const uintptr_t topic = (uintptr_t)slot * LR_ARENA_ALIGNMENT + ABOUT_SHORTER_SHAPE;
    const lr_shape *shorter = lr_hash_map_get(&shapes->index, (lr_hash_key){ base->id, topic });
    if (shorter)
        return shorter;
    if (base->delta)
        shorter = lr_shape_edited(shapes, base,
                                  (lr_shape_edit){ &(uint32_t){ slot }, .removed_count = 1 });
    else if ((shorter = lr_shape_extended(shapes, &shapes->empty, base->names, slot)))
        shorter =
            lr_shape_extended(shapes, shorter, base->names + slot + 1, base->width - slot - 1);
    if (shorter)
        (void)lr_hash_map_add(&shapes->index, (lr_hash_key){ base->id, topic }, (void *)shorter);
    return shorter;
}

const lr_shape *lr_shape_without_unguessed(lr_shapes *shapes, const lr_shape *base, uint32_t slot)
{
    lr_shape *guesses = (lr_shape *)base;
    guesses->last_shorter = find_shorter(shapes, base, slot);
    guesses->last_removed_slot = slot;
    return base->last_shorter;
}

int32_t lr_shape_search(lr_shapes *shapes, const lr_shape *shape, const lr_name *name)
{
    lr_name_list *list =
        shape->delta || shape->width > LR_WIDE ? lr_shape_list(shapes, shape) : NULL;
    return list ? lr_name_list_find(list, name) : lr_names_find(shape->names, shape->width, name);
}

int32_t lr_shape_find(lr_shapes *shapes, const lr_shape *shape, const lr_name *name)
{
    if (shape->width == 0)
        return LR_MISSING;
    const lr_hash_key key = { shape->id, (uintptr_t)name + ABOUT_SLOT };
    int32_t *known = lr_hash_map_get(&shapes->index, key);
    if (known)
        return *known;
    const int32_t slot = lr_shape_search(shapes, shape, name);
    if ((known = lr_arena_alloc(&shapes->arena, sizeof *known))) {
        *known = slot;
        (void)lr_hash_map_add(&shapes->index, key, known);
    }
    return slot;
}
