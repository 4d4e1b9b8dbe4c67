/* Column names, and lists of them, interned so that work on a row's layout is done once for all
 * like rows. The table belongs to one thread. It is emptied between records once it grows large, so
 * a cache remembers a shape by its id, which is never used twice, and a name with its epoch. */
#ifndef LR_DATA_SHAPE_H
#define LR_DATA_SHAPE_H

#include "runtime/base/arena.h"

typedef struct lr_name {
    lr_text text;         /* with a NUL after it */
    uint64_t hash;        /* of the exact text */
    uint64_t folded_hash; /* the same for names that differ only in case */
} lr_name;

typedef struct lr_shape {
    uint64_t id; /* never 0 */
    const lr_name **names;
    uint32_t width;
    uint32_t spare; /* room after `names` that one longer shape may take over */
    uint64_t hash;
} lr_shape;

typedef struct lr_memo_entry {
    uint64_t subject;
    uintptr_t topic;
    void *fact;
} lr_memo_entry;

typedef struct lr_shapes {
    lr_arena arena; /* names, shapes and facts */
    lr_memo_entry *entries;
    size_t count;
    size_t capacity;
    size_t budget;
    uint64_t records; /* since the table was last emptied */
    uint64_t epoch;   /* changes when it is emptied; never 0 */
    uint64_t last_id;
    uint64_t seed;
    lr_shape empty;
} lr_shapes;

void lr_shapes_init(lr_shapes *shapes);
void lr_shapes_release(lr_shapes *shapes);

/* Called between records: empties the table if it has outgrown its budget. */
void lr_shapes_trim(lr_shapes *shapes);

/* Forgets every fact, because a topic is about to be freed. Names last until the next record. */
void lr_shapes_expire(lr_shapes *shapes);

/* These give NULL when memory runs out. */
const lr_name *lr_name_of(lr_shapes *shapes, lr_text text);
const lr_shape *lr_shape_with(lr_shapes *shapes, const lr_shape *base, const lr_name *name);
const lr_shape *lr_shape_extended(lr_shapes *shapes, const lr_shape *base,
                                  const lr_name *const *names, uint32_t count);
const lr_shape *lr_shape_without(lr_shapes *shapes, const lr_shape *base, uint32_t slot);

enum { LR_MISSING = -1 };

/* The first of the names that matches ignoring case, or LR_MISSING. */
int32_t lr_names_find(const lr_name *const *names, uint32_t count, const lr_name *name);

/* The same for a shape, at a cost that does not depend on its width after the first time. */
int32_t lr_shape_find(lr_shapes *shapes, const lr_shape *shape, const lr_name *name);

/* Compares character by character, with Unicode's one-to-one case mappings. */
bool lr_text_equal_ignoring_case(lr_text a, lr_text b);

/* Facts that a caller worked out about a subject (a shape's id, a name's address), under a topic
 * (the address of something the caller owns). They last as long as the epoch, so they belong in
 * shapes->arena. Remembering may fail silently, which only costs working the fact out again. */
void *lr_shapes_cached(const lr_shapes *shapes, uint64_t subject, const void *topic);
void lr_shapes_cache(lr_shapes *shapes, uint64_t subject, const void *topic, void *fact);

#endif
