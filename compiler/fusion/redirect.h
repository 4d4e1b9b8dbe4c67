/* Where a pipeline reads and writes, and sending its rows elsewhere. */
#pragma once

#include "compiler/fusion/stages.h"
#include "runtime/engine/plan.h"

/* Zero leaves the sinks as they are. */
typedef struct lr_redirection {
    /* `SINK=ADDRESS` replaces the sink of that name. One plain address replaces the other sinks
     * that are not on an error branch, which must all get the same rows. Error sinks that are not
     * local files are then left out, so that trying a pipeline writes nothing to the cloud. */
    const char *const *outputs;
    size_t output_count;
    bool has_one_output; /* as a plain `-`, but with every error sink left out */
} lr_redirection;

/* Gives LR_USAGE if the outputs do not fit the sinks. */
lr_status lr_stage_graph_redirect(lr_stage_graph *pipeline, const lr_redirection *redirection,
                                  lr_fault *fault);

/* Whether the stage is a sink that is in use, and gets more than what a collector took. */
bool lr_is_main_output(const lr_stage_graph *pipeline, uint32_t stage);

/* Where a source or a sink reads or writes. It names files after the time, and finds an unnamed
 * project in GOOGLE_CLOUD_PROJECT. The texts last as long as the pipeline. */
lr_status lr_stage_address(lr_stage_graph *pipeline, const lr_stage *stage, lr_node_address *out);
