/* A plan as JSON, for `explain --format json`. docs/program-files.md describes the members. */
#pragma once

#include "runtime/engine/plan.h"

lr_status lr_write_plan_json(const lr_plan *plan, lr_buffer *out);
