/* The one canonical spelling of a recipe, which Wrangler reads as lariat does. */
#pragma once

#include "compiler/compile.h"

/* Macros are neither filled nor refused: a statement that holds one stays as it was written. Any
 * other error gives LR_INVALID and no text. */
lr_status lr_format_recipe(const lr_source_file *source, const lr_compile_options *options,
                           lr_diagnostics *diagnostics, lr_buffer *out);
