/* How rows become bytes for one sink, and the chunks that those bytes are passed on in. */
#pragma once

#include "runtime/engine/operator.h"
#include "runtime/formats/output_formats.h"

typedef struct lr_output {
    const lr_encoder *encoder; /* may be NULL if `front` takes every row */
    lr_writer *writer;         /* optional: the encoder's writer, which frames each chunk */
    const lr_schema *schema;   /* optional: a store's own, to which rows are fitted without loss */
    lr_operator front;         /* optional: takes the rows in place of the encoder while active */
    struct lr_transcoding *transcoding; /* optional: the last stage, after the writer's frames */
    /* Optional: what works out the columns while `front` is active; see input_columns.h. */
    struct lr_schema_inference *inference;
    bool stores_types; /* of its columns, and not just their names */
} lr_output;

/* An output in that format, which needs releasing. */
lr_status lr_output_open(const lr_output_format *format, const lr_writer_options *options,
                         lr_output *out, lr_fault *fault);
void lr_output_release(lr_output *output);

/* Passes all the bytes of an output that has no transcoder yet through this one. It takes the
 * transcoder over, even if it fails. */
lr_status lr_output_transcode(lr_output *output, lr_transcoder *transcoder);

/* A chunk is passed on once it is larger than this, so that no batch's output is held whole. */
enum { LR_PIECE_BYTES = 8 * LR_BATCH_BYTES };

/* The encoded rows of a batch, or of a piece of one. A zeroed chunk is empty. A sink may read it
 * until it calls `done`. It gets one without rows only if it has a writer, whose frame may carry
 * the rows that were held back. */
typedef struct lr_chunk lr_chunk;
struct lr_chunk {
    lr_buffer bytes;
    size_t *row_ends;      /* where each row ends in `bytes` */
    uint32_t *row_records; /* which of the batch's records each row came from */
    size_t row_count;
    size_t capacity;
    uint32_t rows_before; /* how many rows of the first record went in earlier chunks */
    const lr_batch *batch;
    lr_chunk *next; /* the sink's to use */

    /* The sink calls these from any one thread at a time, holding no lock of its own. It calls
     * `refuse` for each row that can never be stored, whose record is then rejected. It calls
     * `done` once, with LR_OK if all the other rows are safe. `done` may write error records and
     * acknowledge the batch. */
    void (*refuse)(lr_chunk *chunk, size_t row, const char *reason);
    void (*done)(lr_chunk *chunk, lr_status status, const lr_fault *fault);
    void *owner; /* for those two */
};

static inline lr_text lr_chunk_row(const lr_chunk *chunk, size_t row)
{
    return lr_text_slice(lr_buffer_view(&chunk->bytes), row > 0 ? chunk->row_ends[row - 1] : 0,
                         chunk->row_ends[row]);
}

/* Fits a row to the output's schema, if it has one, and appends it. */
lr_status lr_chunk_add(lr_chunk *chunk, const lr_output *output, lr_context *cx, const lr_row *row,
                       uint32_t record);

/* Keeps the first `row_count` rows, and nothing that a failure left after them. */
void lr_chunk_cut(lr_chunk *chunk, size_t row_count);

/* Removes the newest record's rows, and whatever a failure left of another. */
void lr_chunk_take_back(lr_chunk *chunk, uint32_t record);
void lr_chunk_clear(lr_chunk *chunk);
void lr_chunk_release(lr_chunk *chunk);

/* The bytes to store for a chunk, in order. They last until the next frame or the finish. With a
 * transcoder, the chunk's rows may come out only with a later frame, or at the finish. */
enum { LR_FRAME_PARTS = 3 };
lr_status lr_output_frame(const lr_output *output, const lr_chunk *chunk,
                          lr_text parts[LR_FRAME_PARTS], lr_fault *fault);

/* The bytes to store after the last chunk. A frame after this starts another file. */
lr_status lr_output_finish(const lr_output *output, lr_text *out, lr_fault *fault);
