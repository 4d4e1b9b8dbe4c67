/* A plan as JSON, for `explain --format json`. docs/program-files.md describes the members. */
#ifndef LR_TOOLS_EXPLAIN_PLAN_JSON_H
#define LR_TOOLS_EXPLAIN_PLAN_JSON_H

#include "runtime/engine/plan.h"

lr_status lr_write_plan_json(const lr_plan *plan, lr_buffer *out);

#endif
