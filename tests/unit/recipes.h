/* Compiling and running recipes in tests. Texts that are given back last as long as `cx`'s record.
 */
#pragma once

#include "compiler/compile.h"
#include "tests/unit/support.h"

/* The standard library, with no resources and no hosts. */
extern const lr_compile_options checking_options;

/* The diagnostics as a person sees them. */
const char *rendered(const lr_diagnostics *diagnostics, const lr_source_file *source);

/* Fails the test if the recipe has an error. */
lr_program *compiled(const char *recipe);

/* Runs a program on JSON Lines and gives JSON Lines, without the last line end. `*fault` is the
 * message of the last record that was rejected, or NULL. */
const char *output_of(const lr_program *program, const char *records, const char **fault);
