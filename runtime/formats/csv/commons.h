/* The dialects of Apache Commons CSV 1.2, which may escape instead of quoting, and may trim. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/value.h"

typedef struct lr_commons_dialect {
    lr_text delimiter; /* one character */
    bool escapes;      /* with a backslash; a quote is then an ordinary character */
    bool trims;
    bool skips_blank_lines;
} lr_commons_dialect;

typedef LR_VECTOR(lr_text) lr_commons_record;

/* Takes one record from the start of valid UTF-8 text, and appends its fields to `out`. Gives
 * LR_END if none is left, and rejects broken quoting. */
lr_status lr_commons_read(lr_context *cx, const lr_commons_dialect *dialect, lr_text *rest,
                          lr_commons_record *out);

/* Writes one field, without the delimiter, which must be one byte. More fields are quoted than need
 * it. */
void lr_commons_write(const lr_commons_dialect *dialect, lr_text field, bool is_first,
                      lr_buffer *out);
