#include "runtime/formats/unpack.h"

#include "runtime/formats/batch.h"

#include <errno.h>
#include <inttypes.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };

void lr_buffer_consume(lr_buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->length -= size;
    memmove(buffer->data, buffer->data + size, buffer->length);
}

lr_status lr_unpacker_convert_from(lr_unpacker *unpacker, const char *encoding, lr_fault *fault)
{
    unpacker->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)unpacker->converter == -1)
        return errno == ENOMEM
                   ? LR_NOMEM
                   : lr_fail(fault, LR_USAGE, "unknown encoding `%s`; `iconv --list` names them",
                             encoding);
    unpacker->encoding = encoding;
    return LR_OK;
}

lr_status lr_unpacker_inflate(lr_unpacker *unpacker)
{
    if (inflateInit2(&unpacker->zlib, GZIP_WINDOW_BITS) != Z_OK)
        return LR_NOMEM;
    unpacker->inflates = true;
    return LR_OK;
}

static lr_buffer *after_inflating(lr_unpacker *unpacker, lr_buffer *text)
{
    return unpacker->encoding ? &unpacker->foreign : text;
}

lr_buffer *lr_unpacker_input(lr_unpacker *unpacker, lr_buffer *text)
{
    return unpacker->inflates ? &unpacker->packed : after_inflating(unpacker, text);
}

static lr_status inflate_some(lr_unpacker *unpacker, bool has_ended, lr_buffer *out,
                              lr_fault *fault)
{
    z_stream *zlib = &unpacker->zlib;
    zlib->next_out = (Bytef *)lr_buffer_reserve(out, LR_BATCH_BYTES);
    if (!zlib->next_out)
        return LR_NOMEM;
    zlib->avail_out = LR_BATCH_BYTES;
    zlib->next_in = (Bytef *)unpacker->packed.data;
    zlib->avail_in = (uInt)unpacker->packed.length;
    unpacker->is_inside_member |= zlib->avail_in > 0;
    const int result = inflate(zlib, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR)
        return LR_NOMEM;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return lr_fail(fault, LR_IO, "its gzip data is damaged (%s)",
                       zlib->msg ? zlib->msg : zError(result));
    out->length += LR_BATCH_BYTES - zlib->avail_out;
    lr_buffer_consume(&unpacker->packed, unpacker->packed.length - zlib->avail_in);
    unpacker->has_more = zlib->avail_out == 0 || zlib->avail_in > 0;
    if (result == Z_STREAM_END) {
        unpacker->is_inside_member = false;
        (void)inflateReset(zlib);
    }
    if (has_ended && !unpacker->has_more && unpacker->is_inside_member)
        return lr_fail(fault, LR_IO, "its gzip data is cut short");
    return LR_OK;
}

static lr_status convert(lr_unpacker *unpacker, bool has_ended, lr_buffer *out, lr_fault *fault)
{
    char *from = unpacker->foreign.data;
    size_t left = unpacker->foreign.length;
    int problem = E2BIG;
    while (left > 0 && problem == E2BIG) {
        size_t room = LR_BATCH_BYTES;
        char *to = lr_buffer_reserve(out, room);
        if (!to)
            return LR_NOMEM;
        problem = iconv(unpacker->converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        out->length += LR_BATCH_BYTES - room;
    }
    unpacker->converted_bytes += unpacker->foreign.length - left;
    lr_buffer_consume(&unpacker->foreign, unpacker->foreign.length - left);
    if (left > 0 && (problem == EILSEQ || has_ended))
        return lr_fail(fault, LR_IO, "byte %" PRIu64 " is not valid %s; check --encoding",
                       unpacker->converted_bytes + 1, unpacker->encoding);
    return LR_OK;
}

lr_status lr_unpacker_step(lr_unpacker *unpacker, bool has_ended, lr_buffer *text, lr_fault *fault)
{
    if (unpacker->inflates)
        LR_TRY(inflate_some(unpacker, has_ended, after_inflating(unpacker, text), fault));
    if (unpacker->encoding)
        LR_TRY(convert(unpacker, has_ended && !unpacker->has_more, text, fault));
    return LR_OK;
}

void lr_unpacker_release(lr_unpacker *unpacker)
{
    if (unpacker->inflates)
        (void)inflateEnd(&unpacker->zlib);
    if (unpacker->encoding)
        (void)iconv_close(unpacker->converter);
    lr_buffer_release(&unpacker->packed);
    lr_buffer_release(&unpacker->foreign);
}
