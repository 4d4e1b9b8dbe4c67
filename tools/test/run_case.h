/* Running one case, in memory, and comparing what it gave with what it expects. */
#pragma once

#include "compiler/load.h"
#include "runtime/engine/direct_run.h"
#include "tools/test/suite.h"

/* Whether it is an `in` or `input` line for that one of the plan's sources. */
bool lr_is_input_of(const lr_test_line *line, const lr_plan *plan, uint32_t source);

/* Gives the `out` and `rejected` lines that the inputs, one for each source, come to. An input's
 * name gives its default form. No source or sink of a pipeline is opened. */
lr_status lr_run_case(lr_arena *arena, const lr_plan *plan, const lr_text_input *inputs,
                      lr_test_lines *out, lr_fault *fault);

/* Writes nothing if they agree. */
lr_status lr_compare_lines(const lr_test_lines *expected, const lr_test_lines *actual,
                           lr_buffer *difference);
