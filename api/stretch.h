/* A stretch is the part of a plan that the rows of one source or operator go through until they
 * reach sinks and other operators. It treats each record by itself, so any number of processes can
 * share its input. Stretches are numbered so that each comes after those that feed it. */
#pragma once

#include "api/exchange.h"
#include "runtime/engine/operators/results.h"

/* A sink, or one input of an operator. */
typedef struct lr_stretch_output {
    const lr_node *node; /* of the whole plan */
    uint32_t input;
} lr_stretch_output;

typedef struct lr_stretch {
    const lr_node *start;
    lr_plan *plan;                        /* with one source; it borrows from the whole plan */
    LR_VECTOR(lr_stretch_output) outputs; /* for each of its sinks */

    /* For a stretch that starts at an operator. */
    lr_context *cx;
    lr_results results;
} lr_stretch;

/* Gives LR_USAGE if there is no such stretch, and LR_INVALID if it meets an operator that no host
 * can run. It needs releasing even after a failure; a zeroed one may be released too. */
lr_status lr_stretch_open(lr_stretch *stretch, const lr_plan *whole, size_t number,
                          const lr_limits *limits, lr_fault *fault);
void lr_stretch_release(lr_stretch *stretch);

/* Starts an input of results. */
void lr_stretch_begin(lr_stretch *stretch);

/* Adds the row for one of the results of the operator that the stretch starts at. */
lr_status lr_stretch_add_result(lr_stretch *stretch, lr_text json, lr_batch *batch,
                                lr_fault *fault);

/* Writes the JSON of lariat_program_stretches. */
lr_status lr_describe_stretches(const lr_plan *whole, lr_buffer *out, lr_fault *fault);
