#include "runtime/base/capacity.h"
#include "runtime/engine/crew.h"

#include <stdlib.h>

enum { MOST_WORKERS = 1024 };

void lr_plan_discard(const lr_plan *plan)
{
    lr_fault ignored;
    for (uint32_t i = 0; plan->sinks && i < plan->transform->output_count; i++)
        if (plan->sinks[i])
            (void)plan->sinks[i]->ops->close(plan->sinks[i], false, &ignored);
    if (plan->errors)
        (void)plan->errors->ops->close(plan->errors, false, &ignored);
    if (plan->source)
        (void)plan->source->ops->close(plan->source, &ignored);
}

static void size_up(lr_runner *runner)
{
    lr_plan *plan = &runner->plan;
    if (plan->most_workers == 0)
        plan->most_workers = lr_usable_processors();
    if (plan->most_workers > MOST_WORKERS)
        plan->most_workers = MOST_WORKERS;
    if (plan->most_rows > 0)
        plan->most_workers = 1;
    runner->most_weight = lr_memory_budget();
}

static bool set_up(lr_runner *runner, const lr_plan *plan)
{
    const uint32_t count = plan->transform->output_count;
    lr_sink **sinks = LR_NEW_ARRAY(&runner->arena, lr_sink *, count);
    runner->packings = LR_NEW_ARRAY(&runner->arena, lr_packing, count);
    if (!sinks || !runner->packings)
        return false;
    runner->plan = *plan;
    runner->plan.sinks = sinks;
    runner->output_count = count;
    runner->is_queue = plan->source->is_queue;
    runner->is_deferred = plan->errors->is_deferred;
    for (uint32_t i = 0; i < count; i++) {
        sinks[i] = plan->sinks[i];
        runner->packings[i] = sinks[i]->packing;
        runner->is_deferred |= sinks[i]->is_deferred;
    }
    runner->error_packer = (lr_error_packer){ plan->errors->packing, plan->errors->form_error };
    size_up(runner);
    runner->seats = LR_NEW_ARRAY(&runner->arena, lr_seat, runner->plan.most_workers);
    for (uint32_t i = 0; runner->seats && i < runner->plan.most_workers; i++)
        runner->seats[i].runner = runner;
    return runner->seats != NULL;
}

lr_runner *lr_runner_new(const lr_plan *plan)
{
    lr_runner *runner = calloc(1, sizeof *runner);
    if (!runner || !set_up(runner, plan)) {
        if (runner)
            lr_arena_release(&runner->arena);
        free(runner);
        lr_plan_discard(plan);
        return NULL;
    }
    pthread_cond_init(&runner->has_changed, NULL);
    pthread_cond_init(&runner->turn_is_free, NULL);
    pthread_mutex_init(&runner->lock, NULL);
    return runner;
}

void lr_runner_free(lr_runner *runner)
{
    if (!runner)
        return;
    if (!runner->is_closed)
        lr_plan_discard(&runner->plan);
    while (runner->spare_jobs)
        lr_job_free(lr_job_take(runner));
    lr_error_packer_release(&runner->error_packer);
    pthread_cond_destroy(&runner->has_changed);
    pthread_cond_destroy(&runner->turn_is_free);
    pthread_mutex_destroy(&runner->lock);
    lr_arena_release(&runner->arena);
    free(runner);
}

/* ---- Watching and steering ---- */

static void count_sink(lr_counters *counters, const lr_sink *sink)
{
    counters->retries += sink->retries;
    counters->requests += sink->requests;
}

static void update_counters(lr_runner *runner)
{
    lr_counters *counters = &runner->counters;
    const lr_record_source *source = runner->plan.source;
    counters->seconds = runner->started_at > 0 ? lr_seconds_now() - runner->started_at : 0;
    counters->workers = runner->scaler.workers;
    counters->source_bytes = source->read_bytes;
    counters->source_total_bytes = source->total_bytes;
    counters->streams = source->streams;
    counters->retries = source->retries;
    counters->requests = 0;
    for (uint32_t i = 0; i < runner->output_count; i++)
        count_sink(counters, runner->plan.sinks[i]);
    count_sink(counters, runner->plan.errors);
}

void lr_runner_count(lr_runner *runner, lr_counters *out)
{
    pthread_mutex_lock(&runner->lock);
    if (!runner->is_closed)
        update_counters(runner);
    *out = runner->counters;
    pthread_mutex_unlock(&runner->lock);
}

const lr_reasons *lr_runner_reasons(const lr_runner *runner)
{
    return &runner->reasons;
}

void lr_runner_stop(lr_runner *runner)
{
    runner->is_asked_to_stop = true;
}

void lr_runner_abandon(lr_runner *runner)
{
    runner->is_abandoned = true;
}

static lr_status check_successor(const lr_runner *runner, const lr_transform *next, lr_fault *fault)
{
    const lr_transform *current = runner->plan.transform;
    if (next->output_count != current->output_count)
        return lr_fail(fault, LR_INVALID, "the new program has another number of outputs");
    if (next->wish.form != current->wish.form ||
        !lr_text_equal(next->wish.csv_delimiter, current->wish.csv_delimiter))
        return lr_fail(fault, LR_INVALID, "the new program reads another form of input");
    /* A writer goes on using the schema that it was made with, which the old transform owns. */
    for (uint32_t i = 0; i < runner->output_count; i++)
        if (runner->packings[i].writer &&
            lr_transform_schema(next, i) != lr_transform_schema(current, i))
            return lr_fail(fault, LR_INVALID, "the schema of an open file cannot be replaced");
    return LR_OK;
}

lr_status lr_runner_swap(lr_runner *runner, lr_transform *transform, lr_fault *fault)
{
    pthread_mutex_lock(&runner->lock);
    lr_status status = check_successor(runner, transform, fault);
    if (status == LR_OK) {
        runner->successor = transform;
        while (runner->successor && !runner->is_closed)
            pthread_cond_wait(&runner->has_changed, &runner->lock);
        status = runner->successor ? LR_END : LR_OK;
        runner->successor = NULL;
    }
    pthread_mutex_unlock(&runner->lock);
    return status;
}

/* ---- Running ---- */

static void work_until_drained(lr_runner *runner)
{
    pthread_mutex_lock(&runner->lock);
    runner->started_at = runner->quiet_since = runner->ticked_at = lr_seconds_now();
    runner->scaler = lr_scaler_at(runner->started_at);
    runner->seats[0].is_taken = true;
    lr_crew_work(&runner->seats[0]);
    pthread_mutex_unlock(&runner->lock);

    for (uint32_t i = 1; i < runner->plan.most_workers; i++)
        if (runner->seats[i].has_thread)
            pthread_join(runner->seats[i].thread, NULL);

    pthread_mutex_lock(&runner->lock);
    while (runner->jobs && !runner->is_broken)
        lr_crew_await_jobs(runner);
    update_counters(runner);
    runner->counters.workers = 0;
    runner->counters.streams = runner->counters.requests = 0;
    runner->is_closed = true;
    pthread_cond_broadcast(&runner->has_changed);
    pthread_mutex_unlock(&runner->lock);
}

/* Notes a failure while closing, and says whether all is still well. */
static bool check(lr_runner *runner, lr_status status, const lr_fault *fault)
{
    pthread_mutex_lock(&runner->lock);
    if (status != LR_OK && status != LR_END)
        lr_crew_fail(runner, status, fault);
    const bool is_well = runner->status == LR_OK;
    pthread_mutex_unlock(&runner->lock);
    return is_well;
}

static bool seal(lr_runner *runner, lr_sink *sink)
{
    lr_fault fault;
    return check(runner, sink->ops->seal ? sink->ops->seal(sink, &fault) : LR_OK, &fault);
}

static void close_ends(lr_runner *runner)
{
    const lr_plan *plan = &runner->plan;
    lr_fault fault;
    bool is_well = check(runner, LR_OK, NULL);
    const bool is_interrupted = runner->ending == LR_ENDED_ON_REQUEST && !runner->is_queue;
    const bool is_whole =
        runner->is_queue || runner->ending == LR_ENDED_INPUT || runner->ending == LR_ENDED_AT_LIMIT;
    for (uint32_t i = 0; i < runner->output_count; i++)
        is_well = is_well && (!is_whole || seal(runner, plan->sinks[i]));
    is_well = is_well && (is_interrupted || seal(runner, plan->errors));

    for (uint32_t i = 0; i < runner->output_count; i++) {
        lr_sink *sink = plan->sinks[i];
        is_well = check(runner, sink->ops->close(sink, is_well && is_whole, &fault), &fault);
    }
    lr_sink *errors = plan->errors;
    (void)check(runner, errors->ops->close(errors, is_well && !is_interrupted, &fault), &fault);
    (void)check(runner, plan->source->ops->close(plan->source, &fault), &fault);
}

lr_status lr_runner_run(lr_runner *runner, lr_ending *ending, lr_fault *fault)
{
    work_until_drained(runner);
    close_ends(runner);
    lr_origin_drop(runner->origin);
    *ending = runner->ending;
    if (runner->status != LR_OK)
        *fault = runner->fault;
    return runner->status;
}
