/* One record of CSV as its fields, and back. */
#pragma once

#include "runtime/data/value.h"
#include "runtime/formats/csv/style.h"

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

/* The same in a style, or NULL for the default. Its nulls are still strings. */
lr_status lr_csv_split_as(lr_context *cx, lr_text text, lr_text delimiter,
                          const lr_csv_style *style, lr_csv_fields *out);

static inline bool lr_csv_changes_splitting(const lr_csv_style *style)
{
    return style->quoting == LR_QUOTE_NONE || style->trims || style->has_spaces;
}

/* These two take the text that the fields were split from. */
bool lr_csv_was_quoted(lr_text text, lr_value field);
void lr_csv_mark_nulls(const lr_csv_style *style, lr_text text, const lr_csv_fields *split);

/* The number of fields up to the last that is not blank. */
uint32_t lr_csv_filled_width(const lr_csv_fields *split);

/* What trimming removes before a field, and what may come before its opening quote. */
static inline bool lr_csv_is_space(char c, lr_text delimiter)
{
    return (c == ' ' || c == '\t') && c != delimiter.data[0];
}

/* Writes a field in quotes, with its own quotes doubled. */
void lr_csv_write_quoted(lr_text field, lr_buffer *out);
