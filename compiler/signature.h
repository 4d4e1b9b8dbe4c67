/* A directive's parameters as messages and the manual show them. */
#pragma once

#include "runtime/vm/directive.h"

size_t lr_param_count(const lr_directive *directive);

/* As in "a column". */
const char *lr_argument_kind_name(lr_argument_kind kind);

/* As in "copy :source :target [force]". With an alias, the way to write that. */
void lr_write_signature(const lr_directive *directive, const lr_alias *alias, lr_buffer *out);
