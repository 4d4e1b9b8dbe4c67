#include "runtime/engine/output.h"

#include <stdlib.h>

#include "runtime/data/schema/fit.h"

enum { FIRST_CAPACITY = 64, MAX_KEPT_ROWS = 16 * LR_BATCH_RECORDS };

/* ---- Choosing a writer's columns from the first rows ---- */

/* No token is held, because a run from a queue flushes its outputs within each batch. */
static lr_status hold_rows(void *writer, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    (void)from;
    return lr_writer_hold(writer, cx, rows.rows, rows.count);
}

static lr_status preview_rows(void *writer, lr_context *cx, lr_rows rows)
{
    return lr_writer_preview(writer, cx, rows.rows, rows.count);
}

static lr_status choose_columns(void *writer, bool has_ended, lr_batch *out, lr_fault *fault)
{
    (void)out;
    return lr_writer_choose_columns(writer, has_ended, fault);
}

static bool lacks_columns(const void *writer)
{
    return !lr_writer_has_columns(writer);
}

/* ---- Outputs ---- */

typedef struct lr_transcoding {
    lr_transcoder *transcoder;
    lr_buffer bytes; /* what it gave last */
} lr_transcoding;

lr_status lr_output_transcode(lr_output *output, lr_transcoder *transcoder)
{
    output->transcoding = calloc(1, sizeof *output->transcoding);
    if (!output->transcoding) {
        transcoder->free(transcoder);
        return LR_NOMEM;
    }
    output->transcoding->transcoder = transcoder;
    return LR_OK;
}

static lr_status open_transcoder(const lr_output_format *format, bool has_codec, lr_output *output,
                                 lr_fault *fault)
{
    lr_transcoder *transcoder = NULL;
    if (format->open_transcoder)
        LR_TRY(format->open_transcoder(output->writer, &transcoder, fault));
    else if (format->open_compressor && has_codec)
        LR_TRY(format->open_compressor(output->writer, &transcoder, fault));
    return transcoder ? lr_output_transcode(output, transcoder) : LR_OK;
}

lr_status lr_output_open(const lr_output_format *format, const lr_writer_options *options,
                         lr_output *out, lr_fault *fault)
{
    static const lr_operator_ops column_chooser = { hold_rows, choose_columns, lacks_columns,
                                                    .preview = preview_rows };
    *out = (lr_output){ format->line_encoder };
    if (out->encoder)
        return LR_OK;
    lr_writer *writer = NULL;
    LR_TRY(lr_writer_new(format, options, &writer, fault));
    *out =
        (lr_output){ lr_writer_encoder(writer), writer, .front = { &column_chooser, writer },
                     .inference = lr_writer_inference(writer), .stores_types = format->is_binary };
    const lr_status status = open_transcoder(format, options->codec != NULL, out, fault);
    if (status != LR_OK)
        lr_output_release(out);
    return status;
}

/* Replaces the parts with what the transcoder makes of them, which is all in the first. */
static lr_status transcode(lr_transcoding *transcoding, lr_text *parts, size_t count, bool is_last,
                           lr_fault *fault)
{
    lr_transcoder *transcoder = transcoding->transcoder;
    lr_buffer_clear(&transcoding->bytes);
    for (size_t i = 0; i < count; i++) {
        if (parts[i].length > 0)
            LR_TRY(transcoder->add(transcoder, parts[i], &transcoding->bytes, fault));
        parts[i] = LR_TEXT("");
    }
    if (is_last)
        LR_TRY(transcoder->finish(transcoder, &transcoding->bytes, fault));
    parts[0] = lr_buffer_view(&transcoding->bytes);
    return lr_buffer_status(&transcoding->bytes);
}

void lr_output_release(lr_output *output)
{
    if (output->transcoding) {
        output->transcoding->transcoder->free(output->transcoding->transcoder);
        lr_buffer_release(&output->transcoding->bytes);
        free(output->transcoding);
    }
    lr_writer_free(output->writer);
    *output = (lr_output){ 0 };
}

lr_status lr_output_frame(const lr_output *output, const lr_chunk *chunk,
                          lr_text parts[LR_FRAME_PARTS], lr_fault *fault)
{
    lr_frame frame = { LR_TEXT(""), LR_TEXT("") };
    if (output->writer)
        LR_TRY(lr_writer_frame(output->writer, chunk->row_count, chunk->bytes.length, &frame));
    parts[0] = frame.before;
    parts[1] = lr_buffer_view(&chunk->bytes);
    parts[2] = frame.after;
    return output->transcoding ? transcode(output->transcoding, parts, LR_FRAME_PARTS, false, fault)
                               : LR_OK;
}

lr_status lr_output_finish(const lr_output *output, lr_text *out, lr_fault *fault)
{
    *out = LR_TEXT("");
    if (output->writer)
        LR_TRY(lr_writer_finish(output->writer, out, fault));
    return output->transcoding ? transcode(output->transcoding, out, 1, true, fault) : LR_OK;
}

/* ---- Chunks ---- */

static lr_status grow(lr_chunk *chunk)
{
    const size_t capacity = chunk->capacity > 0 ? 2 * chunk->capacity : FIRST_CAPACITY;
    size_t *ends = reallocarray(chunk->row_ends, capacity, sizeof *ends);
    if (!ends)
        return LR_NOMEM;
    chunk->row_ends = ends;
    uint32_t *records = reallocarray(chunk->row_records, capacity, sizeof *records);
    if (!records)
        return LR_NOMEM;
    chunk->row_records = records;
    chunk->capacity = capacity;
    return LR_OK;
}

lr_status lr_chunk_add(lr_chunk *chunk, const lr_output *output, lr_context *cx, const lr_row *row,
                       uint32_t record)
{
    lr_row fitted;
    if (output->schema) {
        LR_TRY(lr_schema_fit(cx, output->schema, LR_FIT_LOSSLESS, row, &fitted));
        row = &fitted;
    }
    if (LR_UNLIKELY(chunk->row_count == chunk->capacity))
        LR_TRY(grow(chunk));
    LR_TRY(output->encoder->encode(output->encoder, cx, row, &chunk->bytes));
    chunk->row_ends[chunk->row_count] = chunk->bytes.length;
    chunk->row_records[chunk->row_count++] = record;
    return lr_buffer_status(&chunk->bytes);
}

void lr_chunk_cut(lr_chunk *chunk, size_t row_count)
{
    chunk->row_count = row_count;
    chunk->bytes.length = row_count > 0 ? chunk->row_ends[row_count - 1] : 0;
    chunk->bytes.failed = false;
}

void lr_chunk_take_back(lr_chunk *chunk, uint32_t record)
{
    size_t row_count = chunk->row_count;
    while (row_count > 0 && chunk->row_records[row_count - 1] == record)
        row_count--;
    lr_chunk_cut(chunk, row_count);
}

void lr_chunk_clear(lr_chunk *chunk)
{
    if (chunk->capacity > MAX_KEPT_ROWS)
        lr_chunk_release(chunk);
    lr_buffer_recycle(&chunk->bytes);
    chunk->row_count = chunk->rows_before = 0;
}

void lr_chunk_release(lr_chunk *chunk)
{
    lr_buffer_release(&chunk->bytes);
    free(chunk->row_ends);
    free(chunk->row_records);
    *chunk = (lr_chunk){ 0 };
}
