/* How a plan's operators run when a source is a queue. A queue has no end, so an operator that
 * would wait for one must have windows, or the run is refused. */
#pragma once

#include "runtime/engine/plan.h"
#include "runtime/engine/windows/checkpoint.h"

typedef struct lr_windowing lr_windowing;

/* Gives LR_USAGE if the plan cannot run. `is_queue` has an entry for each of its sources. */
lr_status lr_windowing_check(const lr_plan *plan, const bool *is_queue, bool has_checkpoint,
                             lr_fault *fault);

/* Checks the same, and opens the checkpoint if the plan needs it. Its path may be NULL. `*out` is
 * left NULL for a run that has no queue or no operator. */
lr_status lr_windowing_open(const lr_plan *plan, const bool *is_queue, const char *checkpoint,
                            lr_windowing **out, lr_fault *fault);

/* The operators must be freed first. `has_handed_back` is as for lr_checkpoint_close. */
void lr_windowing_close(lr_windowing *windowing, bool has_handed_back);

/* NULL if the run has no windows, or `windowing` is NULL. */
lr_checkpoint *lr_windowing_checkpoint(const lr_windowing *windowing);

/* Takes the place of the node's `open`. */
lr_status lr_windowing_open_operator(lr_windowing *windowing, const lr_node *node,
                                     lr_operator_environment environment, lr_operator *out,
                                     lr_fault *fault);
