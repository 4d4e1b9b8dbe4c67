/* Sending a pipeline's rows elsewhere than its export says. */
#pragma once

#include "compiler/fusion/plugin.h"

/* Zero leaves the sinks as they are. */
typedef struct lr_redirection {
    /* `SINK=ADDRESS` replaces the sink of that name. One plain address replaces the other sinks
     * that are not on an error branch, which must all get the same rows. Error sinks that are not
     * local files are then left out, so that trying a pipeline writes nothing to the cloud. */
    const char *const *outputs;
    size_t output_count;
    bool has_one_output; /* as a plain `-`, but with every error sink left out */
} lr_redirection;

/* The node that has the address of a lowered source or sink. */
static inline lr_node *lr_end_node(const lr_lowering *l)
{
    return &l->plan->nodes.items[l->stage->role == LR_ROLE_SINK ? lr_last_node(l) : l->first_node];
}

/* Changes the nodes of all the lowered stages, and gives the pipeline's schema to the sinks that
 * are not on error branches. Gives LR_USAGE if the outputs do not fit the sinks. */
lr_status lr_redirect(const lr_lowering *all, const lr_redirection *redirection, lr_fault *fault);
