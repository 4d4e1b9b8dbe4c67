/* The framer's loop, for the targets of formats that a framer reads. */
#pragma once

#include "runtime/formats/read_options.h"

/* Describes each record of the file, which is pushed in pieces of that size. The result is "a
 * refusal" for a file that is refused, and its `data` is NULL for one that unpacks to too much. */
lr_text fuzz_records_of(lr_context *cx, const lr_read_options *read_options, lr_text file,
                        size_t piece);
