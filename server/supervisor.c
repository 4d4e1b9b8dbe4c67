/* Directing a pipeline, and reporting on it. */
#include "server/supervisor.h"

#include "runtime/base/clock.h"
#include "server/values.h"

#include <stdlib.h>

enum { STARTING_PATIENCE_MS = 2000, STOPPING_PATIENCE_MS = 30000 };

static void free_keeper(lr_keeper *keeper)
{
    lr_inbox_release(&keeper->inbox);
    lr_recent_release(&keeper->recent);
    json_decref(keeper->definition);
    pthread_cond_destroy(&keeper->has_changed);
    pthread_mutex_destroy(&keeper->lock);
    pthread_mutex_destroy(&keeper->swap_lock);
    free(keeper);
}

lr_status lr_keeper_new(const lr_keeper_home *home, const char *name, json_t *definition,
                        lr_keeper **out)
{
    lr_keeper *keeper = malloc(sizeof *keeper);
    if (!keeper)
        return LR_NOMEM;
    *keeper = (lr_keeper){ .home = home,
                           .references = 1,
                           .recent.lock = PTHREAD_MUTEX_INITIALIZER,
                           .swap_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .has_changed = PTHREAD_COND_INITIALIZER,
                           .definition = json_incref(definition) };
    (void)snprintf(keeper->name, sizeof keeper->name, "%s", name);
    lr_inbox_init(&keeper->inbox, home->most_pushes);
    if (pthread_create(&keeper->thread, NULL, lr_keeper_supervise, keeper) != 0) {
        free_keeper(keeper);
        return LR_NOMEM;
    }
    *out = keeper;
    return LR_OK;
}

lr_keeper *lr_keeper_hold(lr_keeper *keeper)
{
    if (keeper)
        keeper->references++;
    return keeper;
}

void lr_keeper_drop(lr_keeper *keeper)
{
    if (!keeper || --keeper->references > 0)
        return;
    lr_keeper_close(keeper);
    pthread_join(keeper->thread, NULL);
    free_keeper(keeper);
}

/* ---- Directing ---- */

static const char *const aim_names[] = {
    [LR_AIM_STOPPED] = "stopped", [LR_AIM_RUNNING] = "running", [LR_AIM_FINISHED] = "finished"
};

lr_status lr_keeper_save(const lr_keeper *keeper, json_t *definition, lr_aim aim, lr_fault *fault)
{
    if (keeper->is_deleted)
        return lr_fail(fault, LR_END, "the pipeline `%s` has been deleted", keeper->name);
    json_t *record = json_pack("{s:O,s:s}", "definition", definition, "aim", aim_names[aim]);
    const lr_status status =
        lr_state_save_json(keeper->home->catalog->state, LR_PIPELINES, keeper->name, record, fault);
    json_decref(record);
    return status;
}

void lr_keeper_interrupt(lr_keeper *keeper)
{
    keeper->is_interrupted = true;
    if (keeper->runner)
        lr_runner_stop(keeper->runner);
    pthread_cond_broadcast(&keeper->has_changed);
}

static lr_status direct(lr_keeper *keeper, json_t *definition, lr_aim aim, lr_fault *fault)
{
    const bool is_new = definition && !json_equal(definition, keeper->definition);
    if (keeper->aim == LR_AIM_FINISHED && !is_new && (definition || aim == LR_AIM_STOPPED))
        return LR_OK;
    LR_TRY(lr_keeper_save(keeper, is_new ? definition : keeper->definition, aim, fault));
    if (is_new) {
        json_decref(keeper->definition);
        keeper->definition = json_incref(definition);
    }
    if (is_new || aim != keeper->aim || !keeper->is_busy)
        lr_keeper_interrupt(keeper);
    keeper->aim = aim;
    return LR_OK;
}

lr_status lr_keeper_direct(lr_keeper *keeper, json_t *definition, lr_aim aim, lr_fault *fault)
{
    pthread_mutex_lock(&keeper->lock);
    const lr_status status = direct(keeper, definition, aim, fault);
    pthread_mutex_unlock(&keeper->lock);
    return status;
}

void lr_keeper_resume(lr_keeper *keeper, lr_aim aim)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->aim = aim;
    lr_keeper_interrupt(keeper);
    pthread_mutex_unlock(&keeper->lock);
}

void lr_keeper_close(lr_keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->is_closing = true;
    lr_keeper_interrupt(keeper);
    pthread_mutex_unlock(&keeper->lock);
}

lr_status lr_keeper_delete(lr_keeper *keeper, lr_fault *fault)
{
    pthread_mutex_lock(&keeper->lock);
    const lr_status status =
        lr_state_remove(keeper->home->catalog->state, LR_PIPELINES, keeper->name, fault);
    keeper->is_deleted = status == LR_OK;
    pthread_mutex_unlock(&keeper->lock);
    if (status == LR_OK)
        lr_keeper_close(keeper);
    return status;
}

/* ---- Reporting ---- */

typedef enum state { STARTING, RUNNING, RETRYING, STOPPING, AT_REST } state;

static state state_of(const lr_keeper *keeper)
{
    if (keeper->aim != LR_AIM_RUNNING || keeper->is_closing)
        return keeper->is_busy ? STOPPING : AT_REST;
    if (keeper->is_interrupted)
        return STARTING;
    if (keeper->runner)
        return RUNNING;
    return keeper->has_failed && !keeper->is_busy ? RETRYING : STARTING;
}

static const char *name_of_state(const lr_keeper *keeper)
{
    static const char *const names[] = { [STARTING] = "starting",
                                         [RUNNING] = "running",
                                         [RETRYING] = "retrying",
                                         [STOPPING] = "stopping",
                                         [AT_REST] = "stopped" };
    return keeper->aim == LR_AIM_FINISHED ? aim_names[keeper->aim] : names[state_of(keeper)];
}

void lr_keeper_await(lr_keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    const state passing = state_of(keeper) == STOPPING ? STOPPING : STARTING;
    const int64_t deadline =
        lr_monotonic_ms() + (passing == STOPPING ? STOPPING_PATIENCE_MS : STARTING_PATIENCE_MS);
    while (state_of(keeper) == passing && lr_monotonic_ms() < deadline)
        lr_wait_until(&keeper->has_changed, &keeper->lock, deadline);
    pthread_mutex_unlock(&keeper->lock);
}

json_t *lr_keeper_definition(lr_keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    json_t *definition = json_deep_copy(keeper->definition);
    pthread_mutex_unlock(&keeper->lock);
    return definition;
}

lr_counters lr_keeper_count(const lr_keeper *keeper)
{
    lr_counters total = { 0 };
    if (keeper->runner)
        lr_runner_count(keeper->runner, &total);
    lr_tally_add(&total.tally, &keeper->past.tally);
    total.retries += keeper->past.retries;
    total.latency.total_seconds += keeper->past.latency.total_seconds;
    for (size_t i = 0; i < LR_LATENCY_BUCKETS; i++)
        total.latency.buckets[i] += keeper->past.latency.buckets[i];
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

json_t *lr_keeper_describe(lr_keeper *keeper)
{
    struct timespec now;
    pthread_mutex_lock(&keeper->lock);
    clock_gettime(CLOCK_REALTIME, &now);
    const lr_counters counters = lr_keeper_count(keeper);
    json_t *description = json_pack(
        "{s:s,s:o,s:s,s:I,s:I,s:s*,s:f,s:o}", "name", keeper->name, "definition",
        json_deep_copy(keeper->definition), "state", name_of_state(keeper), "version",
        (json_int_t)keeper->version, "restarts", (json_int_t)keeper->restarts, "error",
        keeper->has_failed ? keeper->failure.message : NULL, "time",
        (double)now.tv_sec + (double)now.tv_nsec * 1e-9, "counters", describe_counters(&counters));
    pthread_mutex_unlock(&keeper->lock);
    return description;
}

void lr_keeper_measure(lr_keeper *keeper, lr_metrics *metrics)
{
    pthread_mutex_lock(&keeper->lock);
    lr_metrics_add(metrics, &(lr_series){ .kind = LR_OF_PIPELINE,
                                          .program = lr_member_text(keeper->definition, "program"),
                                          .pipeline = keeper->name,
                                          .counters = lr_keeper_count(keeper),
                                          .restarts = keeper->restarts,
                                          .is_running = state_of(keeper) == RUNNING });
    pthread_mutex_unlock(&keeper->lock);
}
