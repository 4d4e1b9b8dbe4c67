/* The inside of a scheduler. Its workers take turns at the source, each reading a batch that it
 * then works on. Whoever finds a batch ready for its next phase takes it there, so no thread is set
 * aside for reading or writing. */
#ifndef LR_ENGINE_CREW_H
#define LR_ENGINE_CREW_H

#include "runtime/base/clock.h"
#include "runtime/engine/errors.h"
#include "runtime/engine/executor.h"
#include "runtime/engine/scaler.h"
#include "runtime/engine/scheduler.h"

#include <pthread.h>

/* How long anything waits before it looks for a request to stop. */
enum { LR_STOP_POLL_MS = 200 };

typedef enum lr_phase {
    LR_WORKING,
    LR_WORKED,
    LR_SENDING, /* its rows */
    LR_STORED,
    LR_REPORTING, /* its errors */
} lr_phase;

typedef struct lr_shipment {
    lr_chunk chunk;
    struct lr_job *job;
} lr_shipment;

/* A batch from being read to being settled. */
typedef struct lr_job {
    struct lr_job *next;
    lr_scheduler *scheduler;
    lr_phase phase;
    uint32_t awaited; /* chunks that are out in this phase, and one for whoever sends them */
    bool is_lost;     /* not all of it was stored */
    double read_at;
    size_t weight; /* in bytes of memory */
    lr_batch batch;
    lr_outcome outcome;
    lr_packed errors;
    lr_shipment shipments[]; /* for each output; the first is used again for the errors */
} lr_job;

typedef struct lr_seat {
    lr_scheduler *scheduler;
    lr_worker *worker;
    pthread_t thread;
    bool has_thread; /* that is yet to be joined */
    bool is_taken;
} lr_seat;

struct lr_scheduler {
    lr_run_config config;
    lr_arena arena;
    uint32_t output_count;
    lr_output *packings;
    lr_seat *seats;
    bool is_queue;
    bool is_deferred;
    size_t max_weight; /* of the jobs under way */
    atomic_bool is_asked_to_stop;
    atomic_bool is_abandoned;

    /* For whoever has the turn. */
    lr_origin *origin; /* of the last batch */
    double quiet_since;
    double ticked_at;

    /* For whoever is reporting. */
    lr_error_encoder error_encoder;
    lr_reasons reasons;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t turn_is_free;
    pthread_cond_t has_changed; /* a job has moved on, or a swap */
    bool is_turn_taken;
    bool is_sending;
    bool is_reporting;
    bool is_input_over;
    bool is_halted; /* what has not been sent never will be */
    bool is_broken; /* nor is what has been sent waited for */
    bool is_closed;
    lr_job *jobs; /* under way, oldest first */
    lr_job *spare_jobs;
    size_t job_count;
    size_t spare_count;
    size_t weight;
    uint32_t working;
    lr_transform *successor;
    lr_scaler scaler;
    double started_at;
    double drain_deadline; /* 0 until a stop is asked for */
    lr_counters counters;
    lr_ending ending;
    lr_status status;
    lr_fault fault;
};

static inline double lr_seconds_now(void)
{
    return (double)lr_monotonic_ns() * 1e-9;
}

/* The lock is held for each of the rest. Those that call a source or a sink let go of it meanwhile.
 */

/* Remembers the first failure and reads no more. Breaking also gives up on what is under way. */
void lr_crew_fail(lr_scheduler *scheduler, lr_status status, const lr_fault *fault);
void lr_crew_break(lr_scheduler *scheduler, lr_status status, const lr_fault *fault);

/* Waits a while for the jobs under way, and tells the sinks so. */
void lr_crew_await_jobs(lr_scheduler *scheduler);

/* Reads and works on batches until there are no more for this seat. */
void lr_crew_work(lr_seat *seat);

lr_job *lr_job_take(lr_scheduler *scheduler);
void lr_job_give_back(lr_job *job);
void lr_job_free(lr_job *job);

/* Before and after a worker works on a job. The second sends whatever is ready to be sent. */
void lr_job_begin(lr_job *job);
void lr_job_deliver(lr_job *worked);

#endif
