#pragma once

#include "runtime/vm/program.h"

/* Works out how a linked program can do less with the same results, unless it was compiled with
 * -O0. That is done whenever a program is loaded, so a program file gains from later releases. */
lr_status lr_optimise(lr_program *program);
