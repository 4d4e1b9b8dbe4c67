/* The first lines of a CSV file as fields, for the checks that come before any row. */
#pragma once

#include "runtime/formats/csv/fields.h"

enum { LR_CSV_SAMPLE_LINES = 64 };

typedef struct lr_csv_dialect {
    lr_text delimiter;
    lr_text comment; /* empty for none */
    lr_csv_style style;
} lr_csv_dialect;

/* A record that is neither blank nor a comment. */
typedef struct lr_csv_line {
    lr_text text; /* without its line end */
    lr_csv_fields split;
    uint32_t filled; /* the fields up to the last that is not blank */
    bool follows_blank;
    bool is_broken; /* it cannot be split, so its one field is all of it */
} lr_csv_line;

typedef struct lr_csv_sample {
    lr_csv_dialect dialect;
    lr_csv_line *lines;
    uint32_t count;
} lr_csv_sample;

/* Takes a line from the front of the text. Gives LR_END if none is left. */
lr_status lr_csv_take_line(lr_context *cx, const lr_csv_dialect *dialect, lr_text *rest,
                           lr_csv_line *out);

/* It is in the context's arena, and ends before a quote that is left open. */
lr_status lr_csv_read_sample(lr_context *cx, const lr_csv_dialect *dialect, lr_text text,
                             lr_csv_sample *out);

/* Takes a line as a text editor shows it, whatever its quotes, and gives it without its end. */
lr_text lr_csv_take_text_line(lr_text *rest);
uint64_t lr_csv_count_text_lines(lr_text text);

static inline bool lr_csv_is_comment(lr_text line, lr_text comment)
{
    return comment.length > 0 && lr_text_starts_with(line, comment);
}
