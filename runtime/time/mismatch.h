/* How both general readers say that a text does not fit their pattern. */
#pragma once

#include "runtime/time/pattern.h"

#define lr_reject_date(cx, pattern, input, format, ...)                                            \
    lr_reject((cx), "`%.*s` does not fit the pattern `%.*s`: " format, LR_SHOW(input),             \
              LR_SHOW((pattern)->text), __VA_ARGS__)

/* Rejects because `rest`, the end of the input, does not start with the item. */
static inline lr_status lr_reject_date_item(lr_context *cx, const lr_date_pattern *pattern,
                                            lr_text input, const lr_date_item *item, lr_text rest)
{
    const lr_text wanted = item->letter == LR_DATE_LITERAL
                               ? item->literal
                               : lr_text_slice(pattern->text, item->at, item->at + item->count);
    if (rest.length == 0)
        return lr_reject_date(cx, pattern, input, "it ends before `%.*s`", LR_SHOW(wanted));
    return lr_reject_date(cx, pattern, input, "expected `%.*s` at `%.*s`", LR_SHOW(wanted),
                          LR_SHOW(rest));
}
