/* The last stage of an output, which turns its bytes into others and keeps state between chunks:
 * a compressor, or what makes columns of a Parquet writer's rows. One thread at a time calls it. */
#pragma once

#include "runtime/base/buffer.h"

/* A transcoder's own struct starts with this. Each call appends what is ready to `out`. */
typedef struct lr_transcoder {
    /* The bytes are a writer's head, or whole encoded rows. They are borrowed for the call. */
    lr_status (*add)(struct lr_transcoder *transcoder, lr_text bytes, lr_buffer *out,
                     lr_fault *fault);
    /* Completes the file. Adding after this starts another. */
    lr_status (*finish)(struct lr_transcoder *transcoder, lr_buffer *out, lr_fault *fault);
    void (*free)(struct lr_transcoder *transcoder);
} lr_transcoder;
