#include "runtime/formats/compression/compress_block.h"

#include "runtime/base/library.h"

#include <snappy-c.h>
#define ZLIB_CONST
#include <zlib.h>

#define SNAPPY_FUNCTIONS(X) X(snappy_max_compressed_length) X(snappy_compress)
LR_LIBRARY_DECLARE(lr_snappy_compressor, SNAPPY_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_snappy_compressor, SNAPPY_FUNCTIONS, LR_SONAME_LIBSNAPPY)

enum { ZLIB_MEMORY_LEVEL = 8 };

static lr_status compress_snappy(lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    const lr_snappy_compressor *snappy = lr_snappy_compressor_load(fault);
    if (!snappy)
        return LR_IO;
    size_t size = snappy->snappy_max_compressed_length(bytes.length);
    char *room = lr_buffer_reserve(out, size);
    if (!room || snappy->snappy_compress(bytes.data, bytes.length, room, &size) != SNAPPY_OK)
        return LR_NOMEM;
    out->length += size;
    return LR_OK;
}

static lr_status compress_deflate(lr_text bytes, lr_buffer *out)
{
    z_stream stream = { .next_in = (const Bytef *)bytes.data, .avail_in = (uInt)bytes.length };
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return LR_NOMEM;
    stream.avail_out = (uInt)deflateBound(&stream, bytes.length);
    stream.next_out = (Bytef *)lr_buffer_reserve(out, stream.avail_out);
    const bool is_done = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    out->length += is_done ? stream.total_out : 0;
    (void)deflateEnd(&stream);
    return is_done ? LR_OK : LR_NOMEM;
}

lr_status lr_compress_block(const lr_codec *codec, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    if (bytes.length > INT32_MAX)
        return lr_fail(fault, LR_IO, "a block of more than 2 GiB cannot be compressed");
    return codec == &lr_snappy ? compress_snappy(bytes, out, fault) : compress_deflate(bytes, out);
}
