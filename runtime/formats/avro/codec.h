/* The ways in which a container file's blocks are compressed. */
#pragma once

#include "runtime/formats/compression/decompress.h"

#define LR_AVRO_CODEC_NAMES "null, deflate, snappy, bzip2, xz or zstandard"

typedef struct lr_avro_codec {
    const char *name;
    const lr_codec *codec; /* NULL if the blocks are not compressed */
} lr_avro_codec;

/* NULL if there is none. */
const lr_avro_codec *lr_avro_codec_named(lr_text name);

/* Replaces `out` with what a block holds, and fails as lr_decompress_block does. */
lr_status lr_avro_decompress(const lr_avro_codec *codec, lr_text block, uint64_t max_bytes,
                             lr_buffer *out, lr_fault *fault);

/* The reverse, for the codecs that lr_compress_block has. */
lr_status lr_avro_compress(const lr_avro_codec *codec, lr_text datums, lr_buffer *out,
                           lr_fault *fault);
