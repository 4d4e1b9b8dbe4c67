/* Finds the column for each key of a JSON object without hashing it.
 *
 * Every key that has been met is kept, with the column that it becomes and the two keys that last
 * followed it. Records of one kind repeat their keys in the same order, so the next key is nearly
 * always the latest of those two, and one comparison confirms it. A failed guess tries a small
 * table of recent keys, and only then decodes the key and looks it up by name. */
#pragma once

#include "runtime/data/pruner.h"

enum { LR_KEY_HEAD_BYTES = 32 };

typedef struct lr_key_guess {
    struct lr_json_key *latest; /* never NULL */
    struct lr_json_key *earlier;
} lr_key_guess;

/* Lives in the shape table, and so for one epoch. */
typedef struct lr_json_key {
    lr_key_guess next;
    const lr_name *column;        /* NULL for the root of an object whose keys get no prefix */
    uint64_t last_seen;           /* the stamp of the last object that had it, to notice a repeat */
    uint32_t length;              /* the length of its spelling, quotes included */
    bool is_dead;                 /* its column is left out of the row */
    char head[LR_KEY_HEAD_BYTES]; /* the start of its spelling and a colon, then zeros */
    const char *spelling;
    lr_key_guess first; /* the guess for the first key of an object that is its value */
    const struct lr_json_key *parent;
    struct lr_json_key **recent; /* keys under the same root by a quick hash, for failed guesses */
    lr_pruner *pruner;           /* that of the root; may be NULL */
} lr_json_key;

/* What a place that spreads objects keeps from one to the next. All but `pruner` starts as zero. */
typedef struct lr_json_spreader {
    lr_pruner *pruner;                     /* may be NULL */
    lr_json_key *root;                     /* stands for a whole object */
    const struct lr_pruner_topics *topics; /* under which its keys were judged, if they were */
    uint64_t cache_epoch;
} lr_json_spreader;

lr_status lr_json_find_root_uncached(lr_context *cx, lr_json_spreader *spreader, lr_column *prefix,
                                     lr_pruner *pruner);

/* Sets the root for an object whose columns get that prefix, or none if it is NULL, and go in a row
 * of that shape. */
static inline lr_status lr_json_find_root(lr_context *cx, lr_json_spreader *spreader,
                                          lr_column *prefix, const lr_shape *shape)
{
    lr_pruner *pruner = shape->delta ? NULL : spreader->pruner;
    if (pruner)
        LR_TRY(lr_pruner_admit_row(cx, pruner, shape));
    return LR_LIKELY(spreader->cache_epoch == cx->shapes.cache_epoch &&
                     spreader->topics == (pruner ? pruner->topics : NULL))
               ? LR_OK
               : lr_json_find_root_uncached(cx, spreader, prefix, pruner);
}

lr_status lr_json_key_unguessed(lr_context *cx, const lr_json_key *parent, lr_key_guess *guess,
                                lr_text spelling);

static inline bool lr_json_key_is(const lr_json_key *key, lr_text spelling)
{
    return key->length == spelling.length &&
           memcmp(key->spelling, spelling.data, spelling.length) == 0;
}

/* Makes the member of `parent` with that spelling the latest guess. Gives LR_AGAIN if the pruner
 * does. */
static inline lr_status lr_json_find_key(lr_context *cx, const lr_json_key *parent,
                                         lr_key_guess *guess, lr_text spelling)
{
    if (lr_json_key_is(guess->latest, spelling))
        return LR_OK;
    if (!lr_json_key_is(guess->earlier, spelling))
        return lr_json_key_unguessed(cx, parent, guess, spelling);
    *guess = (lr_key_guess){ guess->earlier, guess->latest };
    return LR_OK;
}

/* The members of an object on their way into a row. */
typedef struct lr_row_members {
    uint32_t at;         /* the mark before the next member */
    uint32_t closer;     /* the mark that ends the object */
    lr_key_guess *guess; /* for the next member */
    bool opens_objects;  /* a member that is an object gives its own members instead */
    uint64_t stamp;      /* for `last_seen` */
    lr_value *cells;
    const lr_name **names;
    uint32_t *objects; /* which of the cells hold objects */
    uint32_t count;
    uint32_t object_count;
} lr_row_members;

static LR_ALWAYS_INLINE void lr_row_members_add(lr_row_members *members, const lr_json_key *key,
                                                lr_value value, bool is_object)
{
    members->objects[members->object_count] = members->count;
    members->object_count += is_object;
    members->names[members->count] = key->column;
    lr_move(&members->cells[members->count++], &value);
}
