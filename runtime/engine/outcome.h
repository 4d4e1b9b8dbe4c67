/* What became of a batch: its rows as bytes, its rejections and its counts. */
#ifndef LR_ENGINE_OUTCOME_H
#define LR_ENGINE_OUTCOME_H

#include "runtime/engine/sink.h"

/* Always, read = emitted + filtered + rejected. */
typedef struct lr_tally {
    uint64_t read;
    uint64_t emitted;
    uint64_t filtered;
    uint64_t rejected;
    uint64_t rows;
    uint64_t bytes_read; /* in records */
    uint64_t bytes_written;
    uint64_t collected; /* of the rejected, no more than an error branch has stored */
} lr_tally;

void lr_tally_add(lr_tally *total, const lr_tally *part);

/* The rows for one output. A zeroed one is empty. */
typedef struct lr_packed {
    lr_buffer bytes;
    size_t *row_ends;
    uint32_t *row_records;
    size_t row_count;
    size_t capacity;
} lr_packed;

/* Fits a row to the packing's schema, if any, and appends it. `state` is the encoder's. */
lr_status lr_pack(const lr_output *output_spec, void *state, lr_context *cx, const lr_row *row,
                  uint32_t record, lr_packed *out);

/* A chunk of all the rows, whose callbacks are left for the caller to set. */
lr_chunk lr_packed_chunk(const lr_packed *packed, const lr_batch *batch);

void lr_packed_clear(lr_packed *packed);
void lr_packed_release(lr_packed *packed);

typedef struct lr_rejection {
    uint32_t record; /* in the batch */
    lr_fault_code code;
    uint32_t line;
    const char *directive;
    const char *message;
    const char *stage;
} lr_rejection;

/* A zeroed outcome is ready, and is reused from batch to batch. */
typedef struct lr_outcome {
    lr_tally tally;
    lr_packed *outputs;
    uint32_t output_count;
    lr_rejection *rejections; /* in order, one for each rejected record */
    size_t rejection_count;
    bool is_cut_short; /* the worker stopped on purpose, after `tally.read` records */
    bool is_fatal;     /* and did so because the last was rejected */
    lr_text header;    /* the origin's, as it was then */
    lr_arena arena;
    uint32_t rejection_capacity;
} lr_outcome;

lr_status lr_outcome_reset(lr_outcome *outcome, uint32_t output_count);
void lr_outcome_release(lr_outcome *outcome);

lr_status lr_outcome_reject(lr_outcome *outcome, uint32_t record, const lr_fault *fault);

/* Rejects the record of a row that a sink would not store. Once all are in, `count_refusals` puts
 * the rejections and the tally in order again. */
lr_status lr_outcome_refuse(lr_outcome *outcome, uint32_t record, const char *reason);
void lr_outcome_count_refusals(lr_outcome *outcome);

lr_error lr_outcome_error(const lr_outcome *outcome, const lr_batch *batch, size_t rejection);

#endif
