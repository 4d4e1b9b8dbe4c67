/* What became of a batch: its rows as bytes, its rejections and its counts. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/engine/errors.h"

/* Always, read = emitted + filtered + rejected. */
typedef struct lr_tally {
    uint64_t read;
    uint64_t emitted;
    uint64_t filtered;
    uint64_t rejected;
    uint64_t rows;
    uint64_t bytes_read; /* in records */
    uint64_t bytes_written;
    uint64_t collected;      /* rejections that an error branch has stored; it may count too few */
    uint64_t rejected_rows;  /* rows that failed after an operator, and so have no one record */
    uint64_t unmatched_rows; /* of joins */
    uint64_t skipped;        /* of the filtered records, those that are headers or blank lines */
} lr_tally;

void lr_tally_add(lr_tally *total, const lr_tally *part);

/* What a tally adds to a run if what it read were rows that had been held back, and not records. */
lr_tally lr_tally_without_records(const lr_tally *tally);

/* One failure of a record, or of one of its rows. */
typedef struct lr_rejection {
    uint32_t record; /* in the batch */
    lr_fault_code code;
    uint32_t line;
    const char *directive;
    const char *message;
    const char *stage;
    uint32_t serial;        /* keeps one record's rejections in order when they are sorted */
    uint32_t earlier_count; /* these three are as in lr_error */
    uint32_t unlisted_count;
    lr_error_size size;
    bool is_sent; /* the error sink has been given its error record, and has not refused it */
} lr_rejection;

/* Why an executor stopped a run on purpose. It then ran only the batch's first `tally.read`. */
typedef enum lr_stop_cause {
    LR_NOT_STOPPED,
    LR_STOPPED_AT_LIMIT,  /* of rows */
    LR_STOPPED_ON_ERROR,  /* the last record that it ran was rejected */
    LR_STOPPED_BY_CANCEL, /* or by the deadline, or by the bound on records */
} lr_stop_cause;

/* A zeroed outcome is ready, and is used again from batch to batch. */
typedef struct lr_outcome {
    const lr_batch *batch;
    lr_tally tally;
    lr_chunk *chunks; /* one for each sink */
    uint32_t chunk_count;
    LR_VECTOR(lr_rejection) rejections; /* in order, at least one for each rejected record */
    lr_stop_cause stop_cause;
    bool has_refusals;      /* that are yet to be counted */
    bool has_cut_record;    /* the limit on rows left out some of the last record's */
    bool is_from_operator;  /* the records are an operator's rows, not input */
    uint64_t filtered_late; /* records of earlier batches, whose rows an operator has now dropped */
    lr_text header;         /* the origin's, as it was after this batch */
    lr_arena arena;
} lr_outcome;

lr_status lr_outcome_reset(lr_outcome *outcome, const lr_batch *batch, uint32_t chunk_count);
void lr_outcome_clear_chunks(lr_outcome *outcome);
void lr_outcome_release(lr_outcome *outcome);

/* Notes a failure of a record, which may have several. The fault and the stage, which may be NULL,
 * are copied. Once the rejections take much memory, a record's further ones are only counted. */
lr_status lr_outcome_reject(lr_outcome *outcome, uint32_t record, const lr_fault *fault,
                            const char *stage);

/* Rejects the record of a row that a sink would not store. Once the sinks have all answered,
 * lr_outcome_count_refusals puts the rejections and the tally in order again. */
lr_status lr_outcome_refuse(lr_outcome *outcome, uint32_t record, const char *reason);
void lr_outcome_count_refusals(lr_outcome *outcome);

lr_error lr_outcome_error(const lr_outcome *outcome, size_t rejection);

/* Adds the outcome to the tally of its run. */
void lr_outcome_count(const lr_outcome *outcome, lr_tally *total);
