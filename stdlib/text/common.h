/* What the text directives share. The first argument of most is the column that they read. */
#pragma once

#include "runtime/vm/directive.h"

#define LR_STRING_OR_NULL (LR_A(STRING) | LR_A(NULL))
#define LR_STRING_OR_BYTES (LR_A(STRING) | LR_A(BYTES))

#define LR_BARE_COLUMN(label, ...)                                                                 \
    {                                                                                              \
        label, LR_ARG_COLUMN, LR_BARE_WORD, __VA_ARGS__                                            \
    }

/* Rejects unless the value, which is from argument 0's column, has one of the types. */
static inline lr_status lr_expect_text(lr_call *call, lr_value value, lr_types types)
{
    return lr_is(value, types) ? LR_OK
                               : lr_reject_type(call, call->args[0].column, value, "a string");
}

/* A typed input may well hold an account's number as a number. A double has lost digits of it. */
#define LR_IDENTIFIERS (LR_STRING_OR_NULL | LR_INTEGERS | LR_A(BIGINT) | LR_A(DECIMAL))

/* The characters or bytes of a value that is not null and must have one of the types. */
static inline lr_status lr_identifier_text(lr_call *call, lr_value value, lr_types types,
                                           lr_text *out)
{
    if (!lr_is(value, types))
        return lr_reject_type(call, call->args[0].column, value, "a string or an exact number");
    if (!lr_is(value, LR_STRING_OR_BYTES))
        return lr_value_text(call->cx, value, out);
    *out = lr_chars(value);
    return LR_OK;
}

/* Reads argument 0's column, which the row must have. */
static inline lr_status lr_read_text(lr_call *call, const lr_row *row, lr_types types,
                                     lr_value *out)
{
    LR_TRY(lr_read_required(call, row, call->args[0].column, out));
    return lr_expect_text(call, *out, types);
}
