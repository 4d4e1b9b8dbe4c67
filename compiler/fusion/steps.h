/* The parts of Data Fusion's plugins that run on each row, as built-in steps of a plan. Each of
 * these gives a node its step, and gives LR_INVALID if a setting of the stage is bad. */
#pragma once

#include "compiler/fusion/stages.h"
#include "runtime/engine/plan.h"

/* `wanted` is what the first Wrangler stage asks of its records; the node's hint is set from it. */
lr_status lr_add_source_step(lr_plan *plan, const lr_stage *stage, lr_input_hint wanted,
                             bool wants_body, lr_node *node, lr_fault *fault);
lr_status lr_add_projection_step(lr_plan *plan, const lr_stage *stage, lr_node *node,
                                 lr_fault *fault);

/* Adds what goes before and after a Wrangler stage's recipe. `input` may be NULL. */
lr_status lr_add_wrangler_steps(lr_plan *plan, const lr_stage *stage, const lr_schema *input,
                                lr_node *node);

/* The one field that a Wrangler stage starts from; empty if it takes them all. */
lr_text lr_wrangler_field(const lr_stage *stage);

/* Whether its `field` is `#`, which makes the whole record one column. */
bool lr_wrangler_nests_record(const lr_stage *stage);
