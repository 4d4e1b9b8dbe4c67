/* Finds what is wrong with a recipe, without running it on its real input. Lint works nothing out
 * itself: its rules read the analysis, and turn what they find there into findings. */
#pragma once

#include "tools/lint/inspection.h"

/* Adds every finding that no comment ignores, in the order of the source. Macros may be unfilled.
 * Gives LR_OK or LR_NOMEM. */
lr_status lr_lint(const lr_source_file *source, const lr_compile_options *options,
                  const lr_lint_context *context, lr_diagnostics *findings);

/* The same for a compiled program. The findings point into a listing, whose text this sets. The
 * rules about how an expression is written do not apply, because only its bytecode is left. */
lr_status lr_lint_program(const lr_program *program, lr_source_file *listing,
                          const lr_lint_context *context, lr_diagnostics *findings);
