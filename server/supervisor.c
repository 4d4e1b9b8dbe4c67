/* Directing a pipeline, and reporting on it. */
#include "server/supervisor.h"

#include "runtime/base/clock.h"
#include "server/values.h"

#include <stdlib.h>

enum { STARTING_TIMEOUT_MS = 2000, STOPPING_TIMEOUT_MS = 30000 };

static void free_supervisor(lr_supervisor *supervisor)
{
    lr_push_source_release(&supervisor->push_source);
    lr_recent_release(&supervisor->recent);
    json_decref(supervisor->definition);
    pthread_cond_destroy(&supervisor->has_changed);
    pthread_mutex_destroy(&supervisor->lock);
    pthread_mutex_destroy(&supervisor->swap_lock);
    free(supervisor);
}

lr_status lr_supervisor_new(const lr_supervisor_shared *shared, const char *name,
                            json_t *definition, lr_supervisor **out)
{
    lr_supervisor *supervisor = malloc(sizeof *supervisor);
    if (!supervisor)
        return LR_NOMEM;
    *supervisor = (lr_supervisor){ .shared = shared,
                                   .references = 1,
                                   .recent.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .swap_lock = PTHREAD_MUTEX_INITIALIZER,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_changed = PTHREAD_COND_INITIALIZER,
                                   .definition = json_incref(definition) };
    (void)snprintf(supervisor->name, sizeof supervisor->name, "%s", name);
    lr_push_source_init(&supervisor->push_source, shared->max_pushes);
    if (pthread_create(&supervisor->thread, NULL, lr_supervisor_supervise, supervisor) != 0) {
        free_supervisor(supervisor);
        return LR_NOMEM;
    }
    *out = supervisor;
    return LR_OK;
}

lr_supervisor *lr_supervisor_hold(lr_supervisor *supervisor)
{
    if (supervisor)
        supervisor->references++;
    return supervisor;
}

void lr_supervisor_drop(lr_supervisor *supervisor)
{
    if (!supervisor || --supervisor->references > 0)
        return;
    lr_supervisor_close(supervisor);
    pthread_join(supervisor->thread, NULL);
    free_supervisor(supervisor);
}

/* ---- Directing ---- */

static const char *const aim_names[] = { [LR_DESIRED_STOPPED] = "stopped",
                                         [LR_DESIRED_RUNNING] = "running",
                                         [LR_DESIRED_FINISHED] = "finished" };

lr_status lr_supervisor_save(const lr_supervisor *supervisor, json_t *definition,
                             lr_desired_state desired_state, lr_fault *fault)
{
    if (supervisor->is_deleted)
        return lr_fail(fault, LR_NOT_FOUND, "the pipeline `%s` has been deleted", supervisor->name);
    json_t *record =
        json_pack("{s:O,s:s}", "definition", definition, "aim", aim_names[desired_state]);
    const lr_status status = lr_state_save_json(supervisor->shared->catalog->state, LR_PIPELINES,
                                                supervisor->name, record, fault);
    json_decref(record);
    return status;
}

void lr_supervisor_interrupt(lr_supervisor *supervisor)
{
    supervisor->is_interrupted = true;
    if (supervisor->scheduler)
        lr_scheduler_stop(supervisor->scheduler);
    pthread_cond_broadcast(&supervisor->has_changed);
}

static lr_status direct(lr_supervisor *supervisor, json_t *definition,
                        lr_desired_state desired_state, lr_fault *fault)
{
    const bool is_new = definition && !json_equal(definition, supervisor->definition);
    if (supervisor->desired_state == LR_DESIRED_FINISHED && !is_new &&
        (definition || desired_state == LR_DESIRED_STOPPED))
        return LR_OK;
    LR_TRY(lr_supervisor_save(supervisor, is_new ? definition : supervisor->definition,
                              desired_state, fault));
    if (is_new) {
        json_decref(supervisor->definition);
        supervisor->definition = json_incref(definition);
    }
    if (is_new || desired_state != supervisor->desired_state || !supervisor->is_busy)
        lr_supervisor_interrupt(supervisor);
    supervisor->desired_state = desired_state;
    return LR_OK;
}

lr_status lr_supervisor_direct(lr_supervisor *supervisor, json_t *definition,
                               lr_desired_state desired_state, lr_fault *fault)
{
    pthread_mutex_lock(&supervisor->lock);
    const lr_status status = direct(supervisor, definition, desired_state, fault);
    pthread_mutex_unlock(&supervisor->lock);
    return status;
}

void lr_supervisor_resume(lr_supervisor *supervisor, lr_desired_state desired_state)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->desired_state = desired_state;
    lr_supervisor_interrupt(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
}

void lr_supervisor_close(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->is_closing = true;
    lr_supervisor_interrupt(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
}

lr_status lr_supervisor_delete(lr_supervisor *supervisor, lr_fault *fault)
{
    pthread_mutex_lock(&supervisor->lock);
    const lr_status status =
        lr_state_remove(supervisor->shared->catalog->state, LR_PIPELINES, supervisor->name, fault);
    supervisor->is_deleted = status == LR_OK;
    pthread_mutex_unlock(&supervisor->lock);
    if (status == LR_OK)
        lr_supervisor_close(supervisor);
    return status;
}

/* ---- Reporting ---- */

typedef enum state { STARTING, RUNNING, RETRYING, STOPPING, AT_REST } state;

static state state_of(const lr_supervisor *supervisor)
{
    if (supervisor->desired_state != LR_DESIRED_RUNNING || supervisor->is_closing)
        return supervisor->is_busy ? STOPPING : AT_REST;
    if (supervisor->is_interrupted)
        return STARTING;
    if (supervisor->scheduler)
        return RUNNING;
    return supervisor->has_failed && !supervisor->is_busy ? RETRYING : STARTING;
}

static const char *name_of_state(const lr_supervisor *supervisor)
{
    static const char *const names[] = { [STARTING] = "starting",
                                         [RUNNING] = "running",
                                         [RETRYING] = "retrying",
                                         [STOPPING] = "stopping",
                                         [AT_REST] = "stopped" };
    return supervisor->desired_state == LR_DESIRED_FINISHED ? aim_names[supervisor->desired_state]
                                                            : names[state_of(supervisor)];
}

void lr_supervisor_await(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    const state passing = state_of(supervisor) == STOPPING ? STOPPING : STARTING;
    const int64_t deadline =
        lr_monotonic_ms() + (passing == STOPPING ? STOPPING_TIMEOUT_MS : STARTING_TIMEOUT_MS);
    while (state_of(supervisor) == passing && lr_monotonic_ms() < deadline)
        lr_wait_until(&supervisor->has_changed, &supervisor->lock, deadline);
    pthread_mutex_unlock(&supervisor->lock);
}

json_t *lr_supervisor_definition(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    json_t *definition = json_deep_copy(supervisor->definition);
    pthread_mutex_unlock(&supervisor->lock);
    return definition;
}

lr_counters lr_supervisor_count(const lr_supervisor *supervisor)
{
    lr_counters total = { 0 };
    if (supervisor->scheduler)
        lr_scheduler_count(supervisor->scheduler, &total);
    lr_tally_add(&total.tally, &supervisor->past.tally);
    total.retries += supervisor->past.retries;
    total.latency.total_seconds += supervisor->past.latency.total_seconds;
    for (size_t i = 0; i < LR_LATENCY_BUCKETS; i++)
        total.latency.buckets[i] += supervisor->past.latency.buckets[i];
    return total;
}

static json_t *describe_counters(const lr_counters *counters)
{
    const lr_tally *tally = &counters->tally;
    return json_pack(
        "{s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:f,s:I,s:I}", "read", (json_int_t)tally->read, "emitted",
        (json_int_t)tally->emitted, "filtered", (json_int_t)tally->filtered, "rejected",
        (json_int_t)tally->rejected, "rows", (json_int_t)tally->rows, "bytes_read",
        (json_int_t)tally->bytes_read, "bytes_written", (json_int_t)tally->bytes_written, "retries",
        (json_int_t)counters->retries, "latency_seconds", counters->latency.total_seconds,
        "in_flight", (json_int_t)counters->records_in_flight, "workers",
        (json_int_t)counters->workers);
}

json_t *lr_supervisor_describe(lr_supervisor *supervisor)
{
    struct timespec now;
    pthread_mutex_lock(&supervisor->lock);
    clock_gettime(CLOCK_REALTIME, &now);
    const lr_counters counters = lr_supervisor_count(supervisor);
    json_t *description = json_pack(
        "{s:s,s:o,s:s,s:I,s:I,s:s*,s:f,s:o}", "name", supervisor->name, "definition",
        json_deep_copy(supervisor->definition), "state", name_of_state(supervisor), "version",
        (json_int_t)supervisor->version, "restarts", (json_int_t)supervisor->restarts, "error",
        supervisor->has_failed ? supervisor->failure.message : NULL, "time",
        (double)now.tv_sec + (double)now.tv_nsec * 1e-9, "counters", describe_counters(&counters));
    pthread_mutex_unlock(&supervisor->lock);
    return description;
}

void lr_supervisor_measure(lr_supervisor *supervisor, lr_metrics *metrics)
{
    pthread_mutex_lock(&supervisor->lock);
    lr_metrics_add(metrics,
                   &(lr_series){ .kind = LR_OF_PIPELINE,
                                 .program = lr_member_text(supervisor->definition, "program"),
                                 .pipeline = supervisor->name,
                                 .counters = lr_supervisor_count(supervisor),
                                 .restarts = supervisor->restarts,
                                 .is_running = state_of(supervisor) == RUNNING });
    pthread_mutex_unlock(&supervisor->lock);
}
