#include "runtime/base/capacity.h"
#include "runtime/engine/crew.h"

#include <stdlib.h>

enum { MAX_WORKERS = 1024 };

void lr_run_config_discard(const lr_run_config *config)
{
    lr_fault ignored;
    for (uint32_t i = 0; config->sinks && i < config->transform->output_count; i++)
        if (config->sinks[i])
            (void)config->sinks[i]->ops->close(config->sinks[i], false, &ignored);
    if (config->errors)
        (void)config->errors->ops->close(config->errors, false, &ignored);
    if (config->source)
        (void)config->source->ops->close(config->source, &ignored);
}

static void size_up(lr_scheduler *scheduler)
{
    lr_run_config *config = &scheduler->config;
    if (config->max_workers == 0)
        config->max_workers = lr_usable_processors();
    if (config->max_workers > MAX_WORKERS)
        config->max_workers = MAX_WORKERS;
    if (config->max_rows > 0)
        config->max_workers = 1;
    scheduler->max_weight = lr_memory_budget();
}

static bool set_up(lr_scheduler *scheduler, const lr_run_config *config)
{
    const uint32_t count = config->transform->output_count;
    lr_sink **sinks = LR_NEW_ARRAY(&scheduler->arena, lr_sink *, count);
    scheduler->packings = LR_NEW_ARRAY(&scheduler->arena, lr_output, count);
    if (!sinks || !scheduler->packings)
        return false;
    scheduler->config = *config;
    scheduler->config.sinks = sinks;
    scheduler->output_count = count;
    scheduler->is_queue = config->source->is_queue;
    scheduler->is_deferred = config->errors->is_deferred;
    for (uint32_t i = 0; i < count; i++) {
        sinks[i] = config->sinks[i];
        scheduler->packings[i] = sinks[i]->output;
        scheduler->is_deferred |= sinks[i]->is_deferred;
    }
    scheduler->error_encoder =
        (lr_error_encoder){ config->errors->output, config->errors->make_error_row };
    size_up(scheduler);
    scheduler->seats = LR_NEW_ARRAY(&scheduler->arena, lr_seat, scheduler->config.max_workers);
    for (uint32_t i = 0; scheduler->seats && i < scheduler->config.max_workers; i++)
        scheduler->seats[i].scheduler = scheduler;
    return scheduler->seats != NULL;
}

lr_scheduler *lr_scheduler_new(const lr_run_config *config)
{
    lr_scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (!scheduler || !set_up(scheduler, config)) {
        if (scheduler)
            lr_arena_release(&scheduler->arena);
        free(scheduler);
        lr_run_config_discard(config);
        return NULL;
    }
    pthread_cond_init(&scheduler->has_changed, NULL);
    pthread_cond_init(&scheduler->turn_is_free, NULL);
    pthread_mutex_init(&scheduler->lock, NULL);
    return scheduler;
}

void lr_scheduler_free(lr_scheduler *scheduler)
{
    if (!scheduler)
        return;
    if (!scheduler->is_closed)
        lr_run_config_discard(&scheduler->config);
    while (scheduler->spare_jobs)
        lr_job_free(lr_job_take(scheduler));
    lr_error_encoder_release(&scheduler->error_encoder);
    pthread_cond_destroy(&scheduler->has_changed);
    pthread_cond_destroy(&scheduler->turn_is_free);
    pthread_mutex_destroy(&scheduler->lock);
    lr_arena_release(&scheduler->arena);
    free(scheduler);
}

/* ---- Watching and steering ---- */

static void count_sink(lr_counters *counters, const lr_sink *sink)
{
    counters->retries += sink->retries;
    counters->requests += sink->requests;
}

static void update_counters(lr_scheduler *scheduler)
{
    lr_counters *counters = &scheduler->counters;
    const lr_source *source = scheduler->config.source;
    counters->seconds = scheduler->started_at > 0 ? lr_seconds_now() - scheduler->started_at : 0;
    counters->workers = scheduler->scaler.workers;
    counters->source_bytes = source->read_bytes;
    counters->source_total_bytes = source->total_bytes;
    counters->streams = source->streams;
    counters->retries = source->retries;
    counters->requests = 0;
    for (uint32_t i = 0; i < scheduler->output_count; i++)
        count_sink(counters, scheduler->config.sinks[i]);
    count_sink(counters, scheduler->config.errors);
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
    return &scheduler->reasons;
}

void lr_scheduler_stop(lr_scheduler *scheduler)
{
    scheduler->is_asked_to_stop = true;
}

void lr_scheduler_abandon(lr_scheduler *scheduler)
{
    scheduler->is_abandoned = true;
}

static lr_status check_successor(const lr_scheduler *scheduler, const lr_transform *next,
                                 lr_fault *fault)
{
    const lr_transform *current = scheduler->config.transform;
    if (next->output_count != current->output_count)
        return lr_fail(fault, LR_INVALID, "the new program has another number of outputs");
    if (next->hint.format != current->hint.format ||
        !lr_text_equal(next->hint.csv_delimiter, current->hint.csv_delimiter))
        return lr_fail(fault, LR_INVALID, "the new program reads another form of input");
    /* A writer goes on using the schema that it was made with, which the old transform owns. */
    for (uint32_t i = 0; i < scheduler->output_count; i++)
        if (scheduler->packings[i].writer &&
            lr_transform_schema(next, i) != lr_transform_schema(current, i))
            return lr_fail(fault, LR_INVALID, "the schema of an open file cannot be replaced");
    return LR_OK;
}

lr_status lr_scheduler_swap(lr_scheduler *scheduler, lr_transform *transform, lr_fault *fault)
{
    pthread_mutex_lock(&scheduler->lock);
    lr_status status = check_successor(scheduler, transform, fault);
    if (status == LR_OK) {
        scheduler->successor = transform;
        while (scheduler->successor && !scheduler->is_closed)
            pthread_cond_wait(&scheduler->has_changed, &scheduler->lock);
        status = scheduler->successor ? LR_END : LR_OK;
        scheduler->successor = NULL;
    }
    pthread_mutex_unlock(&scheduler->lock);
    return status;
}

/* ---- Running ---- */

static void work_until_drained(lr_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->started_at = scheduler->quiet_since = scheduler->ticked_at = lr_seconds_now();
    scheduler->scaler = lr_scaler_at(scheduler->started_at);
    scheduler->seats[0].is_taken = true;
    lr_crew_work(&scheduler->seats[0]);
    pthread_mutex_unlock(&scheduler->lock);

    for (uint32_t i = 1; i < scheduler->config.max_workers; i++)
        if (scheduler->seats[i].has_thread)
            pthread_join(scheduler->seats[i].thread, NULL);

    pthread_mutex_lock(&scheduler->lock);
    while (scheduler->jobs && !scheduler->is_broken)
        lr_crew_await_jobs(scheduler);
    update_counters(scheduler);
    scheduler->counters.workers = 0;
    scheduler->counters.streams = scheduler->counters.requests = 0;
    scheduler->is_closed = true;
    pthread_cond_broadcast(&scheduler->has_changed);
    pthread_mutex_unlock(&scheduler->lock);
}

/* Notes a failure while closing, and says whether all is still well. */
static bool check(lr_scheduler *scheduler, lr_status status, const lr_fault *fault)
{
    pthread_mutex_lock(&scheduler->lock);
    if (status != LR_OK && status != LR_CLOSED)
        lr_crew_fail(scheduler, status, fault);
    const bool is_well = scheduler->status == LR_OK;
    pthread_mutex_unlock(&scheduler->lock);
    return is_well;
}

static bool seal(lr_scheduler *scheduler, lr_sink *sink)
{
    lr_fault fault;
    return check(scheduler, sink->ops->seal ? sink->ops->seal(sink, &fault) : LR_OK, &fault);
}

static void close_ends(lr_scheduler *scheduler)
{
    const lr_run_config *config = &scheduler->config;
    lr_fault fault;
    bool is_well = check(scheduler, LR_OK, NULL);
    const bool is_interrupted = scheduler->ending == LR_ENDED_ON_REQUEST && !scheduler->is_queue;
    const bool is_whole = scheduler->is_queue || scheduler->ending == LR_ENDED_INPUT ||
                          scheduler->ending == LR_ENDED_AT_LIMIT;
    for (uint32_t i = 0; i < scheduler->output_count; i++)
        is_well = is_well && (!is_whole || seal(scheduler, config->sinks[i]));
    is_well = is_well && (is_interrupted || seal(scheduler, config->errors));

    for (uint32_t i = 0; i < scheduler->output_count; i++) {
        lr_sink *sink = config->sinks[i];
        is_well = check(scheduler, sink->ops->close(sink, is_well && is_whole, &fault), &fault);
    }
    lr_sink *errors = config->errors;
    (void)check(scheduler, errors->ops->close(errors, is_well && !is_interrupted, &fault), &fault);
    (void)check(scheduler, config->source->ops->close(config->source, &fault), &fault);
}

lr_status lr_scheduler_run(lr_scheduler *scheduler, lr_ending *ending, lr_fault *fault)
{
    work_until_drained(scheduler);
    close_ends(scheduler);
    lr_origin_drop(scheduler->origin);
    *ending = scheduler->ending;
    if (scheduler->status != LR_OK)
        *fault = scheduler->fault;
    return scheduler->status;
}
