/* Compiling and running one expression, for the suites that test them. */
#pragma once

#include "runtime/vm/program.h"
#include "tests/unit/support.h"

/* The recipe sets the column `out`. NULL if it is refused. */
lr_program *compile_expression(const char *expression, bool optimise);

/* Runs the program on a sample record, and gives `TYPE TEXT` for `out`, or `reject: MESSAGE`. The
 * text is in cx->lasting. */
const char *outcome_of(const lr_program *program);

const char *evaluate_expression(const char *expression, bool optimise);
