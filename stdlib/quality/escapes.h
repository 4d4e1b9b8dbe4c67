/* What the declarations of all `escape:` functions have in common. */
#pragma once

#include "runtime/vm/function.h"

#define LR_ESCAPE(function, code, kind, what, sample, answer)                                      \
    {                                                                                              \
        .name = "escape:" #function, .params = "string? s", .gives = LR_A(STRING) | LR_A(NULL),    \
        .doc = (what), .example = "escape:" #function "('" sample "')",                            \
        .result = "\"" answer "\"", .null_gives_null = true, .variant = (kind), .run = (code)      \
    }
