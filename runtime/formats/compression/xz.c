#include "runtime/base/library.h"
#include "runtime/formats/compression/codec.h"

#include <lzma.h>

#define XZ_FUNCTIONS(X) X(lzma_stream_decoder) X(lzma_code) X(lzma_end)
LR_LIBRARY_DECLARE(lr_liblzma, XZ_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_liblzma, XZ_FUNCTIONS, LR_SONAME_LIBLZMA)

/* The decoder needs a little more than its window. */
enum { MAX_MEMORY_BYTES = (1 << LR_MAX_WINDOW_BITS) + (1 << 20) };

typedef struct xz_state {
    const lr_liblzma *library;
    lzma_stream stream;
} xz_state;

static lr_status start(void *state, lr_fault *fault)
{
    xz_state *self = state;
    self->library = lr_liblzma_load(fault);
    if (!self->library)
        return LR_IO;
    const lzma_ret result = self->library->lzma_stream_decoder(&self->stream, MAX_MEMORY_BYTES, 0);
    return result == LZMA_OK ? LR_OK : LR_NOMEM;
}

static lr_status run_step(void *state, lr_codec_step *step, lr_fault *fault)
{
    xz_state *self = state;
    lzma_stream *stream = &self->stream;
    stream->next_in = (const uint8_t *)step->input.data;
    stream->avail_in = step->input.length;
    stream->next_out = (uint8_t *)step->output;
    stream->avail_out = step->room;
    const lzma_ret result = self->library->lzma_code(stream, LZMA_RUN);
    lr_codec_advance(step, stream->avail_in, stream->avail_out);
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return LR_OK;
    case LZMA_STREAM_END:
        return LR_END;
    case LZMA_MEM_ERROR:
        return LR_NOMEM;
    case LZMA_MEMLIMIT_ERROR:
        return lr_refuse_window(&lr_xz, fault);
    case LZMA_OPTIONS_ERROR:
        return lr_fail(fault, LR_MISMATCH, "it names a filter that liblzma lacks");
    default:
        return lr_fail(fault, LR_MISMATCH, "a header or a block is not valid");
    }
}

static void release(void *state)
{
    xz_state *self = state;
    if (self->library)
        self->library->lzma_end(&self->stream);
}

const lr_codec lr_xz = { "xz",           sizeof(xz_state), .has_padding = true,
                         .start = start, .step = run_step, .release = release };
