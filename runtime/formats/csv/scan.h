/* What the splitter for CSV keeps between calls. */
#pragma once

#include "runtime/formats/csv/stray_quote.h"

typedef struct lr_csv_scan {
    size_t sampled_bytes; /* how far the first lines were read to choose the dialect */
    size_t sample_end;
    uint32_t sampled_lines;
    bool has_style; /* not every quote at the start of a field opens one, or not only those */
    bool is_quoted;
    bool follows_return;
    bool awaits_header;
    bool awaits_delimiter_line; /* the next record is one such as `sep=;` */
    bool is_settled;            /* no later record is a header or a comment, or sets `width` */
    lr_csv_width width;         /* of the first record that is not blank; zero until then */

    /* Of the quoted field that has passed a line end, which is the framer's `fallback`. */
    uint64_t line_ends;       /* how many it has passed */
    uint64_t last_line_start; /* where in the file */
    uint64_t closing_quote;   /* the same; 0 while the field is open */
} lr_csv_scan;
