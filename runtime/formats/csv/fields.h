/* One record of CSV as its fields, and back. */
#pragma once

#include "runtime/data/pruner.h"
#include "runtime/formats/csv/style.h"
#include "runtime/simd/kernels.h"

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

/* Nearly every record is regular: it is one line, and any quotes enclose whole fields or are
 * doubled within those. Its fields are then found without a look at each, so one that is not wanted
 * costs next to nothing. */
enum { LR_MAX_REGULAR_FIELDS = 2048 };

typedef struct lr_regular_record {
    lr_text text;
    uint32_t count;
    bool has_doubled_quotes;
    /* Where each field ends, after an entry that is one before the start of the first. */
    uint32_t ends[1 + LR_MAX_REGULAR_FIELDS + LR_KERNEL_SLACK];
} lr_regular_record;

/* False if the text is not one regular record within the limit on columns. */
static inline bool lr_csv_find_regular(const lr_context *cx, lr_text text, lr_text delimiter,
                                       lr_regular_record *out)
{
    if (delimiter.length != 1 || text.length == 0 || text.length >= UINT32_MAX)
        return false;
    out->text = text;
    out->ends[0] = UINT32_MAX;
    out->count = (uint32_t)cx->kernels->find_csv_fields(
        text, delimiter.data[0], out->ends + 1, LR_MAX_REGULAR_FIELDS, &out->has_doubled_quotes);
    return out->count > 0 && out->count <= cx->limits.columns;
}

/* Appends the fields to a row, but for any that the pruner finds dead. `whole` is the shape that
 * the row would have with all of them. The pruner may be NULL. */
lr_status lr_csv_append_regular(lr_context *cx, const lr_regular_record *record,
                                const lr_shape *whole, lr_pruner *pruner, lr_row *row);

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
