/* For each column that a recipe ends with, the input columns and the lines that it comes from. */
#pragma once

#include "tools/lint/lint.h"

typedef enum lr_lineage_form { LR_LINEAGE_TEXT, LR_LINEAGE_GRAPHVIZ } lr_lineage_form;

/* Gives LR_INVALID, with the reasons in the diagnostics, if the recipe does not compile. */
lr_status lr_write_lineage(const lr_source_file *source, const lr_compile_options *options,
                           const lr_lint_context *context, lr_lineage_form form,
                           lr_diagnostics *diagnostics, lr_buffer *out);
