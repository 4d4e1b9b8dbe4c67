/* Running one case, in memory, and comparing what it gave with what it expects. */
#pragma once

#include "compiler/load.h"
#include "tools/test/suite.h"

/* Gives the `out` and `rejected` lines that the input comes to. The input's name gives its default
 * form. No source or sink of a pipeline is opened. */
lr_status lr_run_case(lr_arena *arena, const lr_plan *plan, lr_read_options read_options,
                      const lr_source_file *input, lr_test_lines *out, lr_fault *fault);

/* Writes nothing if they agree. */
lr_status lr_compare_lines(const lr_test_lines *expected, const lr_test_lines *actual,
                           lr_buffer *difference);
