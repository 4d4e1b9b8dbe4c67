#include "runtime/connectors/held_rows.h"

#include "runtime/engine/operators/results.h"
#include "runtime/formats/packed/packed.h"

#include <stdlib.h>

static void release_rows(void *held)
{
    lr_spill_buffer_release(&((lr_held_rows *)held)->bytes);
}

lr_held_rows *lr_held_rows_new(lr_arena *arena, const char *name)
{
    lr_held_rows *held = LR_NEW(arena, lr_held_rows);
    if (held)
        held->name = name;
    return held && lr_arena_defer(arena, release_rows, held) == LR_OK ? held : NULL;
}

static lr_status refuse_address(lr_fault *fault)
{
    return lr_fail(fault, LR_USAGE, "`" LR_HELD_ADDRESS "` is only for a pipeline's conditions");
}

/* ---- Storing ---- */

typedef struct held_sink {
    lr_sink sink;
    lr_held_rows *held;
} held_sink;

static lr_status encode_row(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                            lr_buffer *out)
{
    (void)encoder;
    uint32_t length = 0;
    lr_buffer_append(out, &length, sizeof length);
    const size_t start = out->length;
    LR_TRY(lr_pack_row(cx, row, out));
    LR_TRY(lr_buffer_status(out));
    if (out->length - start > UINT32_MAX)
        return lr_reject_limit(cx, record_memory);
    length = (uint32_t)(out->length - start);
    memcpy(out->data + start - sizeof length, &length, sizeof length);
    return LR_OK;
}

static void store_chunk(lr_sink *sink, lr_chunk *chunk)
{
    lr_held_rows *held = ((held_sink *)sink)->held;
    lr_fault fault;
    held->count += chunk->row_count;
    chunk->done(chunk, lr_spill_buffer_add(&held->bytes, lr_buffer_view(&chunk->bytes), &fault),
                &fault);
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    lr_held_rows *held = ((held_sink *)sink)->held;
    free(sink);
    return keep ? lr_spill_buffer_seal(&held->bytes, fault) : LR_OK;
}

static lr_status open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                           lr_fault *fault)
{
    static const lr_sink_ops ops = { .write = store_chunk, .close = close_sink };
    static const lr_encoder encoder = { .encode = encode_row };
    (void)address;
    if (!options->held_rows)
        return refuse_address(fault);
    if (options->is_fed_by_queue)
        return lr_fail(fault, LR_USAGE,
                       "the condition `%s` waits for the end of its input, and a queue has none",
                       options->held_rows->name);
    held_sink *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (held_sink){ { &ops, .output.encoder = &encoder }, options->held_rows };
    *out = &self->sink;
    return LR_OK;
}

/* ---- Reading ---- */

typedef struct held_source {
    lr_source source;
    const lr_held_rows *held;
    uint64_t offset;
    lr_buffer window; /* the bytes from `offset` on */
    lr_results results;
} held_source;

/* Reads a batch's worth of bytes, or more if the next row needs them. */
static lr_status fill_window(held_source *self, lr_fault *fault)
{
    const lr_spill_buffer *bytes = &self->held->bytes;
    uint32_t length = 0;
    LR_TRY(lr_spill_buffer_read(bytes, self->offset, (char *)&length, sizeof length, fault));
    const uint64_t left = bytes->size - self->offset;
    const uint64_t wanted = sizeof length + (uint64_t)length + LR_BATCH_BYTES;
    const size_t size = (size_t)(wanted < left ? wanted : left);
    lr_buffer_recycle(&self->window);
    if (!lr_buffer_reserve(&self->window, size))
        return LR_NOMEM;
    self->window.length = size;
    return lr_spill_buffer_read(bytes, self->offset, self->window.data, size, fault);
}

static lr_status read_rows(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    (void)wait_ms;
    held_source *self = (held_source *)source;
    if (self->offset == self->held->bytes.size)
        return LR_END;
    LR_TRY(fill_window(self, fault));
    lr_text rest = lr_buffer_view(&self->window);
    while (rest.length >= sizeof(uint32_t) && batch->count < LR_BATCH_RECORDS) {
        const size_t end = sizeof(uint32_t) + lr_load32(rest.data);
        if (end > rest.length)
            break;
        LR_TRY(lr_results_add(&self->results, batch, lr_text_slice(rest, sizeof(uint32_t), end),
                              NULL));
        rest = lr_text_slice(rest, end, rest.length);
        self->offset += end;
    }
    return LR_OK;
}

static lr_status close_source(lr_source *source, lr_fault *fault)
{
    (void)fault;
    held_source *self = (held_source *)source;
    lr_results_release(&self->results);
    lr_buffer_release(&self->window);
    free(self);
    return LR_OK;
}

static lr_status open_source(const char *const *addresses, size_t count,
                             const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    static const lr_source_ops ops = { .read = read_rows, .close = close_source };
    (void)addresses, (void)count;
    if (!options->held_rows)
        return refuse_address(fault);
    held_source *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (held_source){ { &ops }, options->held_rows, .results.name = options->held_rows->name };
    *out = &self->source;
    return LR_OK;
}

const lr_scheme lr_held_scheme = { LR_HELD_ADDRESS, open_source, open_sink };
