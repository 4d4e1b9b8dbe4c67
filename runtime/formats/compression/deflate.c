/* Deflate, bare and as gzip. */
#include "runtime/formats/compression/codec.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, BARE_WINDOW_BITS = -MAX_WBITS };

static lr_status start(z_stream *stream, int window_bits)
{
    const int result = stream->state ? inflateReset(stream) : inflateInit2(stream, window_bits);
    return result == Z_OK ? LR_OK : LR_NOMEM;
}

static lr_status start_gzip(void *state, lr_fault *fault)
{
    (void)fault;
    return start(state, GZIP_WINDOW_BITS);
}

static lr_status start_bare(void *state, lr_fault *fault)
{
    (void)fault;
    return start(state, BARE_WINDOW_BITS);
}

static lr_status run_step(void *state, lr_codec_step *step, lr_fault *fault)
{
    z_stream *stream = state;
    stream->next_in = (const Bytef *)step->input.data;
    stream->avail_in = (uInt)step->input.length;
    stream->next_out = (Bytef *)step->output;
    stream->avail_out = (uInt)step->room;
    const int result = inflate(stream, Z_NO_FLUSH);
    lr_codec_advance(step, stream->avail_in, stream->avail_out);
    switch (result) {
    case Z_OK:
    case Z_BUF_ERROR:
        return LR_OK;
    case Z_STREAM_END:
        return LR_END;
    case Z_MEM_ERROR:
        return LR_NOMEM;
    default:
        return lr_fail(fault, LR_MISMATCH, "%s", stream->msg ? stream->msg : zError(result));
    }
}

static void release(void *state)
{
    (void)inflateEnd(state);
}

const lr_codec lr_gzip = { "gzip", sizeof(z_stream), .start = start_gzip, .step = run_step,
                           .release = release };

/* Avro's writer for Python leaves three bytes of zlib's checksum after each block. */
const lr_codec lr_deflate = { "deflate",           sizeof(z_stream), .ignores_trailer = true,
                              .start = start_bare, .step = run_step, .release = release };
