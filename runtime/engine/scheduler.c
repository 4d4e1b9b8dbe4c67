/* What each worker of a scheduler does: take a turn at the source, then work on what it read. */
#include "runtime/engine/crew.h"

enum {
    JOBS_PER_WORKER = 2,
    MAX_DEFERRED_JOBS = 1024,
    DRAIN_SECONDS = 25, /* within the 30 that Kubernetes allows */
};

static const double timeout_seconds = LR_STOP_POLL_MS / 1000.0;
static const double tick_seconds = 0.1;

void lr_crew_fail(lr_scheduler *scheduler, lr_status status, const lr_fault *fault)
{
    if (scheduler->status == LR_OK) {
        scheduler->status = status;
        if (status != LR_NOMEM)
            scheduler->fault = *fault;
    }
    scheduler->is_input_over = true;
}

void lr_crew_break(lr_scheduler *scheduler, lr_status status, const lr_fault *fault)
{
    lr_crew_fail(scheduler, status, fault);
    scheduler->is_halted = scheduler->is_broken = true;
    pthread_cond_broadcast(&scheduler->has_changed);
}

static void heed_requests(lr_scheduler *scheduler)
{
    lr_fault fault;
    if (scheduler->is_abandoned && !scheduler->is_broken)
        lr_crew_break(scheduler, lr_fail(&fault, LR_IO, "the run was interrupted"), &fault);
    if (!scheduler->is_asked_to_stop)
        return;
    if (!scheduler->is_input_over)
        scheduler->ending = LR_ENDED_ON_REQUEST;
    scheduler->is_input_over = true;
    const double now = lr_seconds_now();
    if (scheduler->drain_deadline == 0)
        scheduler->drain_deadline = now + DRAIN_SECONDS;
    if (now > scheduler->drain_deadline && !scheduler->is_broken)
        lr_crew_break(scheduler,
                      lr_fail(&fault, LR_IO, "the output did not take the last rows within %d s",
                              DRAIN_SECONDS),
                      &fault);
}

static void await_change(lr_scheduler *scheduler)
{
    lr_wait_until(&scheduler->has_changed, &scheduler->lock, lr_monotonic_ms() + LR_STOP_POLL_MS);
    heed_requests(scheduler);
}

static void flush(lr_sink *sink)
{
    if (sink->ops->flush)
        sink->ops->flush(sink);
}

void lr_crew_await_jobs(lr_scheduler *scheduler)
{
    const size_t job_count = scheduler->job_count;
    if (scheduler->is_deferred) {
        pthread_mutex_unlock(&scheduler->lock);
        for (uint32_t i = 0; i < scheduler->output_count; i++)
            flush(scheduler->config.sinks[i]);
        flush(scheduler->config.errors);
        pthread_mutex_lock(&scheduler->lock);
    }
    if (scheduler->job_count == job_count && !scheduler->is_broken)
        await_change(scheduler);
}

/* ---- Growing and shrinking ---- */

static bool is_needed(const lr_seat *seat)
{
    const lr_scheduler *scheduler = seat->scheduler;
    return !scheduler->is_input_over && seat < scheduler->seats + scheduler->scaler.workers;
}

static void *work_in_thread(void *argument)
{
    lr_seat *seat = argument;
    pthread_mutex_lock(&seat->scheduler->lock);
    lr_crew_work(seat);
    pthread_mutex_unlock(&seat->scheduler->lock);
    return NULL;
}

static bool fill_seat(lr_seat *seat)
{
    if (seat->is_taken)
        return true;
    if (seat->has_thread)
        pthread_join(seat->thread, NULL);
    seat->has_thread = pthread_create(&seat->thread, NULL, work_in_thread, seat) == 0;
    seat->is_taken = seat->has_thread;
    return seat->is_taken;
}

static void rescale(lr_scheduler *scheduler, double now)
{
    const uint32_t before = scheduler->scaler.workers;
    const uint32_t wanted = lr_scaler_review(&scheduler->scaler, now);
    if (wanted < before)
        pthread_cond_broadcast(&scheduler->turn_is_free);
    uint32_t workers = wanted < before ? wanted : before;
    while (workers < wanted && workers < scheduler->config.max_workers &&
           fill_seat(&scheduler->seats[workers]))
        workers++;
    scheduler->scaler.workers = workers;
    if (workers > scheduler->counters.peak_workers)
        scheduler->counters.peak_workers = workers;
}

/* ---- With the turn ---- */

static void swap_transform(lr_scheduler *scheduler)
{
    while (scheduler->working > 0)
        await_change(scheduler);
    for (uint32_t i = 0; i < scheduler->config.max_workers; i++) {
        lr_worker_free(scheduler->seats[i].worker);
        scheduler->seats[i].worker = NULL;
    }
    if (scheduler->origin)
        lr_origin_forget(scheduler->origin);
    scheduler->config.transform = scheduler->successor;
    scheduler->successor = NULL;
    pthread_cond_broadcast(&scheduler->has_changed);
}

static bool has_room(const lr_scheduler *scheduler)
{
    /* The rows that a limit leaves are only known once those before have been counted. */
    const size_t max_jobs = scheduler->config.max_rows > 0 ? 1
                            : scheduler->is_deferred       ? MAX_DEFERRED_JOBS
                                                     : JOBS_PER_WORKER * scheduler->scaler.workers;
    return scheduler->job_count < max_jobs && scheduler->weight < scheduler->max_weight;
}

/* Whether the source may be read now. If not, it has waited a little. */
static bool prepare_to_read(lr_seat *seat, double now)
{
    lr_scheduler *scheduler = seat->scheduler;
    heed_requests(scheduler);
    if (scheduler->is_input_over)
        return false;
    rescale(scheduler, now);
    if (scheduler->successor)
        swap_transform(scheduler);
    if (!has_room(scheduler)) {
        lr_crew_await_jobs(scheduler);
        scheduler->quiet_since = lr_seconds_now();
        return false;
    }
    if (seat->worker)
        return true;
    lr_fault fault;
    const lr_status status =
        lr_worker_new(scheduler->config.transform, scheduler->config.limits, &seat->worker, &fault);
    if (status != LR_OK)
        lr_crew_fail(scheduler, status, &fault);
    return status == LR_OK;
}

static lr_status read_batch(lr_scheduler *scheduler, lr_job *job, double now, lr_fault *fault)
{
    const lr_run_config *config = &scheduler->config;
    pthread_mutex_unlock(&scheduler->lock);
    if (config->on_tick && now - scheduler->ticked_at >= tick_seconds) {
        scheduler->ticked_at = now;
        config->on_tick(config->user, scheduler);
    }
    const lr_status status =
        config->source->ops->read(config->source, &job->batch, LR_STOP_POLL_MS, fault);
    job->read_at = lr_seconds_now();
    pthread_mutex_lock(&scheduler->lock);
    return status;
}

static void note_batch(lr_scheduler *scheduler, const lr_job *job)
{
    scheduler->quiet_since = job->read_at;
    if (scheduler->origin != job->batch.origin) {
        lr_origin_drop(scheduler->origin);
        scheduler->origin = lr_origin_hold(job->batch.origin);
    }
}

/* A queue may be keeping messages back until those under way are settled. */
static void note_silence(lr_scheduler *scheduler, double now)
{
    const double idle_seconds = scheduler->config.idle_seconds;
    if (!scheduler->is_queue)
        return;
    if (scheduler->job_count > 0 || scheduler->config.source->is_behind)
        scheduler->quiet_since = now;
    else if (idle_seconds > 0 && now - scheduler->quiet_since >= idle_seconds)
        scheduler->is_input_over = true;
}

static lr_task task_of(const lr_scheduler *scheduler)
{
    const lr_run_config *config = &scheduler->config;
    return (lr_task){
        .packings = scheduler->packings,
        .stops_on_error = config->stops_on_error,
        .max_rows = config->max_rows > 0 ? config->max_rows - scheduler->counters.tally.rows : 0,
    };
}

/* NULL if there is nothing to work on this time. When a pipe falls silent, an empty job lets out
 * the rows that writers hold. */
static lr_job *read_job(lr_seat *seat)
{
    lr_scheduler *scheduler = seat->scheduler;
    const double now = lr_seconds_now();
    if (!prepare_to_read(seat, now))
        return NULL;
    lr_fault fault;
    lr_job *job = lr_job_take(scheduler);
    const lr_status status = job ? read_batch(scheduler, job, now, &fault) : LR_NOMEM;
    if (status == LR_OK && job->batch.count > 0) {
        note_batch(scheduler, job);
        return job;
    }
    if (status == LR_OK) {
        note_silence(scheduler, job->read_at);
        const lr_task task = task_of(scheduler);
        if (job->read_at - now >= timeout_seconds / 2 &&
            lr_worker_needs_order(seat->worker, &task, &job->batch))
            return job;
    } else if (status == LR_END) {
        scheduler->is_input_over = true;
    } else {
        lr_crew_fail(scheduler, status, &fault);
    }
    if (job)
        lr_job_give_back(job);
    return NULL;
}

/* ---- Working ---- */

static void pass_turn(lr_scheduler *scheduler)
{
    scheduler->is_turn_taken = false;
    if (scheduler->is_input_over)
        pthread_cond_broadcast(&scheduler->turn_is_free);
    else
        pthread_cond_signal(&scheduler->turn_is_free);
}

static lr_status release_held_rows(const lr_scheduler *scheduler, lr_fault *fault)
{
    for (uint32_t i = 0; i < scheduler->output_count; i++)
        if (scheduler->packings[i].writer)
            LR_TRY(lr_writer_choose_columns(scheduler->packings[i].writer, fault));
    return LR_OK;
}

/* Passes the turn on: at once, unless the batch must be worked on before the next is. */
static void work_on(lr_seat *seat, lr_job *job)
{
    lr_scheduler *scheduler = seat->scheduler;
    const lr_task task = task_of(scheduler);
    const bool keeps_turn = lr_worker_needs_order(seat->worker, &task, &job->batch);
    lr_job_begin(job);
    if (!keeps_turn)
        pass_turn(scheduler);
    pthread_mutex_unlock(&scheduler->lock);

    lr_fault fault;
    lr_status status = lr_worker_run(seat->worker, &task, &job->batch, &job->outcome, &fault);
    if (status == LR_OK && keeps_turn && (scheduler->is_queue || job->batch.count == 0))
        status = release_held_rows(scheduler, &fault);
    const double busy_seconds = lr_seconds_now() - job->read_at;

    pthread_mutex_lock(&scheduler->lock);
    scheduler->scaler.busy_seconds += busy_seconds;
    if (status != LR_OK)
        lr_crew_break(scheduler, status, &fault);
    /* A writer must not be given rows from beyond the record that stops the run. */
    scheduler->is_input_over |= job->outcome.is_cut_short;
    if (keeps_turn)
        pass_turn(scheduler);
    lr_job_deliver(job);
}

void lr_crew_work(lr_seat *seat)
{
    lr_scheduler *scheduler = seat->scheduler;
    while (is_needed(seat)) {
        if (scheduler->is_turn_taken) {
            pthread_cond_wait(&scheduler->turn_is_free, &scheduler->lock);
            continue;
        }
        scheduler->is_turn_taken = true;
        lr_job *job = read_job(seat);
        if (job)
            work_on(seat, job);
        else
            pass_turn(scheduler);
    }
    /* The turn may have been offered to this worker alone, or the input ended while all waited. */
    pthread_cond_broadcast(&scheduler->turn_is_free);
    lr_worker_free(seat->worker);
    seat->worker = NULL;
    seat->is_taken = false;
}
