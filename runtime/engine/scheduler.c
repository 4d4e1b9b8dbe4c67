/* What each worker of a runner does: take a turn at the source, then work on what it read. */
#include "runtime/engine/crew.h"

enum {
    JOBS_PER_WORKER = 2,
    MOST_DEFERRED_JOBS = 1024,
    DRAIN_SECONDS = 25, /* within the 30 that Kubernetes allows */
};

static const double patience_seconds = LR_PATIENCE_MS / 1000.0;
static const double tick_seconds = 0.1;

void lr_crew_fail(lr_runner *runner, lr_status status, const lr_fault *fault)
{
    if (runner->status == LR_OK) {
        runner->status = status;
        if (status != LR_NOMEM)
            runner->fault = *fault;
    }
    runner->is_input_over = true;
}

void lr_crew_break(lr_runner *runner, lr_status status, const lr_fault *fault)
{
    lr_crew_fail(runner, status, fault);
    runner->is_halted = runner->is_broken = true;
    pthread_cond_broadcast(&runner->has_changed);
}

static void heed_requests(lr_runner *runner)
{
    lr_fault fault;
    if (runner->is_abandoned && !runner->is_broken)
        lr_crew_break(runner, lr_fail(&fault, LR_IO, "the run was interrupted"), &fault);
    if (!runner->is_asked_to_stop)
        return;
    if (!runner->is_input_over)
        runner->ending = LR_ENDED_ON_REQUEST;
    runner->is_input_over = true;
    const double now = lr_seconds_now();
    if (runner->drain_deadline == 0)
        runner->drain_deadline = now + DRAIN_SECONDS;
    if (now > runner->drain_deadline && !runner->is_broken)
        lr_crew_break(runner,
                      lr_fail(&fault, LR_IO, "the output did not take the last rows within %d s",
                              DRAIN_SECONDS),
                      &fault);
}

static void await_change(lr_runner *runner)
{
    lr_wait_until(&runner->has_changed, &runner->lock, lr_monotonic_ms() + LR_PATIENCE_MS);
    heed_requests(runner);
}

static void flush(lr_sink *sink)
{
    if (sink->ops->flush)
        sink->ops->flush(sink);
}

void lr_crew_await_jobs(lr_runner *runner)
{
    const size_t job_count = runner->job_count;
    if (runner->is_deferred) {
        pthread_mutex_unlock(&runner->lock);
        for (uint32_t i = 0; i < runner->output_count; i++)
            flush(runner->plan.sinks[i]);
        flush(runner->plan.errors);
        pthread_mutex_lock(&runner->lock);
    }
    if (runner->job_count == job_count && !runner->is_broken)
        await_change(runner);
}

/* ---- Growing and shrinking ---- */

static bool is_needed(const lr_seat *seat)
{
    const lr_runner *runner = seat->runner;
    return !runner->is_input_over && seat < runner->seats + runner->scaler.workers;
}

static void *work_in_thread(void *argument)
{
    lr_seat *seat = argument;
    pthread_mutex_lock(&seat->runner->lock);
    lr_crew_work(seat);
    pthread_mutex_unlock(&seat->runner->lock);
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

static void rescale(lr_runner *runner, double now)
{
    const uint32_t before = runner->scaler.workers;
    const uint32_t wanted = lr_scaler_review(&runner->scaler, now);
    if (wanted < before)
        pthread_cond_broadcast(&runner->turn_is_free);
    uint32_t workers = wanted < before ? wanted : before;
    while (workers < wanted && workers < runner->plan.most_workers &&
           fill_seat(&runner->seats[workers]))
        workers++;
    runner->scaler.workers = workers;
    if (workers > runner->counters.peak_workers)
        runner->counters.peak_workers = workers;
}

/* ---- With the turn ---- */

static void swap_transform(lr_runner *runner)
{
    while (runner->working > 0)
        await_change(runner);
    for (uint32_t i = 0; i < runner->plan.most_workers; i++) {
        lr_worker_free(runner->seats[i].worker);
        runner->seats[i].worker = NULL;
    }
    if (runner->origin)
        lr_origin_forget(runner->origin);
    runner->plan.transform = runner->successor;
    runner->successor = NULL;
    pthread_cond_broadcast(&runner->has_changed);
}

static bool has_room(const lr_runner *runner)
{
    /* The rows that a limit leaves are only known once those before have been counted. */
    const size_t most_jobs = runner->plan.most_rows > 0 ? 1
                             : runner->is_deferred      ? MOST_DEFERRED_JOBS
                                                        : JOBS_PER_WORKER * runner->scaler.workers;
    return runner->job_count < most_jobs && runner->weight < runner->most_weight;
}

/* Whether the source may be read now. If not, it has waited a little. */
static bool prepare_to_read(lr_seat *seat, double now)
{
    lr_runner *runner = seat->runner;
    heed_requests(runner);
    if (runner->is_input_over)
        return false;
    rescale(runner, now);
    if (runner->successor)
        swap_transform(runner);
    if (!has_room(runner)) {
        lr_crew_await_jobs(runner);
        runner->quiet_since = lr_seconds_now();
        return false;
    }
    if (seat->worker)
        return true;
    lr_fault fault;
    const lr_status status =
        lr_worker_new(runner->plan.transform, runner->plan.limits, &seat->worker, &fault);
    if (status != LR_OK)
        lr_crew_fail(runner, status, &fault);
    return status == LR_OK;
}

static lr_status read_batch(lr_runner *runner, lr_job *job, double now, lr_fault *fault)
{
    const lr_plan *plan = &runner->plan;
    pthread_mutex_unlock(&runner->lock);
    if (plan->on_tick && now - runner->ticked_at >= tick_seconds) {
        runner->ticked_at = now;
        plan->on_tick(plan->user, runner);
    }
    const lr_status status =
        plan->source->ops->read(plan->source, &job->batch, LR_PATIENCE_MS, fault);
    job->read_at = lr_seconds_now();
    pthread_mutex_lock(&runner->lock);
    return status;
}

static void note_batch(lr_runner *runner, const lr_job *job)
{
    runner->quiet_since = job->read_at;
    if (runner->origin != job->batch.origin) {
        lr_origin_drop(runner->origin);
        runner->origin = lr_origin_hold(job->batch.origin);
    }
}

/* A queue may be keeping messages back until those under way are settled. */
static void note_silence(lr_runner *runner, double now)
{
    const double idle_seconds = runner->plan.idle_seconds;
    if (!runner->is_queue)
        return;
    if (runner->job_count > 0 || runner->plan.source->is_behind)
        runner->quiet_since = now;
    else if (idle_seconds > 0 && now - runner->quiet_since >= idle_seconds)
        runner->is_input_over = true;
}

static lr_task task_of(const lr_runner *runner)
{
    const lr_plan *plan = &runner->plan;
    return (lr_task){
        .packings = runner->packings,
        .stops_on_error = plan->stops_on_error,
        .most_rows = plan->most_rows > 0 ? plan->most_rows - runner->counters.tally.rows : 0,
    };
}

/* NULL if there is nothing to work on this time. When a pipe falls silent, an empty job lets out
 * the rows that writers hold. */
static lr_job *read_job(lr_seat *seat)
{
    lr_runner *runner = seat->runner;
    const double now = lr_seconds_now();
    if (!prepare_to_read(seat, now))
        return NULL;
    lr_fault fault;
    lr_job *job = lr_job_take(runner);
    const lr_status status = job ? read_batch(runner, job, now, &fault) : LR_NOMEM;
    if (status == LR_OK && job->batch.count > 0) {
        note_batch(runner, job);
        return job;
    }
    if (status == LR_OK) {
        note_silence(runner, job->read_at);
        const lr_task task = task_of(runner);
        if (job->read_at - now >= patience_seconds / 2 &&
            lr_worker_needs_order(seat->worker, &task, &job->batch))
            return job;
    } else if (status == LR_END) {
        runner->is_input_over = true;
    } else {
        lr_crew_fail(runner, status, &fault);
    }
    if (job)
        lr_job_give_back(job);
    return NULL;
}

/* ---- Working ---- */

static void pass_turn(lr_runner *runner)
{
    runner->is_turn_taken = false;
    if (runner->is_input_over)
        pthread_cond_broadcast(&runner->turn_is_free);
    else
        pthread_cond_signal(&runner->turn_is_free);
}

static lr_status release_held_rows(const lr_runner *runner, lr_fault *fault)
{
    for (uint32_t i = 0; i < runner->output_count; i++)
        if (runner->packings[i].writer)
            LR_TRY(lr_writer_settle(runner->packings[i].writer, fault));
    return LR_OK;
}

/* Passes the turn on: at once, unless the batch must be worked on before the next is. */
static void work_on(lr_seat *seat, lr_job *job)
{
    lr_runner *runner = seat->runner;
    const lr_task task = task_of(runner);
    const bool keeps_turn = lr_worker_needs_order(seat->worker, &task, &job->batch);
    lr_job_begin(job);
    if (!keeps_turn)
        pass_turn(runner);
    pthread_mutex_unlock(&runner->lock);

    lr_fault fault;
    lr_status status = lr_worker_run(seat->worker, &task, &job->batch, &job->outcome, &fault);
    if (status == LR_OK && keeps_turn && (runner->is_queue || job->batch.count == 0))
        status = release_held_rows(runner, &fault);
    const double busy_seconds = lr_seconds_now() - job->read_at;

    pthread_mutex_lock(&runner->lock);
    runner->scaler.busy_seconds += busy_seconds;
    if (status != LR_OK)
        lr_crew_break(runner, status, &fault);
    /* A writer must not be given rows from beyond the record that stops the run. */
    runner->is_input_over |= job->outcome.is_cut_short;
    if (keeps_turn)
        pass_turn(runner);
    lr_job_deliver(job);
}

void lr_crew_work(lr_seat *seat)
{
    lr_runner *runner = seat->runner;
    while (is_needed(seat)) {
        if (runner->is_turn_taken) {
            pthread_cond_wait(&runner->turn_is_free, &runner->lock);
            continue;
        }
        runner->is_turn_taken = true;
        lr_job *job = read_job(seat);
        if (job)
            work_on(seat, job);
        else
            pass_turn(runner);
    }
    /* The turn may have been offered to this worker alone, or the input ended while all waited. */
    pthread_cond_broadcast(&runner->turn_is_free);
    lr_worker_free(seat->worker);
    seat->worker = NULL;
    seat->is_taken = false;
}
