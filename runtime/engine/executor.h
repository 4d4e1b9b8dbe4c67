/* Takes batches through decoding, the transform, fitting and encoding, in the caller's thread. */
#ifndef LR_ENGINE_EXECUTOR_H
#define LR_ENGINE_EXECUTOR_H

#include "runtime/engine/outcome.h"
#include "runtime/engine/transform.h"

typedef struct lr_worker lr_worker;

/* The transform outlives the worker. NULL limits are the defaults. */
lr_status lr_worker_new(lr_transform *transform, const lr_limits *limits, lr_worker **out,
                        lr_fault *fault);
void lr_worker_free(lr_worker *worker);

/* What to do with one batch. */
typedef struct lr_task {
    const lr_output *packings; /* one for each of the transform's outputs */
    bool stops_on_error;
    uint64_t max_rows; /* 0 for no limit */
} lr_task;

/* An encoder's state lasts from batch to batch for as long as its address stays the same, so this
 * must be called before a worker that goes on is given an encoder that may be at an old address. */
void lr_worker_forget_encoders(lr_worker *worker);

/* Fills the outcome afresh. A bad record is a rejection there, so a failure ends the run. While
 * lr_worker_needs_order, no other worker may be at work for the same origin or writers. */
lr_status lr_worker_run(lr_worker *worker, const lr_task *task, const lr_batch *batch,
                        lr_outcome *outcome, lr_fault *fault);

bool lr_worker_needs_order(const lr_worker *worker, const lr_task *task, const lr_batch *batch);

#endif
