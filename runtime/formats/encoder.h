/* Rows to bytes. An encoder is shared between threads, and each has a state of its own. */
#ifndef LR_FORMATS_ENCODER_H
#define LR_FORMATS_ENCODER_H

#include "runtime/data/row.h"

typedef struct lr_encoder {
    const void *settings;
    size_t state_size; /* bytes for each thread, which start as zero */

    /* Appends one row. After a failure the caller cuts `out` back. */
    lr_status (*encode)(const struct lr_encoder *encoder, void *state, lr_context *cx,
                        const lr_row *row, lr_buffer *out);
} lr_encoder;

/* A line for each row: an object; `[[name, type, value], ...]`. */
extern const lr_encoder lr_jsonl_encoder;
extern const lr_encoder lr_typed_encoder;

#endif
