/* Checks all of an export's stage but its recipe: its precondition and schema, and that the sinks
 * which it feeds can take its rows. */
#pragma once

#include "compiler/compile.h"
#include "compiler/fusion/stage_context.h"

/* The findings point into the export. */
lr_status lr_lint_stage(lr_arena *arena, const lr_stage_context *stage,
                        const lr_compile_options *options, lr_diagnostics *findings);
