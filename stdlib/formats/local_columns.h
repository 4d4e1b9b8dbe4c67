/* For a directive that knows at load which columns it writes. */
#pragma once

#include "runtime/vm/directive.h"

/* This thread's columns of those names, or NULL. The directive's local state is one pointer. */
static inline lr_column *lr_local_columns(lr_call *call, const lr_text *names, size_t count)
{
    lr_column **columns = call->local;
    if (LR_UNLIKELY(!*columns)) {
        *columns = LR_NEW_ARRAY(&call->cx->lasting, lr_column, count);
        for (size_t i = 0; *columns && i < count; i++)
            (*columns)[i].text = names[i];
    }
    return *columns;
}
