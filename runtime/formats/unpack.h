/* Turns a file's bytes into UTF-8 text: it decompresses them, and then converts from another
 * encoding. Either stage starts when the first bytes have shown that it is needed. */
#pragma once

#include "runtime/formats/compression/decompress.h"
#include "runtime/formats/converter.h"

/* A zeroed one does nothing. */
typedef struct lr_unpacker {
    lr_decompressor *decompressor;
    bool has_more; /* the last step filled its output */
    lr_buffer packed;
    size_t packed_used;

    lr_converter converter;
    lr_buffer foreign;
} lr_unpacker;

/* Each takes back what is in `text`, as its first input. */
lr_status lr_unpacker_start_decompressing(lr_unpacker *unpacker, const lr_codec *codec,
                                          lr_buffer *text, lr_fault *fault);
lr_status lr_unpacker_start_converting(lr_unpacker *unpacker, const char *encoding,
                                       bool is_complete, lr_buffer *text, lr_fault *fault);

/* Where the file's bytes go: `text` itself if there is nothing to do. */
lr_buffer *lr_unpacker_input(lr_unpacker *unpacker, lr_buffer *text);

/* Appends about a batch of text at most. It needs more bytes once `has_more` is false. */
lr_status lr_unpacker_step(lr_unpacker *unpacker, bool has_ended, lr_buffer *text, lr_fault *fault);

void lr_unpacker_release(lr_unpacker *unpacker);

/* Removes bytes from the front. */
void lr_buffer_consume(lr_buffer *buffer, size_t size);
void lr_buffer_swap(lr_buffer *a, lr_buffer *b);
