/* Rows to bytes. Threads share an encoder. */
#pragma once

#include "runtime/data/row.h"

typedef struct lr_encoder {
    const void *settings;

    /* Appends one row. After a failure the caller cuts `out` back. */
    lr_status (*encode)(const struct lr_encoder *encoder, lr_context *cx, const lr_row *row,
                        lr_buffer *out);
} lr_encoder;

/* A line for each row: an object; `[[name, type, value], ...]`. */
extern const lr_encoder lr_jsonl_encoder;
extern const lr_encoder lr_typed_encoder;

/* Writes the bytes in a row's first column, and a line end. */
extern const lr_encoder lr_raw_encoder;
