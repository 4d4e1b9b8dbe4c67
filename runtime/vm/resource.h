/* The files that `--resource NAME=FILE` gives to directives. */
#pragma once

#include "runtime/vm/directive.h"

/* Reads the file that an argument names, in any case, into the program's arena, and has `load` make
 * setup->prepared of it. While a program is only checked, an unbound name leaves that NULL. */
lr_status lr_resource_load(lr_setup *setup, int32_t argument,
                           lr_status (*load)(lr_setup *setup, lr_text bytes));
