/* What the first lines of a CSV file say about the rest. Each gives LR_REJECT, with the cause and
 * the way out in cx->fault, if the file is ambiguous. */
#pragma once

#include "runtime/formats/read_options.h"

/* The delimiter of the file that starts with these lines, which must not have a title. */
lr_status lr_csv_choose_delimiter(lr_context *cx, const lr_read_options *read_options,
                                  lr_input_format format, lr_text sample, lr_text *out);

/* For an origin that nobody else has yet. */
lr_status lr_origin_set_delimiter(lr_origin *origin, const lr_read_options *read_options,
                                  lr_text delimiter);

/* Names the origin's columns or, if the recipe is to do that, checks that it will. */
lr_status lr_origin_take_header(lr_origin *origin, lr_context *cx, lr_text line);
