/* An expression that a directive reads as true or false. */
#pragma once

#include "runtime/vm/directive.h"

/* Stricter than truthiness within an expression: only a boolean or a string will do. */
static inline lr_status lr_test_condition(lr_call *call, const lr_arg *condition, lr_row *row,
                                          bool *holds)
{
    lr_value value;
    LR_TRY(lr_eval(call, condition, row, &value));
    if (LR_LIKELY(value.type == LR_BOOLEAN))
        *holds = value.integer != 0;
    else if (value.type == LR_STRING)
        *holds = lr_text_is_word(lr_chars(value), "true");
    else
        return lr_reject(call->cx, "the condition is not a boolean but %s",
                         lr_value_describe(call->cx, value));
    return LR_OK;
}
