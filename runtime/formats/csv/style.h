/* How the fields of CSV and TSV are spelt, apart from their delimiter. */
#pragma once

#include "runtime/base/slice.h"

typedef enum lr_quoting {
    LR_QUOTE_DEFAULT, /* as LR_QUOTE_DOUBLE, but a file in which that is doubtful is refused */
    LR_QUOTE_DOUBLE,
    LR_QUOTE_NONE,
} lr_quoting;

enum { LR_MAX_NULL_TEXTS = 16 };

/* Zero is the default for each. */
typedef struct lr_csv_style {
    lr_quoting quoting;
    bool trims;
    bool has_spaces; /* a space after a delimiter belongs to it; the first lines show this */
    uint32_t null_count;
    lr_text nulls[LR_MAX_NULL_TEXTS]; /* an unquoted field that equals one is null */
} lr_csv_style;

static inline bool lr_csv_is_null(const lr_csv_style *style, lr_text field)
{
    for (uint32_t i = 0; i < style->null_count; i++)
        if (lr_text_equal(field, style->nulls[i]))
            return true;
    return false;
}
