/* A plan as JSON, for `explain --format json`. docs/program-files.md describes the members. */
#pragma once

#include "compiler/fusion/stages.h"
#include "runtime/engine/plan.h"

/* The pipeline, which may be NULL, adds its actions and conditions. */
lr_status lr_write_plan_json(const lr_plan *plan, const lr_stage_graph *pipeline, lr_buffer *out);
