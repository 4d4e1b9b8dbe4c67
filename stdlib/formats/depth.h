/* The optional `depth` of the directives that spread a parsed document into columns. */
#pragma once

#include "runtime/vm/directive.h"

static inline int64_t lr_spread_depth(const lr_arg *depth)
{
    return depth->kind == LR_ARG_ABSENT ? INT64_MAX : depth->integer;
}
