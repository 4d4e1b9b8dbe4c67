#include "runtime/base/library.h"
#include "runtime/formats/compression/codec.h"

#include <bzlib.h>

#define BZIP2_FUNCTIONS(X) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
LR_LIBRARY_DECLARE(lr_libbz2, BZIP2_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_libbz2, BZIP2_FUNCTIONS, LR_SONAME_LIBBZ2)

typedef struct bzip2_state {
    const lr_libbz2 *library;
    bz_stream stream;
} bzip2_state;

static void release(void *state)
{
    bzip2_state *self = state;
    if (self->stream.state)
        (void)self->library->BZ2_bzDecompressEnd(&self->stream);
}

static lr_status start(void *state, lr_fault *fault)
{
    bzip2_state *self = state;
    release(self);
    self->library = lr_libbz2_load(fault);
    if (!self->library)
        return LR_IO;
    return self->library->BZ2_bzDecompressInit(&self->stream, 0, 0) == BZ_OK ? LR_OK : LR_NOMEM;
}

static lr_status run_step(void *state, lr_codec_step *step, lr_fault *fault)
{
    bzip2_state *self = state;
    bz_stream *stream = &self->stream;
    stream->next_in = (char *)step->input.data;
    stream->avail_in = (unsigned)step->input.length;
    stream->next_out = step->output;
    stream->avail_out = (unsigned)step->room;
    const int result = self->library->BZ2_bzDecompress(stream);
    lr_codec_advance(step, stream->avail_in, stream->avail_out);
    switch (result) {
    case BZ_OK:
        return LR_OK;
    case BZ_STREAM_END:
        return LR_END;
    case BZ_MEM_ERROR:
        return LR_NOMEM;
    case BZ_DATA_ERROR_MAGIC:
        return lr_fail(fault, LR_MISMATCH, "a stream has no header");
    default:
        return lr_fail(fault, LR_MISMATCH, "a block is not valid");
    }
}

const lr_codec lr_bzip2 = { "bzip2", sizeof(bzip2_state), .start = start, .step = run_step,
                            .release = release };
