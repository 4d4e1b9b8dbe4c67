#include "runtime/formats/avro/codec.h"

#include "runtime/formats/compression/compress_block.h"

#include <zlib.h>

static const lr_avro_codec codecs[] = {
    { "null", NULL },       { "deflate", &lr_deflate }, { "snappy", &lr_snappy },
    { "bzip2", &lr_bzip2 }, { "xz", &lr_xz },           { "zstandard", &lr_zstd },
};

const lr_avro_codec *lr_avro_codec_named(lr_text name)
{
    for (size_t i = 0; i < LR_COUNT(codecs); i++)
        if (lr_text_is(name, codecs[i].name))
            return &codecs[i];
    return NULL;
}

/* Snappy has no checksum of its own, so Avro puts this after each block, in big-endian order. */
static uint32_t checksum_of(lr_text datums)
{
    return __builtin_bswap32((uint32_t)crc32_z(0, (const Bytef *)datums.data, datums.length));
}

lr_status lr_avro_compress(const lr_avro_codec *codec, lr_text datums, lr_buffer *out,
                           lr_fault *fault)
{
    lr_buffer_clear(out);
    LR_TRY(lr_compress_block(codec->codec, datums, out, fault));
    if (codec->codec == &lr_snappy)
        lr_buffer_append(out, &(uint32_t){ checksum_of(datums) }, sizeof(uint32_t));
    return lr_buffer_status(out);
}

lr_status lr_avro_decompress(const lr_avro_codec *codec, lr_text block, uint64_t max_bytes,
                             lr_buffer *out, lr_fault *fault)
{
    lr_buffer_clear(out);
    if (codec->codec != &lr_snappy)
        return lr_decompress_block(codec->codec, block, max_bytes, out, fault);
    if (block.length < sizeof(uint32_t))
        return lr_fail(fault, LR_MISMATCH, "its snappy data is cut short");
    block.length -= sizeof(uint32_t);
    LR_TRY(lr_decompress_block(&lr_snappy, block, max_bytes, out, fault));
    return checksum_of(lr_buffer_view(out)) == lr_load32(block.data + block.length)
               ? LR_OK
               : lr_fail(fault, LR_MISMATCH, "its snappy data is damaged (wrong checksum)");
}
