/* A program whose steps are given one argument at a time, so that no text needs quoting. */
#pragma once

#include "compiler/compile.h"

/* A directive, and a text for each argument: a column's name, a text or a word without quotes, a
 * number, `true` or `false`, an expression without `exp:{ }`, or columns' names between commas. An
 * argument whose `data` is NULL is left out. */
typedef struct lr_step_text {
    const char *directive;
    lr_text args[LR_MAX_PARAMS];
} lr_step_text;

/* Fills an empty program and links it. Its steps have no line. LR_INVALID leaves the reason in the
 * program's context, and says in `*code` what kind of fault it is. */
lr_status lr_build_steps(lr_program *program, const lr_compile_options *options,
                         const lr_step_text *steps, uint32_t count, lr_diagnostic_code *code);
