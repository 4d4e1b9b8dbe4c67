/* Telling the outputs that have yet to choose their columns what to expect from an input. */
#pragma once

#include "runtime/engine/output.h"
#include "runtime/engine/plan.h"

/* The record that describes the rows of a source of typed rows, which is `declared` with any source
 * column after it. NULL when memory runs out. */
const lr_schema *lr_with_source_column(lr_arena *arena, const lr_schema *declared, lr_text name);

/* For the origin of a batch, which may be empty, of the source at `batch->node`. `outputs` has one
 * for each of the plan's sinks, and no other thread may be using those that are active. `scanned`,
 * if not NULL, is what reading all the origin's rows has shown of them. */
lr_status lr_expect_input(const lr_plan *plan, const lr_output *outputs, const lr_batch *batch,
                          const lr_schema *scanned);
