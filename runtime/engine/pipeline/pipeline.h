/* A pipeline of linked programs as a transform, with an output for each sink that has an input. */
#ifndef LR_ENGINE_PIPELINE_PIPELINE_H
#define LR_ENGINE_PIPELINE_PIPELINE_H

#include "compiler/fusion/stages.h"
#include "runtime/engine/recipe.h"

typedef struct lr_pipeline_options {
    bool is_profiled;
    bool never_stops; /* whatever a stage's `on-error` says */
} lr_pipeline_options;

/* The pipeline outlives the transform. Gives LR_INVALID for a bad setting. */
lr_status lr_pipeline_transform_new(const lr_stage_graph *pipeline, lr_pipeline_options options,
                                    lr_transform **out, lr_fault *fault);

/* What was seen at one Wrangler stage. */
typedef struct lr_stage_findings {
    lr_text name;
    const lr_recipe_findings *recipe;
    uint64_t skipped; /* rows, by its precondition */
} lr_stage_findings;

/* Gives the next such stage from `*at`, which starts as 0. False after the last, or for another
 * kind of transform. */
bool lr_next_stage_findings(const lr_transform *transform, uint32_t *at, lr_stage_findings *out);

#endif
