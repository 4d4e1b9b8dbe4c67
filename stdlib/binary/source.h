/* The input of a binary parser. */
#pragma once

#include "runtime/vm/directive.h"

/* Reads the column of the first argument, which the row must have, holding bytes. */
static inline lr_status lr_read_source_bytes(lr_call *call, const lr_row *row, lr_text *out)
{
    lr_column *column = call->args[0].column;
    lr_value source;
    LR_TRY(lr_read_required(call, row, column, &source));
    if (source.type != LR_BYTES)
        return lr_reject_type(call, column, source, "bytes");
    *out = lr_chars(source);
    return LR_OK;
}
