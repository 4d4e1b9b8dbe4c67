/* The framer's loop, for the targets of formats that a framer reads. */
#pragma once

#include "runtime/formats/read_options.h"
#include "tests/fuzz/target.h"

/* Describes each record of the file, which is pushed in pieces of that size. The result is "a
 * refusal" for a file that is refused, and its `data` is NULL for one that unpacks to too much. */
lr_text fuzz_records_of(lr_context *cx, const lr_read_options *read_options, lr_text file,
                        size_t piece);

/* Requires the same records of the file whether it comes whole or in pieces of `1 + extra` bytes.
 */
static inline void require_pieces_agree(lr_context *cx, const lr_read_options *read_options,
                                        lr_text file, size_t extra)
{
    const lr_text whole = fuzz_records_of(cx, read_options, file, file.length + 1);
    const lr_text pieces = fuzz_records_of(cx, read_options, file, 1 + extra);
    if (whole.data && pieces.data)
        require_same("reading in pieces", pieces, whole);
}
