#include "runtime/formats/compression/codec.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MIN_ROOM_BYTES = 16 << 10, MAX_STEP_BYTES = 1 << 30, USUAL_RATIO = 4 };

struct lr_decompressor {
    const lr_codec *codec;
    bool is_started; /* the codec is ready for the next byte */
    bool is_inside;  /* a stream has begun and not ended */
    max_align_t state[];
};

const char *lr_codec_name(const lr_codec *codec)
{
    return codec->name;
}

lr_status lr_refuse_window(const lr_codec *codec, lr_fault *fault)
{
    return lr_fail(fault, LR_IO,
                   "its %s data needs more than %d MiB of memory; decompress it with `%s` first",
                   codec->name, 1 << (LR_MAX_WINDOW_BITS - 20), codec->name);
}

static lr_status explain(const lr_codec *codec, lr_status status, lr_fault *fault)
{
    return status == LR_MISMATCH ? lr_fail(fault, LR_MISMATCH, "its %s data is damaged (%s)",
                                           codec->name, fault->message)
                                 : status;
}

lr_status lr_decompressor_new(const lr_codec *codec, lr_decompressor **out, lr_fault *fault)
{
    lr_decompressor *self = *out = calloc(1, sizeof *self + codec->state_size);
    if (!self)
        return LR_NOMEM;
    self->codec = codec;
    self->is_started = true;
    const lr_status status = codec->start(self->state, fault);
    if (status != LR_OK) {
        lr_decompressor_free(self);
        *out = NULL;
    }
    return status;
}

void lr_decompressor_free(lr_decompressor *decompressor)
{
    if (decompressor)
        decompressor->codec->release(decompressor->state);
    free(decompressor);
}

/* Gives LR_END if there is no further stream at hand. */
static lr_status enter_stream(lr_decompressor *self, lr_text *input, lr_fault *fault)
{
    const lr_codec *codec = self->codec;
    if (!self->is_started && codec->ignores_trailer)
        *input = lr_text_slice(*input, input->length, input->length);
    while (!self->is_started && codec->has_padding && input->length > 0 && input->data[0] == 0)
        *input = lr_text_slice(*input, 1, input->length);
    if (input->length == 0)
        return LR_END;
    if (!self->is_started)
        LR_TRY(codec->start(self->state, fault));
    self->is_started = self->is_inside = true;
    return LR_OK;
}

lr_status lr_decompressor_run(lr_decompressor *decompressor, lr_text *input, size_t room,
                              lr_buffer *out, lr_fault *fault)
{
    const lr_codec *codec = decompressor->codec;
    if (!lr_buffer_reserve(out, room))
        return LR_NOMEM;
    for (const size_t end = out->length + room; out->length < end;) {
        lr_status status =
            decompressor->is_inside ? LR_OK : enter_stream(decompressor, input, fault);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status;
        lr_codec_step step = { lr_text_slice(*input, 0, MIN(input->length, MAX_STEP_BYTES)),
                               out->data + out->length, MIN(end - out->length, MAX_STEP_BYTES) };
        status = codec->step(decompressor->state, &step, fault);
        *input = lr_text_slice(*input, (size_t)(step.input.data - input->data), input->length);
        out->length = (size_t)(step.output - out->data);
        if (status == LR_END)
            decompressor->is_started = decompressor->is_inside = false;
        else if (status != LR_OK || (input->length == 0 && step.room > 0))
            return explain(codec, status, fault);
    }
    return LR_OK;
}

lr_status lr_decompressor_finish(const lr_decompressor *decompressor, lr_fault *fault)
{
    return decompressor->is_inside
               ? lr_fail(fault, LR_MISMATCH, "its %s data is cut short", decompressor->codec->name)
               : LR_OK;
}

static lr_status run_to_end(lr_decompressor *decompressor, lr_text block, uint64_t max_bytes,
                            lr_buffer *out, lr_fault *fault)
{
    const size_t start = out->length;
    for (size_t room = MAX(USUAL_RATIO * block.length, (size_t)MIN_ROOM_BYTES);;) {
        const size_t before = out->length;
        const uint64_t allowed = max_bytes - (before - start);
        if (room > allowed)
            room = allowed + 1;
        LR_TRY(lr_decompressor_run(decompressor, &block, room, out, fault));
        if (out->length - start > max_bytes)
            return LR_TOO_LARGE;
        if (out->length - before < room)
            return lr_decompressor_finish(decompressor, fault);
        room = out->length - start;
    }
}

lr_status lr_decompress_block(const lr_codec *codec, lr_text block, uint64_t max_bytes,
                              lr_buffer *out, lr_fault *fault)
{
    if (codec->block)
        return explain(codec, codec->block(block, max_bytes, out, fault), fault);
    lr_decompressor *decompressor = NULL;
    LR_TRY(lr_decompressor_new(codec, &decompressor, fault));
    /* An empty block has no stream, and so is cut short. */
    decompressor->is_inside = true;
    const lr_status status = run_to_end(decompressor, block, max_bytes, out, fault);
    lr_decompressor_free(decompressor);
    return status;
}
