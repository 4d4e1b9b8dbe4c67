/* Tells a stray quote from one that opens a field of several lines. */
#pragma once

#include "runtime/formats/csv/style.h"

typedef struct lr_csv_width {
    size_t fields;
    bool ends_in_delimiter; /* so the last field may not be a column */
} lr_csv_width;

/* A quote that is never closed counts as an ordinary character. */
lr_csv_width lr_csv_width_of(lr_text record, lr_text delimiter, const lr_csv_style *style);

/* A quoted field that was still open at a line end. */
typedef struct lr_csv_open_field {
    lr_text record;         /* up to the end of the line that closes the field, if one does */
    size_t first_line_end;  /* the first one inside the field */
    size_t last_line_start; /* after the last one */
    size_t closing_quote;   /* 0 if the field is longer than a record may be, and still open */
    uint64_t line_ends;     /* inside the field */
    bool is_partial;        /* the text lacks the start of the record, or its end */
    lr_text delimiter;
    const lr_csv_style *style;
    lr_csv_width width; /* of the file's rows; zero if it is not known */
} lr_csv_open_field;

bool lr_csv_is_stray_quote(const lr_csv_open_field *field);

/* Whether the lines of a closed field would be whole rows if quotes were ordinary characters. */
bool lr_csv_may_swallow_rows(const lr_csv_open_field *field);
