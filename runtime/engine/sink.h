/* Where rows, or error records, go. A connector's struct starts with an lr_sink. */
#ifndef LR_ENGINE_SINK_H
#define LR_ENGINE_SINK_H

#include "runtime/formats/batch.h"
#include "runtime/formats/output_formats.h"

/* How workers must turn rows into bytes for one output. */
typedef struct lr_output {
    const lr_encoder *encoder;
    lr_writer *writer;       /* optional: the encoder's writer, which may hold the first rows */
    const lr_schema *schema; /* optional: a store's own, to which rows are fitted without loss */
} lr_output;

/* The encoded rows of one batch. It stays valid, and the sink's to read, until `done`. It has no
 * rows only if the sink has a writer, which may have held rows to give with its frame. */
typedef struct lr_chunk lr_chunk;
struct lr_chunk {
    lr_text bytes;
    const size_t *row_ends;      /* where each row ends in `bytes` */
    const uint32_t *row_records; /* which of the batch's records each came from */
    size_t row_count;
    const lr_batch *batch;
    lr_chunk *next; /* the sink's to use */

    /* The sink calls these from any one thread at a time, holding no lock of its own: `refuse` for
     * each row that can never be stored, whose record is then rejected; `done` once, with LR_OK
     * when all the others are safe. `done` may write error records and settle the batch. */
    void (*refuse)(lr_chunk *chunk, size_t row, const char *reason);
    void (*done)(lr_chunk *chunk, lr_status status, const lr_fault *fault);
};

static inline lr_text lr_chunk_row(const lr_chunk *chunk, size_t row)
{
    return lr_text_slice(chunk->bytes, row > 0 ? chunk->row_ends[row - 1] : 0,
                         chunk->row_ends[row]);
}

/* All that is known of a rejected record. */
typedef struct lr_error {
    const lr_record *record; /* its original bytes, and its message's attributes */
    const lr_origin *origin;
    uint64_t position; /* from 1 */
    lr_text header;    /* of its file; `data` is NULL if there is none */
    lr_fault_code code;
    uint32_t line;
    const char *directive; /* NULL if none is to blame */
    const char *message;
    const char *stage; /* of a pipeline; or NULL */
} lr_error;

/* Makes the row that stands for an error, in the context's arena. */
typedef lr_status lr_error_row_maker(lr_context *cx, const lr_error *error, lr_row *out);

typedef struct lr_sink lr_sink;

typedef struct lr_sink_ops {
    /* Takes a chunk and calls its `done`, before returning or later. It retries passing faults
     * itself. One thread at a time calls this, in input order unless the source is a queue. The
     * scheduler bounds the chunks that are out, so a slow sink slows the source. */
    void (*write)(lr_sink *sink, lr_chunk *chunk);

    /* Optional, from any thread: no more chunks come until some are done, so hold none back. */
    void (*flush)(lr_sink *sink);

    /* Optional, before closing with `keep`: does whatever may fail short of making the output
     * final, so that a run's outputs appear together or not at all. */
    lr_status (*seal)(lr_sink *sink, lr_fault *fault);

    /* With `keep`, every chunk is done: make the output final. Without it, give up on the chunks
     * that are out, calling their `done` with LR_IO, and leave no partial file. Frees the sink. */
    lr_status (*close)(lr_sink *sink, bool keep, lr_fault *fault);
} lr_sink_ops;

struct lr_sink {
    const lr_sink_ops *ops;
    lr_output output;
    lr_error_row_maker *make_error_row; /* as a sink of errors; NULL for lr_error_row */
    bool is_deferred;                   /* `done` comes later, so it pays to have many chunks out */
    atomic_uint_fast64_t retries;
    atomic_uint_fast64_t requests; /* in flight now */
};

#endif
