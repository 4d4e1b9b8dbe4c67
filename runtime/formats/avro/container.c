/* Reading object container files. */
#include "runtime/base/library.h"
#include "runtime/formats/avro/read.h"
#include "runtime/formats/avro/write.h"
#include "runtime/formats/protobuf/wire.h"

#define ZLIB_CONST
#include <zlib.h>

enum { INFLATED_AT_A_TIME = 1 << 12 };

/* Replaces the block with what it holds. Gives LR_MISMATCH if it is damaged, and LR_TOO_LARGE if it
 * holds more than `room` bytes. */
typedef lr_status unpacker(lr_context *cx, uint64_t room, lr_text *block);

typedef struct lr_avro_codec {
    const char *name;
    unpacker *unpack; /* NULL if there is nothing to do */
} lr_avro_codec;

static lr_status inflate_all(z_stream *stream, uint64_t room, lr_buffer *out)
{
    int result = Z_OK;
    while (result == Z_OK && out->length <= room) {
        stream->next_out = (Bytef *)lr_buffer_reserve(out, INFLATED_AT_A_TIME);
        stream->avail_out = INFLATED_AT_A_TIME;
        result = stream->next_out ? inflate(stream, Z_NO_FLUSH) : Z_MEM_ERROR;
        out->length += INFLATED_AT_A_TIME - stream->avail_out;
    }
    if (result == Z_MEM_ERROR)
        return LR_NOMEM;
    return out->length > room ? LR_TOO_LARGE : result == Z_STREAM_END ? LR_OK : LR_MISMATCH;
}

static lr_status unpack_deflate(lr_context *cx, uint64_t room, lr_text *block)
{
    z_stream stream = { .next_in = (const Bytef *)block->data, .avail_in = (uInt)block->length };
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return LR_NOMEM;
    lr_buffer unpacked = { 0 };
    const lr_status status = inflate_all(&stream, room, &unpacked);
    (void)inflateEnd(&stream);
    if (status == LR_OK)
        *block = (lr_text){ lr_arena_copy(&cx->arena, lr_buffer_view(&unpacked)), unpacked.length };
    lr_buffer_release(&unpacked);
    return block->data ? status : LR_NOMEM;
}

/* Declared here so that the build does not need the library. It gives 0 for success. */
int snappy_uncompress(const char *packed, size_t packed_size, char *out, size_t *size);
#define SNAPPY_FUNCTIONS(X) X(snappy_uncompress)
LR_LIBRARY_DECLARE(lr_snappy, SNAPPY_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_snappy, SNAPPY_FUNCTIONS, "libsnappy.so.1")

/* Snappy starts with the unpacked size, and Avro adds a big-endian checksum. */
static lr_status unpack_snappy(lr_context *cx, uint64_t room, lr_text *block)
{
    const lr_snappy *snappy = lr_snappy_load(&cx->fault);
    if (!snappy)
        return LR_REJECT;
    uint64_t claimed = 0;
    lr_text after_size = *block;
    if (!lr_take_varint(&after_size, &claimed) || after_size.length < sizeof(uint32_t))
        return LR_MISMATCH;
    if (claimed > room)
        return LR_TOO_LARGE;
    size_t size = claimed;
    char *unpacked = lr_arena_alloc(&cx->arena, size);
    if (!unpacked)
        return LR_NOMEM;
    const size_t packed_size = block->length - sizeof(uint32_t);
    const uint32_t checksum = __builtin_bswap32(lr_load32(block->data + packed_size));
    if (snappy->snappy_uncompress(block->data, packed_size, unpacked, &size) != 0 ||
        crc32_z(0, (const Bytef *)unpacked, size) != checksum)
        return LR_MISMATCH;
    *block = (lr_text){ unpacked, size };
    return LR_OK;
}

static const lr_avro_codec codecs[] = { { "null", NULL },
                                        { "deflate", unpack_deflate },
                                        { "snappy", unpack_snappy } };

static lr_status read_metadata(lr_context *cx, lr_text *rest, lr_text *schema, lr_text *codec)
{
    for (int64_t left = 0;; left--) {
        if (left == 0)
            LR_TRY(lr_avro_take_count(cx, rest, &left));
        if (left == 0)
            return LR_OK;
        lr_text key;
        lr_text value;
        LR_TRY(lr_avro_take_bytes(cx, rest, &key));
        LR_TRY(lr_avro_take_bytes(cx, rest, &value));
        if (lr_text_is(key, "avro.schema"))
            *schema = value;
        if (lr_text_is(key, "avro.codec"))
            *codec = value;
    }
}

lr_status lr_avro_open(lr_context *cx, lr_text bytes, lr_avro_file *out)
{
    const lr_text magic = LR_TEXT(LR_AVRO_MAGIC);
    if (!lr_text_starts_with(bytes, magic))
        return lr_reject(cx, "the bytes are not an Avro container file");
    *out = (lr_avro_file){ .rest = lr_text_slice(bytes, magic.length, bytes.length) };
    lr_text schema = LR_TEXT("");
    lr_text codec = lr_text_of(codecs[0].name);
    LR_TRY(read_metadata(cx, &out->rest, &schema, &codec));
    if (!lr_take_bytes(&out->rest, LR_AVRO_MARKER_SIZE, &out->marker))
        return lr_reject(cx, "the Avro file's header is cut short");
    for (size_t i = 0; i < LR_COUNT(codecs); i++)
        if (lr_text_is(codec, codecs[i].name))
            out->codec = &codecs[i];
    if (!out->codec)
        return lr_reject(cx, "the Avro file's codec is `%.*s`, not null, deflate or snappy",
                         LR_SHOW(codec));
    if (schema.length > cx->limits.record_bytes)
        return lr_reject_limit(cx, record_bytes);
    const lr_status status = lr_schema_parse_avro(&cx->arena, schema, &out->schema, &cx->fault);
    return status == LR_INVALID ? LR_REJECT : status;
}

static lr_status next_block(lr_context *cx, lr_avro_file *file)
{
    if (file->block.length > 0)
        return lr_reject(cx, "a block of the Avro file holds more than its count says");
    if (file->rest.length == 0)
        return LR_END;
    lr_text marker;
    LR_TRY(lr_avro_take_long(cx, &file->rest, &file->left_in_block));
    LR_TRY(lr_avro_take_bytes(cx, &file->rest, &file->block));
    const bool is_whole = lr_take_bytes(&file->rest, LR_AVRO_MARKER_SIZE, &marker) &&
                          lr_text_equal(marker, file->marker) && file->left_in_block >= 0;
    lr_status status = is_whole ? LR_OK : LR_MISMATCH;
    if (is_whole && file->codec->unpack)
        status =
            file->codec->unpack(cx, cx->limits.blob_bytes - file->unpacked_bytes, &file->block);
    if (status == LR_TOO_LARGE)
        return lr_reject_limit(cx, blob_bytes);
    file->unpacked_bytes += file->block.length;
    return status == LR_MISMATCH ? lr_reject(cx, "a block of the Avro file is cut short or damaged")
                                 : status;
}

lr_status lr_avro_next(lr_context *cx, lr_avro_file *file, lr_value *out)
{
    while (file->left_in_block == 0)
        LR_TRY(next_block(cx, file));
    file->left_in_block--;
    return lr_avro_read(cx, file->schema, &file->block, out);
}
