/* The operators that stand in for a node's own when its rows come from a queue. */
#pragma once

#include "runtime/engine/plan.h"
#include "runtime/engine/windows/checkpoint.h"

typedef struct lr_windowed_options {
    lr_window window;
    lr_checkpoint *checkpoint;
    const char *folder;  /* in the checkpoint */
    lr_operator earlier; /* optional: the windowed operator whose results the node takes */
} lr_windowed_options;

/* Keeps the node's rows in the checkpoint, and runs the node's own operator on them as their
 * windows close. Its `flush` gives LR_AGAIN after the last row of a closing. */
lr_status lr_windowed_open(const lr_node *node, const lr_windowed_options *options,
                           const lr_operator_environment *environment, lr_operator *out,
                           lr_fault *fault);

/* For a node whose rows all come from one windowed operator, a window at a time. It runs the node's
 * own operator afresh on each. */
lr_operator_opener lr_per_window_open;

/* Tells an operator that all the node's inputs have ended. */
lr_status lr_end_all_inputs(lr_operator taker, const lr_node *node, lr_fault *fault);
