/* Turns an export's stages into the nodes of a plan. Nothing after this knows Data Fusion's names.
 */
#pragma once

#include "compiler/fusion/stages.h"
#include "runtime/engine/plan.h"

/* Fills an empty plan, which must not outlive the linked stages. With `never_stops`, a stage whose
 * `on-error` is `fail-pipeline` only rejects. Gives LR_INVALID for a bad setting. */
lr_status lr_lower_stages(lr_stage_graph *stages, bool never_stops, lr_plan *plan, lr_fault *fault);
