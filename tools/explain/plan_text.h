/* A plan as `lariat explain` shows it to a person: each line of a recipe with its instructions, in
 * the order in which they run, and the work that the optimiser has removed. */
#pragma once

#include "runtime/engine/plan.h"

lr_status lr_write_plan_text(const lr_plan *plan, lr_buffer *out);
