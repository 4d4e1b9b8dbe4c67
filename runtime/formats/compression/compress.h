/* Compressors, which are transcoders. Each file that one finishes is a single gzip member or zstd
 * frame, since some readers stop after the first. */
#pragma once

#include "runtime/formats/compression/decompress.h"
#include "runtime/formats/transcoder.h"

/* `max_threads` is at least 1, and with 1 all the work is done in the caller's thread. */
typedef lr_status lr_compressor_opener(uint32_t max_threads, lr_transcoder **out, lr_fault *fault);
lr_compressor_opener lr_gzip_compressor_open;
lr_compressor_opener lr_zstd_compressor_open;

/* A way to compress a whole output. */
typedef struct lr_compression {
    const char *extensions[2];
    const char *media_type;
    lr_compressor_opener *open;
    const lr_codec *codec; /* that reads it */
} lr_compression;
