/* Sorts more entries than memory holds, on DuckDB. All are added before the first is read. */
#pragma once

#include "runtime/engine/operator.h"

typedef struct lr_sorter lr_sorter;

/* It spills past the environment's `memory`, and keeps no pointer to the environment itself. */
lr_status lr_sorter_new(const lr_operator_environment *environment, lr_sorter **out,
                        lr_fault *fault);
void lr_sorter_free(lr_sorter *sorter);

lr_status lr_sorter_add(lr_sorter *sorter, lr_text key, lr_text payload, lr_fault *fault);

/* Gives the entries by lr_key_compare, those with one key as they were added, and then LR_END. The
 * texts last until the next call. */
lr_status lr_sorter_next(lr_sorter *sorter, lr_text *key, lr_text *payload, lr_fault *fault);
