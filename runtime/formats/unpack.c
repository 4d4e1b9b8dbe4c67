#include "runtime/formats/unpack.h"

#include "runtime/formats/batch.h"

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

lr_status lr_unpacker_start_decompressing(lr_unpacker *unpacker, const lr_codec *codec,
                                          lr_buffer *text, lr_fault *fault)
{
    lr_buffer_swap(text, &unpacker->packed);
    unpacker->has_more = true;
    return lr_decompressor_new(codec, &unpacker->decompressor, fault);
}

static lr_buffer *after_decompressing(lr_unpacker *unpacker, lr_buffer *text)
{
    return unpacker->converter.encoding ? &unpacker->foreign : text;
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

static lr_status convert(lr_unpacker *unpacker, bool is_last, lr_buffer *out, lr_fault *fault)
{
    lr_text bytes = lr_buffer_view(&unpacker->foreign);
    LR_TRY(lr_converter_run(&unpacker->converter, &bytes, is_last, out, fault));
    lr_buffer_consume(&unpacker->foreign, unpacker->foreign.length - bytes.length);
    return LR_OK;
}

lr_status lr_unpacker_start_converting(lr_unpacker *unpacker, const char *encoding,
                                       bool is_complete, lr_buffer *text, lr_fault *fault)
{
    LR_TRY(lr_converter_open(&unpacker->converter, encoding, fault));
    lr_buffer_swap(text, &unpacker->foreign);
    return convert(unpacker, is_complete, text, fault);
}

lr_status lr_unpacker_step(lr_unpacker *unpacker, bool has_ended, lr_buffer *text, lr_fault *fault)
{
    if (unpacker->decompressor)
        LR_TRY(decompress(unpacker, has_ended, after_decompressing(unpacker, text), fault));
    if (unpacker->converter.encoding)
        LR_TRY(convert(unpacker, has_ended && !unpacker->has_more, text, fault));
    return LR_OK;
}

void lr_unpacker_release(lr_unpacker *unpacker)
{
    lr_decompressor_free(unpacker->decompressor);
    lr_converter_close(&unpacker->converter);
    lr_buffer_release(&unpacker->packed);
    lr_buffer_release(&unpacker->foreign);
}
