/* trash://, a sink that takes every row and stores none. */
#include "runtime/connectors/address.h"

#include <stdlib.h>

static lr_status encode_nothing(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                                lr_buffer *out)
{
    (void)encoder, (void)cx, (void)row, (void)out;
    return LR_OK;
}

static void discard_chunk(lr_sink *sink, lr_chunk *chunk)
{
    (void)sink;
    chunk->done(chunk, LR_OK, NULL);
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    (void)keep, (void)fault;
    free(sink);
    return LR_OK;
}

static lr_status open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                           lr_fault *fault)
{
    static const lr_sink_ops ops = { .write = discard_chunk, .close = close_sink };
    static const lr_encoder encoder = { .encode = encode_nothing };
    (void)options;
    if (strcmp(address, LR_TRASH_ADDRESS) != 0)
        return lr_fail(fault, LR_USAGE, "nothing may follow `" LR_TRASH_ADDRESS "`");
    if (!(*out = calloc(1, sizeof **out)))
        return LR_NOMEM;
    (*out)->ops = &ops;
    (*out)->output.encoder = &encoder;
    return LR_OK;
}

const lr_scheme lr_trash_scheme = { LR_TRASH_ADDRESS, .open_sink = open_sink };
