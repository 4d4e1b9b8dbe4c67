/* The rows that an operator gives out when it is flushed, as batches of packed rows. */
#pragma once

#include "runtime/formats/batch.h"

typedef struct lr_results {
    const char *name; /* the `source` of their error records; the rest starts as zero */
    lr_origin *origin;
    uint64_t count;
} lr_results;

/* Appends a copy of a packed row. With a `failure`, the row is rejected for that reason. */
lr_status lr_results_add(lr_results *results, lr_batch *batch, lr_text packed,
                         const lr_fault *failure);

static inline bool lr_has_enough_results(const lr_batch *batch)
{
    return batch->count >= LR_BATCH_RECORDS ||
           (batch->count > 0 && lr_arena_used(&batch->arena) >= LR_BATCH_BYTES);
}

void lr_results_release(lr_results *results);
