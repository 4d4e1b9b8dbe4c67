#include "runtime/base/library.h"
#include "runtime/formats/compression/codec.h"

#include <snappy-c.h>

#define SNAPPY_FUNCTIONS(X) X(snappy_uncompressed_length) X(snappy_uncompress)
LR_LIBRARY_DECLARE(lr_libsnappy, SNAPPY_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_libsnappy, SNAPPY_FUNCTIONS, LR_SONAME_LIBSNAPPY)

/* Three bytes can stand for 64, so a block that claims more is not worth making room for. */
enum { MAX_RATIO = 22 };

static lr_status decompress(lr_text block, uint64_t max_bytes, lr_buffer *out, lr_fault *fault)
{
    const lr_libsnappy *snappy = lr_libsnappy_load(fault);
    if (!snappy)
        return LR_IO;
    size_t size = 0;
    if (snappy->snappy_uncompressed_length(block.data, block.length, &size) != SNAPPY_OK)
        return lr_fail(fault, LR_MISMATCH, "a block has no length");
    if (size > max_bytes)
        return LR_TOO_LARGE;
    if (size / MAX_RATIO > block.length)
        return lr_fail(fault, LR_MISMATCH, "a block is too short for its length");
    char *room = lr_buffer_reserve(out, size);
    if (!room)
        return LR_NOMEM;
    if (snappy->snappy_uncompress(block.data, block.length, room, &size) != SNAPPY_OK)
        return lr_fail(fault, LR_MISMATCH, "a block is not valid");
    out->length += size;
    return LR_OK;
}

const lr_codec lr_snappy = { "snappy", .block = decompress };
