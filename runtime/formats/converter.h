/* Converts text to UTF-8 from the encoding that a user names, and refuses bytes that are not valid.
 */
#pragma once

#include "runtime/base/buffer.h"

#include <iconv.h>

/* A zeroed one is closed. */
typedef struct lr_converter {
    const char *encoding;
    iconv_t iconv;
    uint64_t converted_bytes;
} lr_converter;

/* Takes the names of iconv and of `set-charset`, and gives LR_USAGE for another. The name outlives
 * the converter. */
lr_status lr_converter_open(lr_converter *converter, const char *encoding, lr_fault *fault);
void lr_converter_close(lr_converter *converter);

/* Appends what it can, and leaves an unfinished character in `*bytes` unless they are the last.
 * Gives LR_IO for bytes that are not valid. */
lr_status lr_converter_run(lr_converter *converter, lr_text *bytes, bool is_last, lr_buffer *out,
                           lr_fault *fault);

/* All of that at once. */
lr_status lr_convert_encoding(const char *encoding, lr_text bytes, lr_buffer *out, lr_fault *fault);
