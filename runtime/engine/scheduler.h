/* Moves every record of a plan's sources to its sinks, on as many threads as the load needs. Rows
 * keep their order unless a source is a queue. A batch is acknowledged, and counted, only once its
 * rows and error records are stored. */
#pragma once

#include "runtime/engine/counters.h"
#include "runtime/engine/executor.h"
#include "runtime/engine/max_rejected.h"
#include "runtime/engine/sink.h"
#include "runtime/engine/source.h"
#include "runtime/engine/windows/windowing.h"

typedef struct lr_scheduler lr_scheduler;

/* Zero is the default for all but the first four. */
typedef struct lr_run_config {
    const lr_plan *plan;
    lr_source **sources; /* one for each of the plan's sources */
    lr_sink **sinks;     /* one for each of its sinks */
    lr_sink *errors;
    const lr_limits *limits;
    lr_windowing *windowing; /* needed if a queue's rows reach an operator that holds them */

    uint32_t max_workers; /* by default, the processors that this process may use */
    bool stops_on_error;
    bool is_profiled;
    uint64_t max_rows;
    lr_max_rejected max_rejected;
    double idle_seconds; /* after which a silent queue counts as having ended */
    double stop_seconds; /* within which a run ends once it is asked to stop; by default 25 */

    /* Each is called by one thread at a time, and may ask the scheduler for its counters. */
    void (*on_tick)(void *user, lr_scheduler *scheduler); /* a few times a second, while reading */
    void (*on_error)(void *user, const lr_error *error);
    void *user;
} lr_run_config;

/* Closes whichever of the sources, sinks and windowing are open, and keeps no output. Any may be
 * NULL. */
void lr_run_config_discard(const lr_run_config *config);

/* Why a run that did not fail came to an end. */
typedef enum lr_ending {
    LR_ENDED_INPUT, /* or the queue was idle */
    LR_ENDED_AT_LIMIT,
    LR_ENDED_ON_REQUEST,
    LR_ENDED_ON_ERROR,
    LR_ENDED_UNREAD, /* nobody reads the output any more */
    LR_ENDED_PAST_MAX_REJECTED,
} lr_ending;

static inline bool lr_is_ended_by_rejections(lr_ending ending)
{
    return ending == LR_ENDED_ON_ERROR || ending == LR_ENDED_PAST_MAX_REJECTED;
}

/* Takes over the sources, the sinks and the windowing, even if it gives NULL. Everything else that
 * the configuration points to must outlive the scheduler. */
lr_scheduler *lr_scheduler_new(const lr_run_config *config);
void lr_scheduler_free(lr_scheduler *scheduler);

/* Does the run, in the caller's thread and others, and closes the sources and the sinks. An output
 * is kept if it is whole, or if it was fed by a queue. It may be called once. */
lr_status lr_scheduler_run(lr_scheduler *scheduler, lr_ending *ending, lr_fault *fault);

/* These two may be called from any thread or a signal handler. Stopping reads no more. A run from a
 * queue finishes what it has read, and fails if it cannot end within `stop_seconds` that way. A run
 * from files keeps no output, and so ends at once, unless it only has its sinks left to wait for.
 * Abandoning stops at the next record, does not wait for the sinks, and fails the run. */
void lr_scheduler_stop(lr_scheduler *scheduler);
void lr_scheduler_abandon(lr_scheduler *scheduler);

/* Waits for a boundary between batches, and uses this plan from there on. The caller may then free
 * the old one. Gives LR_END if the run ended first, and LR_INVALID if the new plan needs a new run.
 * One thread at a time may call this, and not the one that runs the scheduler. */
lr_status lr_scheduler_swap(lr_scheduler *scheduler, const lr_plan *plan, lr_fault *fault);

/* May be called from any thread, before, during or after the run. */
void lr_scheduler_count(lr_scheduler *scheduler, lr_counters *out);

/* These two are for after the run. The second has an entry for each node of the plan, and is NULL
 * if the plan was swapped. */
const lr_reasons *lr_scheduler_reasons(const lr_scheduler *scheduler);
const lr_node_statistics *lr_scheduler_statistics(const lr_scheduler *scheduler);
