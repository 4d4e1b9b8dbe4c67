/* Decompression, of whole blocks and of streams. Each codec's library is loaded on first use.
 *
 * Besides LR_NOMEM, a call may give LR_MISMATCH if the data is damaged, and LR_IO if the library is
 * missing or the data needs too much memory. The fault has the reason for both. */
#pragma once

#include "runtime/base/buffer.h"

typedef struct lr_codec lr_codec;

/* `lr_deflate` has no header or checksum. `lr_snappy` is the raw form, and has no streams. */
extern const lr_codec lr_gzip, lr_deflate, lr_zstd, lr_bzip2, lr_xz, lr_snappy;

const char *lr_codec_name(const lr_codec *codec);

/* Appends what the block holds. Gives LR_TOO_LARGE, with no fault, if that is over `max_bytes`. */
lr_status lr_decompress_block(const lr_codec *codec, lr_text block, uint64_t max_bytes,
                              lr_buffer *out, lr_fault *fault);

/* Reads streams that may be joined end to end. */
typedef struct lr_decompressor lr_decompressor;

lr_status lr_decompressor_new(const lr_codec *codec, lr_decompressor **out, lr_fault *fault);
void lr_decompressor_free(lr_decompressor *decompressor);

/* Takes bytes from the front of `*input`, and appends at most `room`. If it appends fewer, it has
 * taken them all and needs more. */
lr_status lr_decompressor_run(lr_decompressor *decompressor, lr_text *input, size_t room,
                              lr_buffer *out, lr_fault *fault);

/* Checks that the input, which has all been taken, stopped at the end of a stream. */
lr_status lr_decompressor_finish(const lr_decompressor *decompressor, lr_fault *fault);
