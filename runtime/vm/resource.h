/* The files that `--resource NAME=FILE` gives to directives. */
#pragma once

#include "runtime/vm/directive.h"

/* In any case. NULL if nothing is bound to the name. */
const lr_resource *lr_resource_named(const lr_environment *environment, lr_text name);

/* What is bound to the name in an argument, in any case. An unbound name is refused, but gives NULL
 * while a program is only checked. */
lr_status lr_resource_find(lr_setup *setup, int32_t argument, const lr_resource **out);

/* Reads the file that an argument names into the program's arena, and has `load` make
 * setup->prepared of it. While a program is only checked, an unbound name leaves that NULL. */
lr_status lr_resource_load(lr_setup *setup, int32_t argument,
                           lr_status (*load)(lr_setup *setup, lr_text bytes));
