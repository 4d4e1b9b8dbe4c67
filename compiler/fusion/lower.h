/* Turns a pipeline's stages into the nodes of a plan. Nothing after this knows Data Fusion's names.
 * plugin.h says how it goes. */
#pragma once

#include "compiler/fusion/plugin.h"
#include "compiler/fusion/redirect.h"

/* Zero is the default for all but the first. */
typedef struct lr_lower_options {
    const lr_compile_options *compile;
    lr_redirection redirection;
    bool never_stops; /* a stage that would stop the run only rejects */
    bool needs_ends;  /* a source or sink that lariat cannot run is an error, even if replaceable */
    bool uses_ends;   /* those that are not replaced will be opened, so report their faults too */
    bool is_for_lint; /* warnings are reported, and what lariat lacks is not */
    lr_control control;
    bool is_for_step; /* the plan is to hold only the active stages: see workflow.c */
} lr_lower_options;

/* Fills an empty plan, which must not outlive the pipeline. Any programs of the pipeline are
 * linked. LR_INVALID comes with errors in the diagnostics or else with the fault; LR_USAGE blames
 * the redirection. */
lr_status lr_lower_stages(lr_stage_graph *pipeline, const lr_lower_options *options,
                          lr_diagnostics *diagnostics, lr_plan *plan, lr_fault *fault);

/* Checks a stage's properties against its plugin's tables, and fills those that `lower` reads. */
lr_status lr_take_properties(lr_lowering *l);
