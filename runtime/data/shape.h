/* A shape is a list of column names. Names and shapes are interned, so rows with the same columns
 * share one shape and hold only their values. Anything that depends only on the columns, such as
 * the slot of a name, is worked out once for each shape and cached.
 *
 * Each thread has its own table. Data with ever new keys would make it grow for ever, so it is
 * emptied between records once it is large, which starts a new epoch. A cache must therefore not
 * keep a bare pointer. It remembers a shape by its id, which is never used twice, and a name
 * together with its epoch. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/data/name_list.h"

typedef struct lr_shape {
    uint64_t id;           /* never 0 */
    const lr_name **names; /* NULL in a delta */
    uint32_t width;
    uint32_t spare; /* room after `names` that one longer shape may take over */
    uint64_t hash;
    struct lr_shape_delta *delta; /* NULL if the shape is flat; see shape_delta.h */

    /* What was last made of this shape, which is a good guess of what the next row will want. Each
     * may be NULL, and the longer ones are flat. */
    const struct lr_shape *last_longer;
    const struct lr_shape *earlier_longer;
    const struct lr_shape *last_shorter;
    uint32_t last_removed_slot;
    uint64_t known_first_slots; /* a bit for a slot whose name is known to be in no earlier one */
    const lr_text *json_keys;   /* its names as a JSON object spells them; NULL until needed */
} lr_shape;

typedef struct lr_shapes {
    lr_arena arena;    /* names, shapes and cached values */
    lr_hash_map index; /* of the names, the shapes and what is known about them */
    lr_hash_map cache; /* see lr_shapes_cached */
    size_t budget;
    uint64_t records;     /* since the table was last emptied */
    uint64_t epoch;       /* changes when it is emptied; never 0 */
    uint64_t cache_epoch; /* changes whenever the cache is emptied; never 0 */
    uint64_t last_id;
    uint64_t seed;
    lr_shape empty;
    lr_name_list list;      /* see lr_shape_list */
    const lr_shape *listed; /* the shape that the list holds; may be NULL */
} lr_shapes;

void lr_shapes_init(lr_shapes *shapes);
void lr_shapes_release(lr_shapes *shapes);

static inline size_t lr_shapes_size(const lr_shapes *shapes)
{
    return shapes->arena.held +
           (shapes->index.capacity + shapes->cache.capacity) * sizeof(lr_hash_entry);
}

void lr_shapes_start_epoch(lr_shapes *shapes);

/* Called between records: empties the table if it has outgrown its budget. */
static inline void lr_shapes_trim(lr_shapes *shapes)
{
    shapes->records++;
    if (LR_UNLIKELY(lr_shapes_size(shapes) >= shapes->budget))
        lr_shapes_start_epoch(shapes);
}

/* Empties the cache, because one of its owners is about to be freed and its address may be reused.
 */
void lr_shapes_expire(lr_shapes *shapes);

/* These give NULL when memory runs out. */
const lr_name *lr_name_of(lr_shapes *shapes, lr_text text);
const lr_shape *lr_shape_with(lr_shapes *shapes, const lr_shape *base, const lr_name *name);
const lr_shape *lr_shape_extended_unguessed(lr_shapes *shapes, const lr_shape *base,
                                            const lr_name *const *names, uint32_t count);
const lr_shape *lr_shape_without_unguessed(lr_shapes *shapes, const lr_shape *base, uint32_t slot);

static inline bool lr_names_are_same(const lr_name *const *a, const lr_name *const *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

/* Whether a guess, which may be NULL, is the base with those names added. */
static inline bool lr_shape_extends(const lr_shape *guess, const lr_shape *base,
                                    const lr_name *const *names, uint32_t count)
{
    return guess && guess->width == base->width + count &&
           lr_names_are_same(guess->names + base->width, names, count);
}

static inline const lr_shape *lr_shape_extended(lr_shapes *shapes, const lr_shape *base,
                                                const lr_name *const *names, uint32_t count)
{
    return lr_shape_extends(base->last_longer, base, names, count)
               ? base->last_longer
               : lr_shape_extended_unguessed(shapes, base, names, count);
}

static inline const lr_shape *lr_shape_without(lr_shapes *shapes, const lr_shape *base,
                                               uint32_t slot)
{
    return LR_LIKELY(base->last_shorter && base->last_removed_slot == slot)
               ? base->last_shorter
               : lr_shape_without_unguessed(shapes, base, slot);
}

/* The slot of the first name that matches ignoring case, or LR_MISSING. The first remembers the
 * answer, and so needs a name of the table. */
int32_t lr_shape_find(lr_shapes *shapes, const lr_shape *shape, const lr_name *name);
int32_t lr_shape_search(lr_shapes *shapes, const lr_shape *shape, const lr_name *name);

/* Whether finding that name, which is the one in the slot, gives the slot and no earlier one. */
static inline bool lr_shape_is_first(lr_shapes *shapes, const lr_shape *shape, uint32_t slot,
                                     const lr_name *name)
{
    const uint64_t bit = slot < 64 ? UINT64_C(1) << slot : 0;
    if (shape->known_first_slots & bit)
        return true;
    const bool is_first = lr_shape_find(shapes, shape, name) == (int32_t)slot;
    ((lr_shape *)shape)->known_first_slots |= is_first ? bit : 0;
    return is_first;
}

/* A cache for work that depends only on a shape or a name. `subject` is the shape's id or the
 * name's address. `owner` is the address of what the work was done for, and decides the type of
 * the value, so each owner is used in one file only. Values last as long as the epoch, and so
 * belong in shapes->arena. Caching may fail silently, which only costs doing the work again. */
static inline void *lr_shapes_cached(const lr_shapes *shapes, uint64_t subject, const void *owner)
{
    return lr_hash_map_get(&shapes->cache, (lr_hash_key){ subject, (uintptr_t)owner });
}

static inline void lr_shapes_cache(lr_shapes *shapes, uint64_t subject, const void *owner,
                                   void *value)
{
    (void)lr_hash_map_add(&shapes->cache, (lr_hash_key){ subject, (uintptr_t)owner }, value);
}
