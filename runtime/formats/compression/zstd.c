#include "runtime/formats/compression/codec.h"
#include "runtime/formats/compression/libzstd.h"

LR_LIBRARY_DEFINE(lr_libzstd, LR_ZSTD_FUNCTIONS, LR_SONAME_LIBZSTD)

typedef struct zstd_state {
    const lr_libzstd *library;
    ZSTD_DCtx *decoder;
} zstd_state;

static lr_status start(void *state, lr_fault *fault)
{
    zstd_state *self = state;
    if (self->decoder)
        return LR_OK;
    self->library = lr_libzstd_load(fault);
    if (!self->library)
        return LR_IO;
    self->decoder = self->library->ZSTD_createDCtx();
    if (!self->decoder)
        return LR_NOMEM;
    (void)self->library->ZSTD_DCtx_setParameter(self->decoder, ZSTD_d_windowLogMax,
                                                LR_MAX_WINDOW_BITS);
    return LR_OK;
}

static lr_status run_step(void *state, lr_codec_step *step, lr_fault *fault)
{
    const zstd_state *self = state;
    ZSTD_inBuffer input = { step->input.data, step->input.length, 0 };
    ZSTD_outBuffer output = { step->output, step->room, 0 };
    const size_t result = self->library->ZSTD_decompressStream(self->decoder, &output, &input);
    lr_codec_advance(step, input.size - input.pos, output.size - output.pos);
    switch (self->library->ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result == 0 ? LR_END : LR_OK;
    case ZSTD_error_memory_allocation:
        return LR_NOMEM;
    case ZSTD_error_frameParameter_windowTooLarge:
        return lr_refuse_window(&lr_zstd, fault);
    default:
        return lr_fail(fault, LR_MISMATCH, "%s", self->library->ZSTD_getErrorName(result));
    }
}

static void release(void *state)
{
    const zstd_state *self = state;
    if (self->decoder)
        (void)self->library->ZSTD_freeDCtx(self->decoder);
}

const lr_codec lr_zstd = { "zstd", sizeof(zstd_state), .start = start, .step = run_step,
                           .release = release };
