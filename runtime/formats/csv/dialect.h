/* What the first lines of a CSV file say about the rest. */
#pragma once

#include "runtime/formats/csv/sample.h"
#include "runtime/formats/read_options.h"

typedef struct lr_csv_start {
    const lr_read_options *read_options;
    lr_input_format format;
    lr_text text; /* the first lines */
    uint64_t lines_before;
    bool has_delimiter_line; /* among those before, so skipping lines would lose it */
} lr_csv_start;

/* Gives LR_REJECT, with the cause and the way out in cx->fault, if the file is ambiguous. */
lr_status lr_csv_choose_dialect(lr_context *cx, const lr_csv_start *start, lr_csv_dialect *out);

/* The delimiter that a line such as `sep=;` names for Excel. It is empty for any other line. */
lr_text lr_csv_declared_delimiter(lr_text line);

/* A space and the option, for a message. It is NULL if memory runs out. */
const char *lr_csv_delimiter_option(lr_context *cx, lr_text delimiter);

/* Also sets the style. It is for an origin that nobody else has yet. */
lr_status lr_origin_set_delimiter(lr_origin *origin, const lr_read_options *read_options,
                                  lr_text delimiter);
