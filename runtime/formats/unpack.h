/* Turns a file's bytes into UTF-8 text: it inflates gzip, and then converts from another
 * encoding. */
#pragma once

#include "runtime/base/buffer.h"

#include <iconv.h>
#include <zlib.h>

/* A zeroed one does nothing. */
typedef struct lr_unpacker {
    bool inflates;
    bool is_inside_member; /* gzip files may be joined end to end */
    bool has_more;         /* the last step filled its output */
    z_stream zlib;
    lr_buffer packed;

    const char *encoding; /* NULL if there is no converter */
    iconv_t converter;
    lr_buffer foreign;
    uint64_t converted_bytes;
} lr_unpacker;

lr_status lr_unpacker_convert_from(lr_unpacker *unpacker, const char *encoding, lr_fault *fault);

/* From now on the input buffer takes gzip. */
lr_status lr_unpacker_inflate(lr_unpacker *unpacker);

/* Where the file's bytes go: `text` itself if there is nothing to do. */
lr_buffer *lr_unpacker_input(lr_unpacker *unpacker, lr_buffer *text);

/* Appends about a batch of text at most. It needs more bytes once `has_more` is false. */
lr_status lr_unpacker_step(lr_unpacker *unpacker, bool has_ended, lr_buffer *text, lr_fault *fault);

void lr_unpacker_release(lr_unpacker *unpacker);

/* Removes bytes from the front. */
void lr_buffer_consume(lr_buffer *buffer, size_t size);
