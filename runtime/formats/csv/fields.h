/* One record of CSV as its fields, and back. */
#pragma once

#include "runtime/data/value.h"

typedef struct lr_csv_fields {
    lr_value *fields; /* strings, which borrow from the text where they can */
    uint32_t count;   /* 0 if the text holds only line ends */
    size_t end;       /* where the next record starts, past any empty lines */
    uint32_t capacity;
} lr_csv_fields;

/* Reads the first record of valid UTF-8 text. The delimiter is one character, and not a quote or
 * a line end. A field is quoted only if it starts with a quote. Rejects a quote that is left open
 * or followed by text, and more fields than the limit on columns. */
lr_status lr_csv_split(lr_context *cx, lr_text text, lr_text delimiter, lr_csv_fields *out);

/* Writes a field in quotes, with its own quotes doubled. */
void lr_csv_write_quoted(lr_text field, lr_buffer *out);
