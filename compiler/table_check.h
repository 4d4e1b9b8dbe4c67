/* Whether a program's rows can go into a table, as far as that is certain before it runs. */
#pragma once

#include "runtime/data/schema/schema.h"
#include "runtime/vm/program.h"

/* Gives LR_IO, naming the column, if a linked program's rows cannot be fitted without loss. */
lr_status lr_check_table(const lr_program *program, const lr_schema *table, lr_fault *fault);
