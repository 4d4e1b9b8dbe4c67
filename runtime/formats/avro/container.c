#include "runtime/formats/avro/container.h"

#include "runtime/formats/avro/wire.h"

/* A header is read from its start again whenever more of it comes. Files have a few entries. */
enum { MAX_METADATA_ENTRIES = 10000, MAX_SCHEMA_MEBIBYTES = 8 };

static lr_status take_metadata(lr_context *cx, lr_text *rest, lr_text *schema, lr_text *codec)
{
    int64_t left = 0;
    for (uint32_t count = 0; count < MAX_METADATA_ENTRIES; count++, left--) {
        if (left == 0 && !lr_avro_take_count(rest, &left))
            return LR_AGAIN;
        if (left == 0)
            return LR_OK;
        lr_text key;
        lr_text value;
        if (!lr_avro_take_bytes(rest, &key) || !lr_avro_take_bytes(rest, &value))
            return LR_AGAIN;
        if (lr_text_is(key, "avro.schema"))
            *schema = value;
        if (lr_text_is(key, "avro.codec"))
            *codec = value;
    }
    return lr_reject(cx, "the Avro file's header is damaged");
}

lr_status lr_avro_take_header(lr_context *cx, lr_text *rest, lr_avro_header *out)
{
    const lr_text magic = LR_TEXT(LR_AVRO_MAGIC);
    if (!lr_text_starts_with(*rest, magic))
        return lr_text_starts_with(magic, *rest)
                   ? LR_AGAIN
                   : lr_reject(cx, "the bytes are not an Avro container file");
    lr_text ahead = lr_text_slice(*rest, magic.length, rest->length);
    lr_text codec = LR_TEXT("null");
    lr_text marker;
    out->schema = LR_TEXT("");
    LR_TRY(take_metadata(cx, &ahead, &out->schema, &codec));
    if (!lr_take_bytes(&ahead, LR_AVRO_MARKER_SIZE, &marker))
        return LR_AGAIN;
    memcpy(out->marker, marker.data, marker.length);
    if (!(out->codec = lr_avro_codec_named(codec)))
        return lr_reject(cx, "the Avro file's codec is `%.*s`, not " LR_AVRO_CODEC_NAMES,
                         LR_SHOW(codec));
    if (out->schema.length > (size_t)MAX_SCHEMA_MEBIBYTES << 20)
        return lr_reject(cx, "the Avro file's schema has more than %d MiB", MAX_SCHEMA_MEBIBYTES);
    *rest = ahead;
    return LR_OK;
}

static lr_status reject_block(lr_context *cx)
{
    return lr_reject(cx, "a block of the Avro file is damaged");
}

static lr_status take_size(lr_context *cx, lr_text *rest, uint64_t *out)
{
    const bool may_be_cut = rest->length < LR_VARINT_SIZE;
    int64_t size = 0;
    if (!lr_avro_take_long(rest, &size))
        return may_be_cut ? LR_AGAIN : reject_block(cx);
    *out = (uint64_t)size;
    return size >= 0 ? LR_OK : reject_block(cx);
}

lr_status lr_avro_take_block(lr_context *cx, const lr_avro_header *header, lr_text *rest,
                             uint64_t max_bytes, lr_buffer *unpacked, lr_avro_block *out)
{
    lr_text ahead = *rest;
    lr_text marker;
    uint64_t size = 0;
    LR_TRY(take_size(cx, &ahead, &out->count));
    LR_TRY(take_size(cx, &ahead, &size));
    if (size > max_bytes)
        return LR_TOO_LARGE;
    if (!lr_take_bytes(&ahead, size, &out->datums) ||
        !lr_take_bytes(&ahead, LR_AVRO_MARKER_SIZE, &marker))
        return LR_AGAIN;
    if (memcmp(marker.data, header->marker, marker.length) != 0)
        return reject_block(cx);
    if (header->codec->codec) {
        const lr_status status =
            lr_avro_decompress(header->codec, out->datums, max_bytes, unpacked, &cx->fault);
        if (status == LR_MISMATCH || status == LR_IO)
            return lr_reject(cx, "a block of the Avro file cannot be unpacked: %s",
                             cx->fault.message);
        LR_TRY(status);
        out->datums = lr_buffer_view(unpacked);
    }
    *rest = ahead;
    return LR_OK;
}
