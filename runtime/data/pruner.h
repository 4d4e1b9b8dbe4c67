/* A pruner lets a reader or a parser leave out the columns that the rest of a program would remove
 * without using them. Such columns are dead. The machine makes a pruner for each such place, and
 * says what becomes of a name from there on (runtime/vm/liveness.h).
 *
 * A name's fate does not always settle the matter, because columns can be rivals. `drop :a` removes
 * only the first column that has the name in any case, and a JSON object takes the place of a
 * column of the same name. Leaving one rival out would change what happens to the other. So this
 * finds rivals, and keeps them all.
 *
 * What a pruner has worked out is in the cache of the shape table. */
#pragma once

#include "runtime/data/row.h"

typedef struct lr_fate {
    bool is_dead;
    const void *removal; /* stands for the mention that drops it; NULL if none does */
} lr_fate;

/* The columns that were to be appended to a row, without the dead ones. */
typedef struct lr_projection {
    const lr_shape *shape; /* of the whole row */
    uint32_t count;
    uint32_t sources[]; /* which of the appended columns each is */
} lr_projection;

/* Only `trace` needs setting, and the rest starts as zero. */
typedef struct lr_pruner {
    lr_status (*trace)(struct lr_pruner *pruner, const lr_name *name, lr_fate *out);
    uint64_t cache_epoch; /* that the rest belongs to */
    struct lr_pruner_topics *topics;
    uint64_t admitted_shape;  /* an id */
    uint64_t projected_shape; /* an id */
    uint32_t appended_count;
    const lr_projection *projection;
} lr_pruner;

/* For when `trace` has new answers. */
static inline void lr_pruner_forget(lr_pruner *pruner)
{
    pruner->cache_epoch = 0;
}

/* ---- For a parser that knows all of a row's names before it reads the values ---- */

lr_status lr_pruner_project_uncached(lr_context *cx, lr_pruner *pruner, const lr_shape *whole,
                                     uint32_t appended_count);

/* `whole` is the shape that the row would have with all of the new columns, which come last. Gives
 * NULL if none of them is dead. The pruner may be NULL. */
static inline lr_status lr_pruner_project(lr_context *cx, lr_pruner *pruner, const lr_shape *whole,
                                          uint32_t appended_count, const lr_projection **out)
{
    *out = NULL;
    if (!pruner)
        return LR_OK;
    if (LR_UNLIKELY(pruner->cache_epoch != cx->shapes.cache_epoch ||
                    pruner->projected_shape != whole->id ||
                    pruner->appended_count != appended_count))
        LR_TRY(lr_pruner_project_uncached(cx, pruner, whole, appended_count));
    *out = pruner->projection;
    return LR_OK;
}

/* ---- For a parser that meets the names one by one, and remembers a flag for each ---- */

lr_status lr_pruner_admit_row_uncached(lr_context *cx, lr_pruner *pruner, const lr_shape *shape);

/* Tells the pruner of the columns that the row already has. Its shape must be flat. The flags that
 * were remembered under another `pruner->topics` are then out of date. */
static inline lr_status lr_pruner_admit_row(lr_context *cx, lr_pruner *pruner,
                                            const lr_shape *shape)
{
    return LR_LIKELY(pruner->cache_epoch == cx->shapes.cache_epoch &&
                     pruner->admitted_shape == shape->id)
               ? LR_OK
               : lr_pruner_admit_row_uncached(cx, pruner, shape);
}

/* Sets the flag of a column that is met for the first time. The flag must be in the shape table's
 * arena, since it is cleared if a rival is met later. That call gives LR_AGAIN, because the
 * current row may already have lost the column, and must be made afresh. */
lr_status lr_pruner_admit_column(lr_context *cx, lr_pruner *pruner, const lr_name *name,
                                 bool *is_dead);
