/* How the scheduler works.
 *
 * Threads. Every worker runs the same loop: take the read lock, read a batch, give up the read
 * lock, and push the batch through its own executor. No thread is set aside for reading or writing.
 * A batch that touches shared state (see lr_executor_needs_order) is pushed before the read lock is
 * given up, which keeps such batches in input order.
 *
 * Jobs. A job is a batch from being read to being acknowledged. Jobs are listed oldest first, and
 * go through these phases:
 *
 *     WORKING    A worker is pushing it. A large output is sent in pieces from here.
 *     WORKED     Its rows wait to be sent.
 *     SENDING    The sinks have its rows.
 *     STORED     They have stored or refused every row. Its error records, if any, wait to be sent.
 *     REPORTING  The error sink has a piece of them (see report.h). If more are left after that,
 *                the job is STORED again.
 *
 * A job with nothing left to store is acknowledged. Whichever thread finds a job ready moves it on:
 * a worker, or a sink's thread as it finishes a chunk. One thread at a time sends rows, and one
 * reports errors. Unless the input is a queue, a job sends neither before the older jobs have.
 *
 * Windows. A run from a queue flushes its operators after every read, which is when windowed ones
 * sync their logs and close their windows (see windows/windowed.c). It tells their checkpoint about
 * each read, and waits only briefly in one while they hold tokens for the next sync.
 *
 * Locks. One mutex guards everything after it in lr_scheduler, and every job's phase and counts. It
 * is never held while a source, a sink or an executor is called. Static functions here are called
 * with it held unless they say otherwise. The read lock is a flag under the mutex.
 *
 * Stopping. There are three degrees, and each includes the ones before it:
 *
 *     is_input_over  Nothing more is read. Jobs that are under way finish.
 *     is_halted      Nothing more is sent, and executors stop at the next record. Jobs that were
 *                    not sent are handed back to their source.
 *     is_broken      The sinks are given up: their calls return, and no chunk is waited for.
 *
 * A request to stop only sets a flag, since it may come from a signal handler. Every worker may be
 * inside a batch or a sink by then, so a watchdog thread, which does nothing else, looks at the
 * flag and the clock until the last source is closed. A stop of 25 s goes like this:
 *
 *      0 s  The input is over.
 *     22 s  The run is broken, which leaves the sources time to hand their messages back.
 *     24 s  The sources are given up too.
 *
 * Abandoning skips to the second line. So does stopping a run from files that has records left to
 * work on, since its output will not be kept; that is no failure. */
#include "runtime/engine/scheduler.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "runtime/base/capacity.h"
#include "runtime/base/clock.h"
#include "runtime/engine/closing.h"
#include "runtime/engine/input_columns.h"
#include "runtime/engine/report.h"
#include "runtime/engine/scaler.h"
#include "runtime/engine/swap.h"

enum {
    MAX_WORKERS = 1024,
    JOBS_PER_WORKER = 2,
    SPARE_JOBS_PER_WORKER = 4,
    MAX_DEFERRED_JOBS = 1024,
    STOP_POLL_MS = 200, /* the longest that anything waits before it looks for a request to stop */
    WATCHDOG_POLL_MS = 100,
    UNSYNCED_WAIT_MS = 2,
};
static const double default_stop_seconds = 25; /* within the 30 that Kubernetes allows */
static const double drain_share = 0.88;        /* of those, before the run is broken */
static const double hand_back_share = 0.08;    /* and from then until the sources are given up */
static const double tick_seconds = 0.1;
static const double silence_seconds = STOP_POLL_MS / 2000.0;

typedef enum phase { WORKING, WORKED, SENDING, STORED, REPORTING } phase;

typedef struct job {
    struct job *next;
    lr_scheduler *scheduler;
    phase phase;
    uint32_t awaited; /* the chunks that sinks have, plus one for the thread that sends them */
    bool is_lost;     /* not all of it was stored */
    uint64_t counted_rejections; /* that are in the scheduler's `rejections` */
    double read_at;
    size_t memory;
    size_t record_count; /* that were read from a source */
    lr_source *source;   /* that one; NULL if they are an operator's rows */
    lr_batch batch;
    lr_outcome outcome;
    lr_report report;
} job;

typedef struct worker_slot {
    lr_scheduler *scheduler;
    lr_executor *executor;
    pthread_t thread;
    bool has_thread; /* that is yet to be joined */
    bool is_taken;
} worker_slot;

/* What the next holder of the read lock does. */
typedef enum next_action { READ, FLUSH, FINISH } next_action;

struct lr_scheduler {
    lr_run_config config;
    lr_sink **sinks; /* those of rows, and then that of errors, which is number `sink_count` */
    lr_output *outputs;
    lr_operator_set operators;
    lr_checkpoint *checkpoint; /* NULL unless the run has windows on a queue */
    worker_slot *slots;
    uint32_t source_count;
    uint32_t sink_count;
    bool has_queue;
    bool has_deferred_sink;
    size_t max_memory; /* for the jobs under way */
    atomic_bool is_asked_to_stop;
    atomic_bool is_abandoned;
    atomic_bool is_cancelled; /* the run is abandoned or halted, so executors need not go on */
    atomic_bool is_given_up;  /* the run is abandoned or broken, so sinks need not go on */
    atomic_bool are_sources_given_up;

    /* These belong to the thread that has the read lock. */
    next_action action; /* is changed only with the mutex too, so that other workers may look */
    bool *has_ended;    /* for each source */
    uint32_t ended_count;
    uint32_t next_source;
    double quiet_since;
    double last_record_at;
    double ticked_at;

    lr_reporter reporter; /* belongs to the thread that is reporting */

    pthread_mutex_t lock;
    pthread_cond_t read_lock_is_free;
    pthread_cond_t has_changed;        /* a job has moved on, or the plan has been swapped */
    pthread_cond_t is_about_to_return; /* wakes the watchdog */
    lr_arena arena;
    bool is_reading;
    bool is_sending;
    bool is_reporting;
    bool is_input_over;
    bool is_halted;
    bool is_broken;
    bool is_closed; /* the workers have ended, and the sinks and sources are no longer counted */
    /* The run was stopped with nothing to keep, so what fails after that does not matter. */
    bool is_discarded;
    bool is_sealed; /* the outputs are being made final, so only their own failures count */
    bool is_returning;
    job *jobs;
    job *spare_jobs;
    size_t job_count;
    size_t spare_count;
    size_t memory;
    size_t reporting_memory; /* the part of it that is error records which the sink has */
    uint32_t working_count;
    uint32_t piece_waiters; /* workers that are waiting in send_piece */
    const lr_plan *next_plan;
    lr_node_statistics *statistics;
    lr_scaler scaler;
    double started_at;
    double drain_deadline; /* 0 until a stop is asked for */
    lr_counters counters;
    uint64_t rejections; /* of the jobs that have been sent, which the counters get only later */
    lr_ending ending;
    lr_status status;
    lr_fault fault;
};

/* ---- Stopping ---- */

/* Remembers the first failure, and reads no more. */
static void fail(lr_scheduler *self, lr_status status, const lr_fault *fault)
{
    if (self->status == LR_OK && !self->is_discarded) {
        self->status = status;
        if (status != LR_NOMEM)
            self->fault = *fault;
    }
    self->is_input_over = true;
}

static void halt(lr_scheduler *self, lr_ending ending)
{
    if (!self->is_halted)
        self->ending = ending;
    self->is_cancelled = self->is_halted = self->is_input_over = true;
    pthread_cond_broadcast(&self->has_changed);
}

static void break_run(lr_scheduler *self, lr_status status, const lr_fault *fault)
{
    fail(self, status, fault);
    halt(self, self->ending);
    self->is_given_up = self->is_broken = true;
}

/* Jobs from files come here in order, so the workers do not decide after which one a run stops. */
static void count_rejections(lr_scheduler *self, job *current)
{
    self->rejections += current->outcome.tally.rejected - current->counted_rejections;
    current->counted_rejections = current->outcome.tally.rejected;
    if (lr_is_past_count(&self->config.max_rejected, self->rejections))
        halt(self, LR_ENDED_PAST_MAX_REJECTED);
}

/* A queue that is read until it is idle has an end, at which it is judged as files are. */
static void judge_endless_run(lr_scheduler *self)
{
    if (self->has_queue && self->config.idle_seconds == 0 && !self->is_input_over &&
        lr_is_past_percent(&self->config.max_rejected, &self->counters.tally, false))
        halt(self, LR_ENDED_PAST_MAX_REJECTED);
}

static void judge_ended_run(lr_scheduler *self)
{
    const lr_max_rejected *max = &self->config.max_rejected;
    if ((self->ending == LR_ENDED_INPUT || self->ending == LR_ENDED_AT_LIMIT) &&
        (lr_is_past_count(max, self->rejections) ||
         lr_is_past_percent(max, &self->counters.tally, true)))
        self->ending = LR_ENDED_PAST_MAX_REJECTED;
}

static void begin_to_stop(lr_scheduler *self, double now)
{
    self->drain_deadline = now + drain_share * self->config.stop_seconds;
    const bool has_work = !self->is_input_over || self->working_count > 0;
    if (!self->is_input_over)
        self->ending = LR_ENDED_ON_REQUEST;
    self->is_input_over = true;
    if (has_work && !self->has_queue && !self->is_halted && !self->is_abandoned) {
        halt(self, LR_ENDED_ON_REQUEST);
        self->is_given_up = self->is_discarded = self->is_broken = true;
        self->drain_deadline = now;
    }
}

static void give_up(lr_scheduler *self)
{
    if (self->is_broken || self->is_sealed) {
        self->is_given_up = true;
        return;
    }
    lr_fault fault;
    const lr_status status =
        self->is_abandoned
            ? lr_fail(&fault, LR_IO, "the run was interrupted")
            : lr_fail(&fault, LR_IO, "the last rows were not stored in time to stop within %g s",
                      self->config.stop_seconds);
    break_run(self, status, &fault);
}

static void check_stop_requests(lr_scheduler *self)
{
    if (!self->is_asked_to_stop && !self->is_abandoned)
        return;
    const double now = lr_seconds_now();
    if (self->drain_deadline == 0)
        begin_to_stop(self, now);
    if (self->is_abandoned && now < self->drain_deadline)
        self->drain_deadline = now;
    if (now >= self->drain_deadline)
        give_up(self);
    if (now >= self->drain_deadline + hand_back_share * self->config.stop_seconds)
        self->are_sources_given_up = true;
}

/* Runs without the mutex, as a thread. */
static void *run_watchdog(void *argument)
{
    lr_scheduler *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->is_returning) {
        check_stop_requests(self);
        lr_wait_until(&self->is_about_to_return, &self->lock, lr_monotonic_ms() + WATCHDOG_POLL_MS);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void await_change(lr_scheduler *self)
{
    lr_wait_until(&self->has_changed, &self->lock, lr_monotonic_ms() + STOP_POLL_MS);
    check_stop_requests(self);
}

/* Tells the sinks that no more chunks are coming until some are done. */
static void flush_sinks(lr_scheduler *self)
{
    if (!self->has_deferred_sink)
        return;
    pthread_mutex_unlock(&self->lock);
    for (uint32_t i = 0; i <= self->sink_count; i++)
        if (self->sinks[i]->ops->flush)
            self->sinks[i]->ops->flush(self->sinks[i]);
    pthread_mutex_lock(&self->lock);
}

static void await_jobs(lr_scheduler *self)
{
    const size_t job_count = self->job_count;
    flush_sinks(self);
    if (self->job_count == job_count && !self->is_broken)
        await_change(self);
}

/* ---- The list of jobs ---- */

static job *take_job(lr_scheduler *self)
{
    job *spare = self->spare_jobs;
    if (spare) {
        self->spare_jobs = spare->next;
        self->spare_count--;
        return spare;
    }
    job *fresh = calloc(1, sizeof *fresh);
    if (fresh)
        fresh->scheduler = self;
    return fresh;
}

static void free_job(job *unused)
{
    lr_batch_release(&unused->batch);
    lr_outcome_release(&unused->outcome);
    lr_chunk_release(&unused->report.piece);
    free(unused);
}

static void recycle_job(lr_scheduler *self, job *unused)
{
    if (self->spare_count >= (size_t)SPARE_JOBS_PER_WORKER * self->scaler.workers) {
        free_job(unused);
        return;
    }
    lr_batch_clear(&unused->batch);
    lr_outcome_clear_chunks(&unused->outcome);
    lr_report_clear(&unused->report);
    unused->source = NULL;
    unused->next = self->spare_jobs;
    self->spare_jobs = unused;
    self->spare_count++;
}

static void measure_memory(lr_scheduler *self, job *current)
{
    const lr_batch *batch = &current->batch;
    size_t memory = batch->bytes.capacity + batch->arena.held +
                    batch->capacity * sizeof(lr_record) + current->outcome.arena.held +
                    current->report.piece.bytes.capacity;
    for (uint32_t i = 0; i < current->outcome.chunk_count; i++)
        memory += current->outcome.chunks[i].bytes.capacity;
    self->memory += memory - current->memory;
    current->memory = memory;
}

static job **link_to(lr_scheduler *self, const job *wanted)
{
    job **link = &self->jobs;
    while (*link != wanted)
        link = &(*link)->next;
    return link;
}

static void begin_job(lr_scheduler *self, job *current)
{
    *link_to(self, NULL) = current;
    current->next = NULL;
    current->phase = WORKING;
    current->awaited = 1;
    current->is_lost = false;
    current->counted_rejections = 0;
    current->memory = 0;
    measure_memory(self, current);
    self->job_count++;
    self->working_count++;
    current->record_count = current->batch.count;
    self->counters.records_in_flight += current->record_count;
}

/* Is for a job whose rows are stored. */
static bool has_errors_to_send(const job *current)
{
    return !current->is_lost && lr_report_has_more(&current->report, &current->outcome);
}

/* The oldest job in that phase, unless order makes it wait for an older one. */
static job *next_in_phase(const lr_scheduler *self, phase wanted)
{
    for (job *each = self->jobs; each; each = each->next) {
        if (each->phase == wanted)
            return each;
        if (!self->has_queue &&
            (each->phase < wanted || (wanted == STORED && has_errors_to_send(each))))
            return NULL;
    }
    return NULL;
}

/* Runs without the mutex. A run may stop within a batch, and even within a record's rows. */
static void acknowledge(const job *current)
{
    const lr_batch *batch = &current->batch;
    const lr_outcome *outcome = &current->outcome;
    const size_t stored = current->is_lost ? 0 : outcome->tally.read - outcome->has_cut_record;
    const bool is_split = stored > 0 && stored < batch->count && current->source &&
                          current->source->ops->hand_back_rest;
    if (is_split)
        current->source->ops->hand_back_rest(current->source, batch->receipt, stored);
    lr_ack_release(batch->ack, is_split || (!current->is_lost && stored == batch->count));
}

static void end_job(lr_scheduler *self, job *current)
{
    assert(current->phase >= SENDING && current->awaited == 0);
    const lr_outcome *outcome = &current->outcome;
    if (current->batch.ack) {
        pthread_mutex_unlock(&self->lock);
        acknowledge(current);
        pthread_mutex_lock(&self->lock);
    }
    if (!current->is_lost) {
        const uint64_t read_before = self->counters.tally.read;
        lr_outcome_count(outcome, &self->counters.tally);
        lr_latency_add(&self->counters.latency, lr_seconds_now() - current->read_at,
                       self->counters.tally.read - read_before);
        judge_endless_run(self);
    }
    *link_to(self, current) = current->next;
    self->job_count--;
    self->memory -= current->memory;
    self->counters.records_in_flight -= current->record_count;
    recycle_job(self, current);
    pthread_cond_broadcast(&self->has_changed);
}

/* ---- Sending chunks ---- */

static void report_stored_jobs(lr_scheduler *self);

/* Counts off one of the things that a job's phase is waiting for, and moves it on after the last.
 */
static void count_off(lr_scheduler *self, job *current)
{
    assert(current->awaited > 0);
    if (--current->awaited > 0)
        return;
    assert(current->phase == SENDING || current->phase == REPORTING);
    if (current->phase == REPORTING) {
        self->reporting_memory -= current->report.piece.bytes.length;
    } else if (!current->is_lost && current->outcome.rejections.count > 0) {
        lr_outcome_count_refusals(&current->outcome);
        if (self->config.stops_on_error)
            halt(self, LR_ENDED_ON_ERROR);
        count_rejections(self, current);
    }
    if (has_errors_to_send(current))
        current->phase = STORED;
    else
        end_job(self, current);
    report_stored_jobs(self);
}

/* Sinks call this and the next function, without the mutex. */
static void refuse_row(lr_chunk *chunk, size_t row, const char *reason)
{
    job *current = chunk->owner;
    lr_scheduler *self = current->scheduler;
    lr_fault fault;
    lr_status status = LR_OK;
    pthread_mutex_lock(&self->lock);
    if (chunk == &current->report.piece)
        status = lr_report_refuse(&current->report, &current->outcome, row, reason, &fault);
    else if (!current->is_lost)
        status = lr_outcome_refuse(&current->outcome, chunk->row_records[row], reason);
    if (status != LR_OK) {
        current->is_lost = true;
        break_run(self, status, &fault);
    }
    pthread_mutex_unlock(&self->lock);
}

/* A reader that has seen enough is no failure, unless the run has something else to store. */
static void note_closed_output(lr_scheduler *self, bool is_for_errors)
{
    lr_fault fault;
    if (is_for_errors)
        break_run(self, lr_fail(&fault, LR_IO, "nobody reads the error records"), &fault);
    else if (self->sink_count > 1)
        break_run(self,
                  lr_fail(&fault, LR_IO, "nobody reads one output, so the others are not finished"),
                  &fault);
    else
        halt(self, LR_ENDED_UNREAD);
}

static void finish_chunk(lr_chunk *chunk, lr_status status, const lr_fault *fault)
{
    job *current = chunk->owner;
    lr_scheduler *self = current->scheduler;
    pthread_mutex_lock(&self->lock);
    current->is_lost |= status != LR_OK;
    if (status != LR_OK)
        check_stop_requests(self); /* If the sink was given up, that is the failure to report. */
    if (status == LR_CLOSED)
        note_closed_output(self, chunk == &current->report.piece);
    else if (status != LR_OK)
        break_run(self, status, fault);
    if (current->phase == WORKING)
        pthread_cond_broadcast(&self->has_changed);
    count_off(self, current);
    pthread_mutex_unlock(&self->lock);
}

static void send_chunk(lr_scheduler *self, job *current, lr_chunk *chunk, lr_sink *sink)
{
    chunk->batch = &current->batch;
    chunk->refuse = refuse_row;
    chunk->done = finish_chunk;
    chunk->owner = current;
    current->awaited++;
    pthread_mutex_unlock(&self->lock);
    sink->ops->write(sink, chunk);
    pthread_mutex_lock(&self->lock);
}

static void send_errors(lr_scheduler *self, job *current)
{
    lr_fault fault;
    lr_chunk *piece = &current->report.piece;
    lr_chunk_clear(piece);
    if (!self->is_broken) {
        pthread_mutex_unlock(&self->lock);
        const lr_status status =
            lr_report_fill(&current->report, &current->outcome, &self->reporter, &fault);
        pthread_mutex_lock(&self->lock);
        if (status != LR_OK)
            break_run(self, status, &fault);
    }
    measure_memory(self, current);
    self->reporting_memory += piece->bytes.length;
    current->is_lost |= self->is_broken;
    if (current->is_lost)
        return;
    send_chunk(self, current, piece, self->config.errors);
    /* A worker that waits for room must now flush the sink again. */
    if (self->config.errors->is_deferred)
        pthread_cond_broadcast(&self->has_changed);
}

/* Error records can be far larger than their batch, so those that are out have their own bound. */
static void report_stored_jobs(lr_scheduler *self)
{
    if (self->is_reporting)
        return;
    self->is_reporting = true;
    job *current = NULL;
    while (self->reporting_memory <= self->max_memory / 4 &&
           (current = next_in_phase(self, STORED))) {
        current->phase = REPORTING;
        current->awaited = 1;
        send_errors(self, current);
        count_off(self, current);
    }
    self->is_reporting = false;
}

static void send_rows(lr_scheduler *self, job *current)
{
    assert(!self->is_sending);
    self->is_sending = true;
    for (uint32_t i = 0; i < self->sink_count && !current->is_lost; i++)
        if (current->outcome.chunks[i].row_count > 0 || self->outputs[i].writer)
            send_chunk(self, current, &current->outcome.chunks[i], self->config.sinks[i]);
    self->is_sending = false;
}

static void send_worked_jobs(lr_scheduler *self)
{
    job *current = NULL;
    while (!self->is_sending && (current = next_in_phase(self, WORKED))) {
        const lr_stop_cause cause = current->outcome.stop_cause;
        current->phase = SENDING;
        current->is_lost |= self->is_halted;
        if (!current->is_lost && cause)
            halt(self, cause == LR_STOPPED_ON_ERROR ? LR_ENDED_ON_ERROR : LR_ENDED_AT_LIMIT);
        if (!current->is_lost)
            count_rejections(self, current);
        send_rows(self, current);
        count_off(self, current);
    }
    if (self->piece_waiters > 0)
        pthread_cond_broadcast(&self->has_changed);
}

static bool may_send_piece(const lr_scheduler *self, const job *current)
{
    for (const job *older = self->jobs; older != current && !self->has_queue; older = older->next)
        if (older->phase < SENDING)
            return false;
    return !self->is_sending;
}

/* An executor calls this, without the mutex, in the middle of a job whose output has grown large.
 * It waits for the sinks to finish with the chunks, because the executor fills the same ones again.
 */
static lr_status send_piece(void *user, lr_outcome *outcome, lr_fault *fault)
{
    (void)outcome, (void)fault;
    job *current = user;
    lr_scheduler *self = current->scheduler;
    pthread_mutex_lock(&self->lock);
    self->piece_waiters++;
    while (!self->is_halted && !may_send_piece(self, current))
        await_change(self);
    self->piece_waiters--;
    if (!self->is_halted) {
        send_rows(self, current);
        send_worked_jobs(self);
    }
    while (current->awaited > 1 && !self->is_halted) {
        flush_sinks(self);
        if (current->awaited > 1)
            await_change(self);
    }
    current->is_lost |= self->is_halted;
    const bool is_lost = current->is_lost;
    pthread_mutex_unlock(&self->lock);
    return is_lost ? LR_CANCELLED : LR_OK;
}

/* ---- Workers ---- */

static void run_worker(worker_slot *slot);

static void *run_worker_thread(void *argument)
{
    worker_slot *slot = argument;
    pthread_mutex_lock(&slot->scheduler->lock);
    run_worker(slot);
    pthread_mutex_unlock(&slot->scheduler->lock);
    return NULL;
}

static bool start_worker(worker_slot *slot)
{
    if (slot->is_taken)
        return true;
    if (slot->has_thread)
        pthread_join(slot->thread, NULL);
    slot->has_thread = pthread_create(&slot->thread, NULL, run_worker_thread, slot) == 0;
    slot->is_taken = slot->has_thread;
    return slot->is_taken;
}

static void rescale(lr_scheduler *self, double now)
{
    const uint32_t before = self->scaler.workers;
    const uint32_t wanted = lr_scaler_review(&self->scaler, now);
    if (wanted < before)
        pthread_cond_broadcast(&self->read_lock_is_free);
    uint32_t workers = wanted < before ? wanted : before;
    while (workers < wanted && workers < self->config.max_workers &&
           start_worker(&self->slots[workers]))
        workers++;
    self->scaler.workers = workers;
    if (workers > self->counters.peak_workers)
        self->counters.peak_workers = workers;
}

static void free_executor(lr_scheduler *self, worker_slot *slot)
{
    /* Statistics are only for the summary, so a run does not fail for lack of memory for them. */
    if (slot->executor && self->statistics)
        (void)lr_executor_add_statistics(slot->executor, &self->arena, self->statistics);
    lr_executor_free(slot->executor);
    slot->executor = NULL;
}

/* ---- With the read lock ---- */

static void swap_plan(lr_scheduler *self)
{
    while (self->working_count > 0)
        await_change(self);
    for (uint32_t i = 0; i < self->config.max_workers; i++)
        free_executor(self, &self->slots[i]);
    self->config.plan = self->next_plan;
    self->next_plan = NULL;
    self->statistics = NULL;
    pthread_cond_broadcast(&self->has_changed);
}

static bool has_room(const lr_scheduler *self)
{
    /* The rows that a limit leaves are known only once the earlier ones have been counted. */
    const size_t max_jobs = self->config.max_rows > 0 ? 1
                            : self->has_deferred_sink ? MAX_DEFERRED_JOBS
                                                      : JOBS_PER_WORKER * self->scaler.workers;
    return self->job_count < max_jobs && self->memory < self->max_memory;
}

/* A window that has begun to give its rows gives the rest before a stop. Otherwise the next run
 * would store the first ones again. */
static bool has_window_to_finish(const lr_scheduler *self)
{
    return self->checkpoint && self->is_asked_to_stop && self->action != READ && !self->is_halted &&
           self->status == LR_OK;
}

/* Whether a job may be started now. If there is no room for one, this has waited a little. */
static bool prepare_for_job(lr_scheduler *self, worker_slot *slot, double now)
{
    check_stop_requests(self);
    if (self->is_input_over && !has_window_to_finish(self))
        return false;
    if (!self->is_input_over)
        rescale(self, now);
    if (self->next_plan)
        swap_plan(self);
    /* Batches may still be passing through an operator that is about to hear of their end. */
    while (self->action != READ && self->config.plan->has_join && self->working_count > 0)
        await_change(self);
    if (!has_room(self)) {
        await_jobs(self);
        self->quiet_since = lr_seconds_now();
        return false;
    }
    if (!slot->executor)
        slot->executor = lr_executor_new(self->config.plan, self->config.limits,
                                         (lr_tracing){ self->config.is_profiled });
    if (!slot->executor)
        fail(self, LR_NOMEM, NULL);
    return slot->executor != NULL;
}

/* A join holds the input that ends first. So the files that the plan asks for come first, then the
 * others from the smallest, and last those of unknown size. */
static uint64_t reading_rank(const lr_scheduler *self, uint32_t source)
{
    const uint64_t size = self->config.sources[source]->total_bytes;
    return self->config.plan->sources.items[source]->is_read_first ? 0
           : size > 0                                              ? size
                                                                   : UINT64_MAX;
}

/* Files are read one after another, in the plan's order unless it has a join. A queue never ends,
 * so after each of its batches the next source has a turn. */
static uint32_t choose_source(lr_scheduler *self)
{
    uint32_t best = self->source_count;
    for (uint32_t i = 0; self->config.plan->has_join && i < self->source_count; i++)
        if (!self->has_ended[i] && !self->config.sources[i]->is_queue &&
            (best == self->source_count || reading_rank(self, i) < reading_rank(self, best)))
            best = i;
    if (best < self->source_count)
        return best;
    assert(self->source_count > 0);
    while (self->has_ended[self->next_source])
        self->next_source = (self->next_source + 1) % self->source_count;
    return self->next_source;
}

static bool may_have_more(const lr_scheduler *self)
{
    for (uint32_t i = 0; i < self->source_count; i++)
        if (self->config.sources[i]->is_behind ||
            !(self->has_ended[i] || self->config.sources[i]->is_queue))
            return true;
    return false;
}

/* Runs without the mutex. */
static void tell_checkpoint(const lr_scheduler *self, const lr_batch *batch)
{
    int32_t lease_seconds = 0;
    for (uint32_t i = 0; i < self->source_count; i++)
        if (self->config.sources[i]->lease_seconds > lease_seconds)
            lease_seconds = self->config.sources[i]->lease_seconds;
    lr_checkpoint_note_read(self->checkpoint, batch->count > 0, !may_have_more(self),
                            lease_seconds);
}

/* Runs without the mutex. Gives LR_END if the source that it chose has ended. */
static lr_status read_next_source(lr_scheduler *self, job *current, lr_fault *fault)
{
    lr_batch *batch = &current->batch;
    const uint32_t number = choose_source(self);
    const lr_plan *plan = self->config.plan;
    lr_source *source = self->config.sources[number];
    const int32_t wait_ms = self->checkpoint && self->checkpoint->unsynced_count > 0
                                ? UNSYNCED_WAIT_MS
                                : STOP_POLL_MS / (int32_t)(self->source_count - self->ended_count);
    const lr_status status = source->ops->read(source, batch, wait_ms, fault);
    batch->node = lr_node_number(plan, plan->sources.items[number]);
    /* An empty batch is not pushed, but its file may have columns all the same. */
    if (status == LR_OK && batch->count == 0)
        LR_TRY(lr_expect_input(plan, self->outputs, batch, NULL));
    if (source->is_queue && self->checkpoint)
        tell_checkpoint(self, batch);
    if (source->is_queue)
        self->next_source = (number + 1) % self->source_count;
    if (status == LR_END) {
        self->has_ended[number] = true;
        lr_operator_set_end_source(&self->operators, number);
        self->ended_count++;
    }
    if (status != LR_OK || batch->count == 0 || !source->ops->acknowledge)
        return status;
    current->source = source;
    batch->ack = lr_ack_new(source->ops->acknowledge, source, batch->receipt);
    return batch->ack ? LR_OK : LR_NOMEM;
}

/* A queue may be keeping messages back until those under way are acknowledged, so it counts as idle
 * only while no job is under way. Rolling files are closed early to bring that about. */
static bool is_idle(lr_scheduler *self, double now)
{
    const double idle_seconds = self->config.idle_seconds;
    if (idle_seconds > 0 && self->job_count > 0 && now - self->last_record_at >= idle_seconds)
        flush_sinks(self);
    if (self->job_count > 0 || may_have_more(self) ||
        (self->checkpoint && lr_checkpoint_awaits_redelivery(self->checkpoint)))
        self->quiet_since = now;
    return idle_seconds > 0 && now - self->quiet_since >= idle_seconds;
}

/* Gives false if there is nothing to push this time. */
static bool read_batch(lr_scheduler *self, job *current, double started_at)
{
    lr_fault fault;
    pthread_mutex_unlock(&self->lock);
    if (self->config.on_tick && started_at - self->ticked_at >= tick_seconds) {
        self->ticked_at = started_at;
        self->config.on_tick(self->config.user, self);
    }
    const lr_status status = read_next_source(self, current, &fault);
    current->read_at = lr_seconds_now();
    pthread_mutex_lock(&self->lock);
    if (status != LR_OK && status != LR_END) {
        fail(self, status, &fault);
        return false;
    }
    /* Rows that are held back should not wait for a silent input. */
    const bool is_silent = current->read_at - started_at >= silence_seconds / self->source_count;
    if (current->batch.count > 0)
        self->quiet_since = self->last_record_at = current->read_at;
    else if (self->ended_count == self->source_count ||
             (self->has_queue && is_idle(self, current->read_at)))
        self->action = FINISH;
    else if (is_silent || self->checkpoint ||
             (status == LR_END && self->config.plan->operators.count > 0))
        self->action = FLUSH;
    return current->batch.count > 0;
}

static void release_read_lock(lr_scheduler *self)
{
    assert(self->is_reading);
    self->is_reading = false;
    if (self->is_input_over)
        pthread_cond_broadcast(&self->read_lock_is_free);
    else
        pthread_cond_signal(&self->read_lock_is_free);
}

/* Decides what follows a job that kept the read lock. */
static void choose_next_action(lr_scheduler *self, const job *current)
{
    const bool has_more = current->batch.count > 0;
    if (self->action != READ && !has_more) {
        self->is_input_over |= self->action == FINISH;
        self->action = READ;
    } else if (self->action == READ && self->has_queue && self->config.plan->operators.count > 0) {
        self->action = FLUSH;
    }
}

/* Releases the read lock: at once, unless the job must be worked on before the next one is. */
static void work_on(lr_scheduler *self, worker_slot *slot, job *current)
{
    const lr_run_config *config = &self->config;
    const lr_task task = {
        .outputs = self->outputs,
        .operators = &self->operators,
        .bounds = { config->stops_on_error, config->max_rows, .is_cancelled = &self->is_cancelled },
        .earlier = self->counters.tally,
        .flushes_outputs = self->has_queue,
        .pass_on = send_piece,
        .user = current,
    };
    const next_action action = self->action;
    const bool is_ordered = lr_executor_needs_order(slot->executor, &task, &current->batch);
    if (action != READ && !is_ordered) {
        /* Nothing is being held back. */
        choose_next_action(self, current);
        recycle_job(self, current);
        release_read_lock(self);
        return;
    }
    begin_job(self, current);
    if (!is_ordered)
        release_read_lock(self);
    pthread_mutex_unlock(&self->lock);

    lr_fault fault;
    const lr_status status =
        action == READ
            ? lr_executor_push(slot->executor, &task, &current->batch, &current->outcome, &fault)
            : (action == FLUSH ? lr_executor_flush : lr_executor_finish)(
                  slot->executor, &task, &current->batch, &current->outcome, &fault);
    const double busy_seconds = lr_seconds_now() - current->read_at;

    pthread_mutex_lock(&self->lock);
    /* Another worker would only take turns with this one while an operator needs order. */
    if (!is_ordered || config->plan->operators.count == 0)
        self->scaler.busy_seconds += busy_seconds;
    if (status != LR_OK)
        break_run(self, status, &fault);
    if (current->outcome.stop_cause) {
        check_stop_requests(self);
        /* No operator may be given rows from beyond the record that stops the run. */
        self->is_input_over = true;
    }
    if (is_ordered) {
        choose_next_action(self, current);
        release_read_lock(self);
    }
    current->phase = WORKED;
    measure_memory(self, current);
    self->working_count--;
    if (self->next_plan || self->action != READ)
        pthread_cond_broadcast(&self->has_changed);
    send_worked_jobs(self);
}

/* Reads the next job and works on it, if there is one. Either way it releases the read lock. */
static void start_job(lr_scheduler *self, worker_slot *slot)
{
    const double now = lr_seconds_now();
    const bool is_ready = prepare_for_job(self, slot, now);
    job *current = is_ready ? take_job(self) : NULL;
    if (is_ready && !current)
        fail(self, LR_NOMEM, NULL);
    if (current) {
        current->read_at = now;
        if (self->action != READ || read_batch(self, current, now)) {
            work_on(self, slot, current);
            return;
        }
        recycle_job(self, current);
    }
    release_read_lock(self);
}

static void run_worker(worker_slot *slot)
{
    lr_scheduler *self = slot->scheduler;
    while (!self->is_input_over && slot < self->slots + self->scaler.workers) {
        if (self->is_reading) {
            pthread_cond_wait(&self->read_lock_is_free, &self->lock);
        } else {
            self->is_reading = true;
            start_job(self, slot);
        }
    }
    /* The read lock may have been offered to this worker alone, so the others are woken. */
    pthread_cond_broadcast(&self->read_lock_is_free);
    free_executor(self, slot);
    slot->is_taken = false;
}

/* ---- Building. From here on, functions are called without the mutex. ---- */

void lr_run_config_discard(const lr_run_config *config)
{
    lr_fault ignored;
    for (uint32_t i = 0; config->sinks && i < config->plan->sinks.count; i++)
        if (config->sinks[i])
            (void)config->sinks[i]->ops->close(config->sinks[i], false, &ignored);
    if (config->errors)
        (void)config->errors->ops->close(config->errors, false, &ignored);
    for (uint32_t i = 0; config->sources && i < config->plan->sources.count; i++)
        if (config->sources[i])
            (void)config->sources[i]->ops->close(config->sources[i], &ignored);
    lr_windowing_close(config->windowing, false);
}

static bool set_up(lr_scheduler *self)
{
    lr_run_config *config = &self->config;
    if (config->max_workers == 0)
        config->max_workers = lr_usable_processors();
    if (config->max_workers > MAX_WORKERS)
        config->max_workers = MAX_WORKERS;
    if (config->max_rows > 0)
        config->max_workers = 1;
    if (config->stop_seconds == 0)
        config->stop_seconds = default_stop_seconds;
    self->source_count = config->plan->sources.count;
    self->sink_count = config->plan->sinks.count;
    self->max_memory = lr_memory_budget();
    self->checkpoint = lr_windowing_checkpoint(config->windowing);
    if (self->checkpoint)
        self->checkpoint->is_stopping = &self->is_asked_to_stop;
    self->reporter.encoder =
        (lr_error_encoder){ config->errors->output, config->errors->make_error_row };
    self->reporter.on_error = config->on_error;
    self->reporter.user = config->user;
    self->sinks = LR_NEW_ARRAY(&self->arena, lr_sink *, self->sink_count + 1);
    self->outputs = LR_NEW_ARRAY(&self->arena, lr_output, self->sink_count);
    self->has_ended = LR_NEW_ARRAY(&self->arena, bool, self->source_count);
    self->slots = LR_NEW_ARRAY(&self->arena, worker_slot, config->max_workers);
    self->statistics = LR_NEW_ARRAY(&self->arena, lr_node_statistics, config->plan->nodes.count);
    if (!self->sinks || !self->outputs || !self->has_ended || !self->slots || !self->statistics)
        return false;
    for (uint32_t i = 0; i < self->source_count; i++) {
        self->has_queue |= config->sources[i]->is_queue;
        config->sources[i]->is_given_up = &self->are_sources_given_up;
    }
    for (uint32_t i = 0; i < self->sink_count; i++)
        self->outputs[i] = config->sinks[i]->output;
    for (uint32_t i = 0; i <= self->sink_count; i++) {
        self->sinks[i] = i < self->sink_count ? config->sinks[i] : config->errors;
        self->has_deferred_sink |= self->sinks[i]->is_deferred;
        self->sinks[i]->is_given_up = &self->is_given_up;
    }
    for (uint32_t i = 0; i < config->max_workers; i++)
        self->slots[i].scheduler = self;
    return true;
}

lr_scheduler *lr_scheduler_new(const lr_run_config *config)
{
    lr_scheduler *self = calloc(1, sizeof *self);
    if (!self) {
        lr_run_config_discard(config);
        return NULL;
    }
    self->config = *config;
    pthread_cond_init(&self->has_changed, NULL);
    pthread_cond_init(&self->is_about_to_return, NULL);
    pthread_cond_init(&self->read_lock_is_free, NULL);
    pthread_mutex_init(&self->lock, NULL);
    if (set_up(self))
        return self;
    lr_scheduler_free(self);
    return NULL;
}

void lr_scheduler_free(lr_scheduler *scheduler)
{
    if (!scheduler)
        return;
    if (!scheduler->is_closed)
        lr_run_config_discard(&scheduler->config);
    while (scheduler->spare_jobs)
        free_job(take_job(scheduler));
    lr_error_encoder_release(&scheduler->reporter.encoder);
    pthread_cond_destroy(&scheduler->has_changed);
    pthread_cond_destroy(&scheduler->is_about_to_return);
    pthread_cond_destroy(&scheduler->read_lock_is_free);
    pthread_mutex_destroy(&scheduler->lock);
    lr_arena_release(&scheduler->arena);
    free(scheduler);
}

/* ---- Watching and steering ---- */

/* Needs the mutex. */
static void update_counters(lr_scheduler *self)
{
    lr_counters *counters = &self->counters;
    counters->seconds = self->started_at > 0 ? lr_seconds_now() - self->started_at : 0;
    counters->workers = self->scaler.workers;
    counters->source_bytes = counters->source_total_bytes = 0;
    counters->streams = counters->retries = counters->requests = 0;
    for (uint32_t i = 0; i < self->source_count; i++) {
        const lr_source *source = self->config.sources[i];
        counters->source_bytes += source->read_bytes;
        counters->source_total_bytes += source->total_bytes;
        counters->streams += source->streams;
        counters->retries += source->retries;
    }
    for (uint32_t i = 0; i <= self->sink_count; i++) {
        counters->retries += self->sinks[i]->retries;
        counters->requests += self->sinks[i]->requests;
    }
}

void lr_scheduler_count(lr_scheduler *scheduler, lr_counters *out)
{
    pthread_mutex_lock(&scheduler->lock);
    if (!scheduler->is_closed)
        update_counters(scheduler);
    *out = scheduler->counters;
    pthread_mutex_unlock(&scheduler->lock);
}

const lr_reasons *lr_scheduler_reasons(const lr_scheduler *scheduler)
{
    return &scheduler->reporter.reasons;
}

const lr_node_statistics *lr_scheduler_statistics(const lr_scheduler *scheduler)
{
    return scheduler->statistics;
}

void lr_scheduler_stop(lr_scheduler *scheduler)
{
    scheduler->is_asked_to_stop = true;
}

void lr_scheduler_abandon(lr_scheduler *scheduler)
{
    scheduler->is_abandoned = true;
    scheduler->is_given_up = scheduler->is_cancelled = true;
}

lr_status lr_scheduler_swap(lr_scheduler *scheduler, const lr_plan *plan, lr_fault *fault)
{
    pthread_mutex_lock(&scheduler->lock);
    lr_status status =
        scheduler->is_closed ? LR_END : lr_check_swap(&scheduler->config, plan, fault);
    if (status == LR_OK) {
        scheduler->next_plan = plan;
        while (scheduler->next_plan && !scheduler->is_closed)
            pthread_cond_wait(&scheduler->has_changed, &scheduler->lock);
        status = scheduler->next_plan ? LR_END : LR_OK;
        scheduler->next_plan = NULL;
    }
    pthread_mutex_unlock(&scheduler->lock);
    return status;
}

/* ---- Running ---- */

static void work_until_drained(lr_scheduler *self)
{
    lr_fault fault;
    pthread_mutex_lock(&self->lock);
    const lr_operator_environment environment = { self->config.limits,
                                                  .is_fed_by_queue = self->has_queue,
                                                  .is_cancelled = &self->is_cancelled,
                                                  .windowing = self->config.windowing };
    const lr_status opened =
        lr_operator_set_open(&self->operators, self->config.plan, environment, &fault);
    if (opened != LR_OK)
        fail(self, opened, &fault);
    self->started_at = self->quiet_since = self->ticked_at = lr_seconds_now();
    self->scaler = lr_scaler_at(self->started_at);
    self->slots[0].is_taken = true;
    run_worker(&self->slots[0]);
    pthread_mutex_unlock(&self->lock);

    for (uint32_t i = 1; i < self->config.max_workers; i++)
        if (self->slots[i].has_thread)
            pthread_join(self->slots[i].thread, NULL);

    pthread_mutex_lock(&self->lock);
    assert(self->working_count == 0 && !self->is_reading);
    while (has_window_to_finish(self)) {
        self->is_reading = true;
        start_job(self, &self->slots[0]);
    }
    free_executor(self, &self->slots[0]);
    while (self->jobs && !self->is_broken)
        await_jobs(self);
    judge_ended_run(self);
    update_counters(self);
    self->counters.workers = 0;
    self->counters.streams = self->counters.requests = 0;
    self->is_closed = true;
    pthread_cond_broadcast(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
}

static void note_failure(lr_scheduler *self, lr_status status, const lr_fault *fault)
{
    pthread_mutex_lock(&self->lock);
    check_stop_requests(self);
    if (status != LR_OK)
        fail(self, status, fault);
    pthread_mutex_unlock(&self->lock);
}

/* Once the outputs have been sealed, the answer is final. */
static lr_kept_outputs outputs_to_keep(lr_scheduler *self, bool is_sealed)
{
    pthread_mutex_lock(&self->lock);
    check_stop_requests(self);
    self->is_sealed = is_sealed;
    const lr_ending ending = self->ending;
    const bool is_well = self->status == LR_OK;
    pthread_mutex_unlock(&self->lock);
    if (!is_well)
        return LR_KEEP_NOTHING;
    if (self->has_queue || ending == LR_ENDED_INPUT || ending == LR_ENDED_AT_LIMIT)
        return LR_KEEP_ALL;
    return ending == LR_ENDED_ON_REQUEST ? LR_KEEP_NOTHING : LR_KEEP_ERRORS;
}

/* An output that nobody reads has not stored its rows, and nor has a run that its limit ended. */
static void commit_sources(lr_scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    const bool is_whole = self->status == LR_OK && self->ending == LR_ENDED_INPUT;
    pthread_mutex_unlock(&self->lock);
    for (uint32_t i = 0; is_whole && i < self->source_count; i++) {
        lr_source *source = self->config.sources[i];
        lr_fault fault;
        if (source->ops->commit && self->has_ended[i])
            note_failure(self, source->ops->commit(source, &fault), &fault);
    }
}

static void close_sinks_and_sources(lr_scheduler *self)
{
    lr_fault fault;
    const uint32_t count = self->sink_count;
    note_failure(self, lr_seal_sinks(self->sinks, count, outputs_to_keep(self, false), &fault),
                 &fault);
    note_failure(self, lr_close_sinks(self->sinks, count, outputs_to_keep(self, true), &fault),
                 &fault);
    commit_sources(self);
    /* A source must have heard about every token before it is closed. */
    assert(self->job_count == 0 && self->memory == 0);
    lr_operator_set_release(&self->operators);
    bool has_handed_back = true;
    for (uint32_t i = 0; i < self->source_count; i++) {
        lr_source *source = self->config.sources[i];
        const lr_status status = source->ops->close(source, &fault);
        has_handed_back &= status == LR_OK && !self->are_sources_given_up;
        note_failure(self, status, &fault);
    }
    lr_windowing_close(self->config.windowing, has_handed_back);
}

static void end_watchdog(lr_scheduler *self, pthread_t watchdog)
{
    pthread_mutex_lock(&self->lock);
    self->is_returning = true;
    pthread_cond_signal(&self->is_about_to_return);
    pthread_mutex_unlock(&self->lock);
    pthread_join(watchdog, NULL);
}

lr_status lr_scheduler_run(lr_scheduler *scheduler, lr_ending *ending, lr_fault *fault)
{
    pthread_t watchdog;
    const bool has_watchdog = pthread_create(&watchdog, NULL, run_watchdog, scheduler) == 0;
    if (!has_watchdog)
        note_failure(scheduler, lr_fail(fault, LR_IO, "cannot start a thread"), fault);
    work_until_drained(scheduler);
    close_sinks_and_sources(scheduler);
    if (has_watchdog)
        end_watchdog(scheduler, watchdog);
    *ending = scheduler->ending;
    if (scheduler->status != LR_OK)
        *fault = scheduler->fault;
    return scheduler->status;
}
