#include "runtime/formats/compression/compress.h"
#include "runtime/formats/compression/libzstd.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    ROOM_BYTES = 128 << 10,
    JOB_BYTES = 2 << 20, /* for each thread; the library's own choice takes four times the memory */
    MAX_THREADS = 4,
};

typedef struct zstd_compressor {
    lr_transcoder transcoder;
    const lr_libzstd *zstd;
    ZSTD_CCtx *context;
} zstd_compressor;

static lr_status compress(const zstd_compressor *self, lr_text bytes, ZSTD_EndDirective directive,
                          lr_buffer *out, lr_fault *fault)
{
    const lr_libzstd *zstd = self->zstd;
    ZSTD_inBuffer input = { bytes.data, bytes.length, 0 };
    size_t left = 0;
    do {
        ZSTD_outBuffer output = { lr_buffer_reserve(out, ROOM_BYTES), ROOM_BYTES, 0 };
        if (!output.dst)
            return LR_NOMEM;
        left = zstd->ZSTD_compressStream2(self->context, &output, &input, directive);
        if (zstd->ZSTD_isError(left))
            return lr_fail(fault, LR_IO, "cannot compress the output: %s",
                           zstd->ZSTD_getErrorName(left));
        out->length += output.pos;
    } while (directive == ZSTD_e_end ? left > 0 : input.pos < input.size);
    return LR_OK;
}

static lr_status add(lr_transcoder *transcoder, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    return compress((zstd_compressor *)transcoder, bytes, ZSTD_e_continue, out, fault);
}

static lr_status finish(lr_transcoder *transcoder, lr_buffer *out, lr_fault *fault)
{
    return compress((zstd_compressor *)transcoder, LR_TEXT(""), ZSTD_e_end, out, fault);
}

static void free_compressor(lr_transcoder *transcoder)
{
    zstd_compressor *self = (zstd_compressor *)transcoder;
    (void)self->zstd->ZSTD_freeCCtx(self->context);
    free(self);
}

lr_status lr_zstd_compressor_open(uint32_t max_threads, lr_transcoder **out, lr_fault *fault)
{
    const lr_libzstd *zstd = lr_libzstd_load(fault);
    if (!zstd)
        return LR_IO;
    zstd_compressor *self = malloc(sizeof *self);
    ZSTD_CCtx *context = self ? zstd->ZSTD_createCCtx() : NULL;
    if (!context) {
        free(self);
        return LR_NOMEM;
    }
    *self = (zstd_compressor){ { .add = add, .finish = finish, .free = free_compressor },
                               zstd,
                               context };
    (void)zstd->ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    /* A library that was built without threads refuses these, and works in the caller's. */
    if (max_threads > 1) {
        (void)zstd->ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers,
                                           (int)MIN(max_threads, MAX_THREADS));
        (void)zstd->ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, JOB_BYTES);
    }
    *out = &self->transcoder;
    return LR_OK;
}
