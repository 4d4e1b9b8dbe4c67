/* Moves every record of a source through a transform to the sinks, on as many threads as the load
 * needs. Rows keep their order unless the source is a queue. A batch is settled, and counted, only
 * once its rows and error records are stored. */
#ifndef LR_ENGINE_SCHEDULER_H
#define LR_ENGINE_SCHEDULER_H

#include "runtime/engine/counters.h"
#include "runtime/engine/source.h"
#include "runtime/engine/transform.h"

typedef struct lr_scheduler lr_scheduler;

/* Zero is the default for all but the first four. */
typedef struct lr_run_config {
    lr_source *source;
    lr_transform *transform;
    lr_sink *const *sinks; /* one for each of the transform's outputs */
    lr_sink *errors;
    const lr_limits *limits;

    uint32_t max_workers; /* by default, the processors that this process may use */
    bool stops_on_error;
    uint64_t max_rows;
    double idle_seconds; /* after which a queue counts as having ended */

    /* Each is called by one thread at a time, and may ask the scheduler for its counters. */
    void (*on_tick)(void *user, lr_scheduler *scheduler); /* a few times a second, while reading */
    void (*on_error)(void *user, const lr_error *error);
    void *user;
} lr_run_config;

/* Why a run that did not fail came to an end. */
typedef enum lr_ending {
    LR_ENDED_INPUT, /* or the queue was idle */
    LR_ENDED_AT_LIMIT,
    LR_ENDED_ON_REQUEST,
    LR_ENDED_ON_ERROR,
    LR_ENDED_UNREAD, /* nobody reads the output any more */
} lr_ending;

/* Takes over the source and the sinks, even if it gives NULL. The rest outlives the scheduler. */
lr_scheduler *lr_scheduler_new(const lr_run_config *config);
void lr_scheduler_free(lr_scheduler *scheduler);

/* Works in the caller's thread too, once, and closes the source and the sinks. An output is kept if
 * it is whole, or if it is a queue's. */
lr_status lr_scheduler_run(lr_scheduler *scheduler, lr_ending *ending, lr_fault *fault);

/* These two may be called from any thread or a signal handler. Stopping reads no more, and finishes
 * what has been read if that takes no more than 25 s. Abandoning does not wait for the sinks, and
 * fails the run. */
void lr_scheduler_stop(lr_scheduler *scheduler);
void lr_scheduler_abandon(lr_scheduler *scheduler);

/* From one other thread at a time: waits for a boundary between batches, from which on this
 * transform is used. The old one is then the caller's to free. Gives LR_END if the run ended first,
 * and LR_INVALID if the new one needs other input, other outputs or another schema for a file. */
lr_status lr_scheduler_swap(lr_scheduler *scheduler, lr_transform *transform, lr_fault *fault);

/* From any thread, before, during or after the run. */
void lr_scheduler_count(lr_scheduler *scheduler, lr_counters *out);

/* After the run. */
const lr_reasons *lr_scheduler_reasons(const lr_scheduler *scheduler);

/* Closes whatever ends of a plan are open, keeping nothing. Any may be NULL. */
void lr_run_config_discard(const lr_run_config *config);

#endif
