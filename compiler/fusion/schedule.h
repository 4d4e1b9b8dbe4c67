/* The order of a pipeline's steps. A step is an action, a condition, or a flow: the stages that
 * pass rows to one another. A condition that is given rows ends a flow, and is part of that step.
 */
#pragma once

#include "compiler/fusion/stages.h"

/* Whether any stage is an action, a post-action or a condition. */
bool lr_has_control_stages(const lr_stage_graph *pipeline);

/* Sets each stage's `step`. LR_INVALID comes with errors in the diagnostics. */
lr_status lr_schedule_stages(lr_stage_graph *pipeline, lr_diagnostics *diagnostics);

/* Whether a connection between the two carries rows, and does not only order them. */
bool lr_passes_rows(const lr_stage *from, const lr_stage *to);

/* Whether a scheduled pipeline is more than one flow, given the stages that are to run. */
bool lr_has_steps(const lr_stage_graph *pipeline, lr_control control);

/* False once a condition has ruled the connection out. */
bool lr_is_open(const lr_stage_graph *pipeline, lr_stage_input input);

/* Marks the stages that no open connection leads to as skipped. */
void lr_skip_unreachable_stages(lr_stage_graph *pipeline);

/* Whether the two stages are on opposite branches of a condition, so that they never both run. */
bool lr_are_alternatives(const lr_stage_graph *pipeline, uint32_t a, uint32_t b);
