/* The operators of a plan, for one run, and which of their inputs have ended. One thread at a time
 * calls these functions. */
#pragma once

#include "runtime/engine/plan.h"

typedef struct lr_operator_set {
    const lr_plan *plan;
    lr_operator *by_node;    /* empty for a node of another kind */
    bool *has_ended;         /* for each node: it will give no more rows */
    bool **knows_end;        /* for each input of each operator's node: it has been told so */
    uint32_t first_to_flush; /* the node after one that gave LR_AGAIN, or else 0 */
    lr_arena arena;
} lr_operator_set;

/* The environment's `limits` may be NULL, and its `memory` is worked out from them. The set needs
 * releasing even after a failure; a zeroed one may be released too. */
lr_status lr_operator_set_open(lr_operator_set *set, const lr_plan *plan,
                               lr_operator_environment environment, lr_fault *fault);
void lr_operator_set_release(lr_operator_set *set);

/* Says that one of the plan's sources, by its place among them, has no more records. */
void lr_operator_set_end_source(lr_operator_set *set, uint32_t source);

/* Fills the empty batch with rows of the first operator that has some to give, and adds to the
 * counts. A later operator is asked only when all earlier ones are empty, since their rows may lead
 * to it. So each batch must have been run before the next is asked for. */
lr_status lr_operator_set_flush(lr_operator_set *set, lr_batch *out, lr_operator_counts *counts,
                                lr_fault *fault);
