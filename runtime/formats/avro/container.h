/* A walk through an object container file: a header, and then blocks of datums. The file may come
 * in pieces. Each call takes from the front of `rest`, or leaves that alone and fails: it gives
 * LR_AGAIN if there are too few bytes, and rejects a file that is damaged. */
#pragma once

#include "runtime/data/context.h"
#include "runtime/formats/avro/codec.h"

#define LR_AVRO_MAGIC "Obj\1"
enum { LR_AVRO_MARKER_SIZE = 16 };

typedef struct lr_avro_header {
    lr_text schema; /* its JSON, borrowed from the file */
    const lr_avro_codec *codec;
    char marker[LR_AVRO_MARKER_SIZE];
} lr_avro_header;

typedef struct lr_avro_block {
    uint64_t count;
    lr_text datums; /* borrowed from the file, or else from the buffer */
} lr_avro_block;

lr_status lr_avro_take_header(lr_context *cx, lr_text *rest, lr_avro_header *out);

/* A compressed block replaces what is in `unpacked`. Gives LR_TOO_LARGE if the block has more than
 * `max_bytes`, as it is stored or once it is unpacked. */
lr_status lr_avro_take_block(lr_context *cx, const lr_avro_header *header, lr_text *rest,
                             uint64_t max_bytes, lr_buffer *unpacked, lr_avro_block *out);
