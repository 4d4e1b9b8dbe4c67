#include "runtime/formats/unpack.h"

#include "runtime/formats/batch.h"

#include <errno.h>
#include <inttypes.h>

void lr_buffer_consume(lr_buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->length -= size;
    memmove(buffer->data, buffer->data + size, buffer->length);
}

void lr_buffer_swap(lr_buffer *a, lr_buffer *b)
{
    const lr_buffer first = *a;
    *a = *b;
    *b = first;
}

lr_status lr_unpacker_set_encoding(lr_unpacker *unpacker, const char *encoding, lr_fault *fault)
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

lr_status lr_unpacker_start_decompressing(lr_unpacker *unpacker, const lr_codec *codec,
                                          lr_buffer *text, lr_fault *fault)
{
    lr_buffer_swap(text, &unpacker->packed);
    return lr_decompressor_new(codec, &unpacker->decompressor, fault);
}

static lr_buffer *after_decompressing(lr_unpacker *unpacker, lr_buffer *text)
{
    return unpacker->converts ? &unpacker->foreign : text;
}

lr_buffer *lr_unpacker_input(lr_unpacker *unpacker, lr_buffer *text)
{
    return unpacker->decompressor ? &unpacker->packed : after_decompressing(unpacker, text);
}

static lr_status decompress(lr_unpacker *unpacker, bool has_ended, lr_buffer *out, lr_fault *fault)
{
    lr_buffer *packed = &unpacker->packed;
    lr_text input = lr_text_slice(lr_buffer_view(packed), unpacker->packed_used, packed->length);
    const size_t before = out->length;
    LR_TRY(lr_decompressor_run(unpacker->decompressor, &input, LR_BATCH_BYTES, out, fault));
    unpacker->packed_used = packed->length - input.length;
    unpacker->has_more = out->length - before == LR_BATCH_BYTES;
    if (unpacker->has_more)
        return LR_OK;
    packed->length = unpacker->packed_used = 0;
    return has_ended ? lr_decompressor_finish(unpacker->decompressor, fault) : LR_OK;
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

lr_status lr_unpacker_start_converting(lr_unpacker *unpacker, bool is_complete, lr_buffer *text,
                                       lr_fault *fault)
{
    unpacker->converts = true;
    lr_buffer_swap(text, &unpacker->foreign);
    return convert(unpacker, is_complete, text, fault);
}

lr_status lr_unpacker_step(lr_unpacker *unpacker, bool has_ended, lr_buffer *text, lr_fault *fault)
{
    if (unpacker->decompressor)
        LR_TRY(decompress(unpacker, has_ended, after_decompressing(unpacker, text), fault));
    if (unpacker->converts)
        LR_TRY(convert(unpacker, has_ended && !unpacker->has_more, text, fault));
    return LR_OK;
}

void lr_unpacker_release(lr_unpacker *unpacker)
{
    lr_decompressor_free(unpacker->decompressor);
    if (unpacker->encoding)
        (void)iconv_close(unpacker->converter);
    lr_buffer_release(&unpacker->packed);
    lr_buffer_release(&unpacker->foreign);
}
