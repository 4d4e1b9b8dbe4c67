/* How a supervisor works.
 *
 * Requests only record what a pipeline should be, which is its definition and its desired state,
 * and interrupt its run if that has changed. The supervisor's own thread does the rest. While the
 * desired state is "running", it opens the current version of the program with the definition's
 * source and sinks, and runs a scheduler until that ends. After a failure it pauses, longer each
 * time, and tries again, unless that cannot help or would store rows twice. A run that reaches the
 * end of its input makes the desired state "finished".
 *
 * A new version of the program is swapped into the running scheduler if it can be, and otherwise
 * the run is interrupted and a new one starts. But a run that cannot be repeated without storing
 * rows twice keeps the version that it has.
 *
 * An export with several steps has a scheduler for each of its flows in turn. Its actions cannot be
 * taken back, so such a run is never repeated unasked, and keeps its version. */
#include "server/supervisor.h"

#include "runtime/base/clock.h"
#include "server/definition_passwords.h"
#include "server/log.h"
#include "server/values.h"

#include <stdlib.h>

/* What may follow a run that fails. */
typedef enum retry_policy {
    RETRY,
    AWAIT_CHANGE, /* the definition and the program can never run together */
    AWAIT_START,  /* another run would store rows twice, or go on rejecting records */
} retry_policy;

struct lr_supervisor {
    char name[LR_NAME_SIZE];
    const lr_supervisor_shared *shared;
    atomic_uint references;
    pthread_t thread;
    lr_push_source push_source;
    lr_recent_errors recent;
    atomic_bool is_interrupted; /* the run at hand, or the wait for the next, is to end */
    atomic_bool is_ending;      /* even post-actions are to end, since the supervisor is closing */

    /* Held while the scheduler is given another program, and while it is freed. A thread that needs
     * both locks takes this one first. */
    pthread_mutex_t swap_lock;

    pthread_mutex_t lock; /* guards all the members after it */
    pthread_cond_t has_changed;
    json_t *definition; /* replaced, never changed */
    lr_desired_state desired_state;
    bool is_closing;
    bool is_deleted;
    bool is_busy;     /* a run is opening, running or closing */
    bool is_in_steps; /* that run is of an export with several steps */
    lr_scheduler *scheduler;
    lr_version *program; /* the version that the scheduler uses */
    bool would_repeat;   /* its ends, by lr_ends_would_repeat */
    uint64_t version;
    pthread_t switcher; /* a thread that switches the program, since that waits for batches */
    bool has_switcher;  /* which is yet to be joined */
    bool is_switching;
    bool needs_switch; /* the program has changed since the switcher last looked */
    uint64_t restarts;
    bool has_failed;
    lr_fault failure;
    retry_policy retry_policy; /* of the last run; RETRY unless that failed */
    lr_counters past;          /* the counts of the runs that are over */
};

static void *supervise(void *argument);

enum { STARTING_TIMEOUT_MS = 2000, STOPPING_TIMEOUT_MS = LR_STOP_MS + 5000 };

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
    if (pthread_create(&supervisor->thread, NULL, supervise, supervisor) != 0) {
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
    if (supervisor->has_switcher)
        pthread_join(supervisor->switcher, NULL);
    free_supervisor(supervisor);
}

/* ---- Directing ---- */

static const char *const desired_state_names[] = { [LR_DESIRED_STOPPED] = "stopped",
                                                   [LR_DESIRED_RUNNING] = "running",
                                                   [LR_DESIRED_FINISHED] = "finished" };

static lr_status save_state(const lr_supervisor *supervisor, json_t *definition,
                            lr_desired_state desired_state, lr_fault *fault)
{
    if (supervisor->is_deleted)
        return lr_fail(fault, LR_NOT_FOUND, "the pipeline `%s` has been deleted", supervisor->name);
    json_t *record =
        json_pack("{s:O,s:s}", "definition", definition, "aim", desired_state_names[desired_state]);
    const lr_status status = lr_state_save_json(supervisor->shared->catalog->state, LR_PIPELINES,
                                                supervisor->name, record, fault);
    json_decref(record);
    return status;
}

static void interrupt_run(lr_supervisor *supervisor)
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
    LR_TRY(
        save_state(supervisor, is_new ? definition : supervisor->definition, desired_state, fault));
    if (is_new) {
        json_decref(supervisor->definition);
        supervisor->definition = json_incref(definition);
    }
    if (is_new || desired_state != supervisor->desired_state || !supervisor->is_busy)
        interrupt_run(supervisor);
    supervisor->desired_state = desired_state;
    supervisor->retry_policy = RETRY;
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
    interrupt_run(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
}

void lr_supervisor_close(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->is_closing = true;
    supervisor->is_ending = true;
    interrupt_run(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
}

static void note(const lr_supervisor *supervisor, lr_log_level level, const char *message,
                 const char *error)
{
    lr_log(level, message, json_pack("{s:s,s:s*}", "pipeline", supervisor->name, "error", error));
}

/* A run that is under way still has the checkpoint, so this is also called when one ends. */
static void remove_checkpoint_if_deleted(const lr_supervisor *supervisor)
{
    if (!supervisor->is_deleted || supervisor->is_busy)
        return;
    lr_fault fault;
    const lr_status status =
        lr_state_remove_checkpoint(supervisor->shared->catalog->state, supervisor->name, &fault);
    if (status != LR_OK)
        note(supervisor, LR_LOG_WARNING, "the checkpoint of a deleted pipeline is left",
             lr_failure_message(status, &fault));
}

lr_status lr_supervisor_delete(lr_supervisor *supervisor, lr_fault *fault)
{
    pthread_mutex_lock(&supervisor->lock);
    const lr_status status =
        lr_state_remove(supervisor->shared->catalog->state, LR_PIPELINES, supervisor->name, fault);
    supervisor->is_deleted = status == LR_OK;
    supervisor->is_closing |= supervisor->is_deleted;
    remove_checkpoint_if_deleted(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
    if (status == LR_OK)
        lr_supervisor_close(supervisor);
    return status;
}

/* ---- Reporting ---- */

typedef enum state { STARTING, RUNNING, RETRYING, FAILED, STOPPING, AT_REST } state;

static state state_of(const lr_supervisor *supervisor)
{
    if (supervisor->retry_policy == AWAIT_START)
        return FAILED;
    if (supervisor->desired_state != LR_DESIRED_RUNNING || supervisor->is_closing)
        return supervisor->is_busy ? STOPPING : AT_REST;
    if (supervisor->is_interrupted)
        return STARTING;
    if (supervisor->scheduler || supervisor->is_in_steps)
        return RUNNING;
    if (supervisor->retry_policy == AWAIT_CHANGE)
        return FAILED;
    return supervisor->has_failed && !supervisor->is_busy ? RETRYING : STARTING;
}

static const char *name_of_state(const lr_supervisor *supervisor)
{
    static const char *const names[] = {
        [STARTING] = "starting", [RUNNING] = "running",   [RETRYING] = "retrying",
        [FAILED] = "failed",     [STOPPING] = "stopping", [AT_REST] = "stopped"
    };
    return supervisor->desired_state == LR_DESIRED_FINISHED
               ? desired_state_names[supervisor->desired_state]
               : names[state_of(supervisor)];
}

static void await_since(lr_supervisor *supervisor, int64_t since_ms)
{
    pthread_mutex_lock(&supervisor->lock);
    const state passing = state_of(supervisor) == STOPPING ? STOPPING : STARTING;
    const int64_t deadline =
        since_ms + (passing == STOPPING ? STOPPING_TIMEOUT_MS : STARTING_TIMEOUT_MS);
    while (state_of(supervisor) == passing && lr_monotonic_ms() < deadline)
        lr_wait_until(&supervisor->has_changed, &supervisor->lock, deadline);
    pthread_mutex_unlock(&supervisor->lock);
}

void lr_supervisor_await(lr_supervisor *supervisor)
{
    await_since(supervisor, lr_monotonic_ms());
}

bool lr_supervisor_is_busy(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    const bool is_busy = supervisor->is_busy;
    pthread_mutex_unlock(&supervisor->lock);
    return is_busy;
}

json_t *lr_supervisor_definition(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    json_t *definition = json_deep_copy(supervisor->definition);
    pthread_mutex_unlock(&supervisor->lock);
    return definition;
}

static lr_counters count_all_runs(const lr_supervisor *supervisor)
{
    lr_counters total = { 0 };
    if (supervisor->scheduler)
        lr_scheduler_count(supervisor->scheduler, &total);
    lr_counters_add(&total, &supervisor->past);
    return total;
}

static json_t *describe_counters(const lr_counters *counters)
{
    const lr_tally *tally = &counters->tally;
    return json_pack(
        "{s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:f,s:I,s:I,s:I,s:I}", "read", (json_int_t)tally->read,
        "emitted", (json_int_t)tally->emitted, "filtered", (json_int_t)tally->filtered, "rejected",
        (json_int_t)tally->rejected, "rows", (json_int_t)tally->rows, "bytes_read",
        (json_int_t)tally->bytes_read, "bytes_written", (json_int_t)tally->bytes_written, "retries",
        (json_int_t)counters->retries, "latency_seconds", counters->latency.total_seconds,
        "in_flight", (json_int_t)counters->records_in_flight, "workers",
        (json_int_t)counters->workers, "rejected_rows", (json_int_t)tally->rejected_rows,
        "unmatched_rows", (json_int_t)tally->unmatched_rows);
}

json_t *lr_supervisor_describe(lr_supervisor *supervisor)
{
    struct timespec now;
    pthread_mutex_lock(&supervisor->lock);
    clock_gettime(CLOCK_REALTIME, &now);
    const lr_counters counters = count_all_runs(supervisor);
    json_t *description = json_pack(
        "{s:s,s:o,s:s,s:I,s:I,s:s*,s:f,s:o}", "name", supervisor->name, "definition",
        lr_definition_masked(supervisor->definition), "state", name_of_state(supervisor), "version",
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
                                 .counters = count_all_runs(supervisor),
                                 .restarts = supervisor->restarts,
                                 .is_running = state_of(supervisor) == RUNNING });
    pthread_mutex_unlock(&supervisor->lock);
}

/* ---- The supervisor's thread: one run ---- */

enum {
    FIRST_PAUSE_MS = 500,
    LONGEST_PAUSE_MS = 60000, /* also how long a run must last for the pauses to start afresh */
};

static void on_notice(void *user, const char *message)
{
    note(user, LR_LOG_WARNING, message, NULL);
}

static void on_rejection(void *user, const lr_error *error)
{
    lr_supervisor *supervisor = user;
    lr_recent_add(&supervisor->recent, error);
}

static void publish_scheduler(lr_supervisor *supervisor, lr_scheduler *scheduler,
                              lr_version *program, bool would_repeat)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->scheduler = scheduler;
    supervisor->program = lr_version_hold(program);
    supervisor->would_repeat = would_repeat;
    supervisor->version = program->version;
    supervisor->has_failed = false;
    if (supervisor->is_interrupted)
        lr_scheduler_stop(scheduler);
    pthread_cond_broadcast(&supervisor->has_changed);
    pthread_mutex_unlock(&supervisor->lock);
}

static void retire_scheduler(lr_supervisor *supervisor, lr_counters counters)
{
    pthread_mutex_lock(&supervisor->swap_lock);
    pthread_mutex_lock(&supervisor->lock);
    lr_counters_add(&supervisor->past, &counters);
    lr_scheduler_free(supervisor->scheduler);
    lr_version_drop(supervisor->program);
    supervisor->scheduler = NULL;
    supervisor->program = NULL;
    pthread_mutex_unlock(&supervisor->lock);
    pthread_mutex_unlock(&supervisor->swap_lock);
}

/* `flow` is NULL unless the ends are those of one. */
static lr_status run_ends(lr_supervisor *supervisor, lr_version *program, lr_ends *ends,
                          const lr_flow *flow, retry_policy *next, lr_fault *fault)
{
    ends->route.environment = (lr_connector_environment){
        .notice = on_notice, .user = supervisor, .is_stopping = &supervisor->is_interrupted
    };
    ends->route.checkpoint =
        lr_state_checkpoint(supervisor->shared->catalog->state, supervisor->name, &ends->arena);
    if (!ends->route.checkpoint)
        return LR_NOMEM;
    ends->config.on_error = on_rejection;
    ends->config.user = supervisor;
    const lr_status opened = lr_ends_open(ends, &supervisor->push_source, fault);
    if (opened == LR_USAGE)
        *next = AWAIT_CHANGE;
    LR_TRY(opened);
    lr_scheduler *scheduler = lr_scheduler_new(&ends->config);
    if (!scheduler)
        return LR_NOMEM;
    const bool would_repeat = flow || lr_ends_would_repeat(ends);
    publish_scheduler(supervisor, scheduler, program, would_repeat);
    note(supervisor, LR_LOG_INFO, "pipeline started", NULL);
    lr_ending ending = LR_ENDED_INPUT;
    const lr_status status = lr_scheduler_run(scheduler, &ending, fault);
    lr_counters counters;
    lr_scheduler_count(scheduler, &counters);
    if (would_repeat && counters.source_bytes + counters.tally.read > 0)
        *next = AWAIT_START;
    const lr_status counted =
        flow ? lr_flow_count(flow, lr_scheduler_statistics(scheduler), &counters.tally) : LR_OK;
    retire_scheduler(supervisor, counters);
    ends->config.max_rejected.earlier += lr_rejection_count(&counters.tally);
    LR_TRY(status);
    LR_TRY(counted);
    if (ending == LR_ENDED_ON_REQUEST)
        return LR_CANCELLED;
    if (ending == LR_ENDED_PAST_MAX_REJECTED) {
        *next = AWAIT_START;
        return lr_fail(fault, LR_IO, "more records were rejected than `max_rejected` allows");
    }
    if (ending == LR_ENDED_ON_ERROR)
        return lr_fail(fault, LR_IO, "a stage with `fail-pipeline` rejected a record");
    return ending == LR_ENDED_INPUT ? LR_OK
                                    : lr_fail(fault, LR_IO, "it stopped before the input ended");
}

typedef struct steps {
    lr_supervisor *supervisor;
    lr_version *program;
    lr_ends *ends;
} steps;

static lr_status run_flow(void *user, lr_flow *flow, lr_fault *fault)
{
    const steps *self = user;
    lr_supervisor *supervisor = self->supervisor;
    lr_ends ends = { 0 };
    lr_status status =
        lr_ends_resolve_flow(&ends, self->ends, flow, &supervisor->shared->permissions, fault);
    if (status == LR_OK)
        status = run_ends(supervisor, self->program, &ends, flow, &(retry_policy){ RETRY }, fault);
    self->ends->config.max_rejected = ends.config.max_rejected;
    lr_ends_release(&ends);
    return status;
}

static void publish_steps(lr_supervisor *supervisor, const lr_version *program, bool is_in_steps)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->is_in_steps = is_in_steps;
    supervisor->version = program->version;
    supervisor->has_failed = false;
    pthread_cond_broadcast(&supervisor->has_changed);
    pthread_mutex_unlock(&supervisor->lock);
}

static lr_status run_steps(steps self, lr_fault *fault)
{
    lr_supervisor *supervisor = self.supervisor;
    const lr_workflow_host host = { run_flow,
                                    &self,
                                    { on_notice, supervisor, &supervisor->is_interrupted },
                                    &supervisor->is_ending,
                                    lr_guard_of(&supervisor->shared->permissions) };
    publish_steps(supervisor, self.program, true);
    const lr_status status =
        lr_loaded_run_steps(&self.ends->export, &self.ends->loading, &host, fault);
    publish_steps(supervisor, self.program, false);
    return status;
}

static void note_skipped_actions(const lr_supervisor *supervisor, const lr_ends *ends)
{
    const lr_stage_graph *pipeline =
        ends->loading.control == LR_CONTROL_ALL ? NULL : ends->export.stages;
    for (uint32_t i = 0; pipeline && i < pipeline->stages.count; i++)
        if (lr_is_action(&pipeline->stages.items[i]))
            lr_log(LR_LOG_WARNING, "action skipped, because a source or a sink is replaced",
                   json_pack("{s:s,s:s}", "pipeline", supervisor->name, "stage",
                             lr_stage_name(&pipeline->stages.items[i])));
}

static lr_status run_version(lr_supervisor *supervisor, const json_t *definition,
                             lr_version *program, lr_ends *ends, retry_policy *next,
                             lr_fault *fault)
{
    const lr_status resolved =
        lr_ends_resolve(ends, definition, program, &supervisor->shared->permissions, fault);
    if (resolved == LR_USAGE || resolved == LR_INVALID)
        *next = AWAIT_CHANGE;
    LR_TRY(resolved);
    note_skipped_actions(supervisor, ends);
    if (!ends->has_steps)
        return run_ends(supervisor, program, ends, NULL, next, fault);
    *next = AWAIT_START;
    return run_steps((steps){ supervisor, program, ends }, fault);
}

/* Gives LR_OK once the whole input is stored, and LR_CANCELLED if it was interrupted. `*next` is
 * changed if a failure should not be retried. */
static lr_status run_once(lr_supervisor *supervisor, const json_t *definition, retry_policy *next,
                          lr_fault *fault)
{
    /* The ends point into this version, so it is held even after a switch to another. */
    lr_version *program = NULL;
    LR_TRY(lr_catalog_hold(supervisor->shared->catalog, lr_member_text(definition, "program"),
                           &program, fault));
    lr_ends ends = { 0 };
    const lr_status status = run_version(supervisor, definition, program, &ends, next, fault);
    lr_ends_release(&ends);
    lr_version_drop(program);
    return status;
}

/* ---- The supervisor's thread: between runs, with the lock held ---- */

static void note_failure(lr_supervisor *supervisor, const char *context, lr_status status,
                         const lr_fault *fault)
{
    supervisor->has_failed = true;
    lr_fault_set(&supervisor->failure, LR_FAULT_FAILED, "%s%s", context,
                 lr_failure_message(status, fault));
    note(supervisor, LR_LOG_ERROR, "pipeline failed", supervisor->failure.message);
}

/* Keeps this server and the next from running the pipeline again unasked. */
static void keep_from_restarting(lr_supervisor *supervisor, lr_desired_state desired_state)
{
    lr_fault fault;
    supervisor->desired_state = desired_state;
    const lr_status status = save_state(supervisor, supervisor->definition, desired_state, &fault);
    if (status != LR_OK && !supervisor->is_deleted)
        note_failure(supervisor, "it has ended, but the next server will run it again: ", status,
                     &fault);
}

/* Notes how a run ended, and says whether it failed. */
static bool conclude(lr_supervisor *supervisor, const json_t *definition, lr_status status,
                     retry_policy next, const lr_fault *fault)
{
    const bool has_failed = status != LR_OK && status != LR_CANCELLED;
    if (has_failed) {
        note_failure(supervisor, "", status, fault);
        supervisor->retry_policy = supervisor->is_interrupted ? RETRY : next;
        if (supervisor->retry_policy == AWAIT_START)
            keep_from_restarting(supervisor, LR_DESIRED_STOPPED);
    } else if (status == LR_OK && json_equal(definition, supervisor->definition)) {
        keep_from_restarting(supervisor, LR_DESIRED_FINISHED);
        note(supervisor, LR_LOG_INFO, "pipeline finished", NULL);
    } else {
        note(supervisor, LR_LOG_INFO, "pipeline stopped", NULL);
    }
    return has_failed;
}

static bool attempt(lr_supervisor *supervisor)
{
    json_t *definition = json_deep_copy(supervisor->definition);
    supervisor->is_interrupted = false;
    supervisor->is_busy = true;
    supervisor->retry_policy = RETRY;
    pthread_mutex_unlock(&supervisor->lock);
    lr_fault fault;
    retry_policy next = RETRY;
    const lr_status status =
        definition ? run_once(supervisor, definition, &next, &fault) : LR_NOMEM;
    pthread_mutex_lock(&supervisor->lock);
    const bool has_failed = conclude(supervisor, definition, status, next, &fault);
    supervisor->is_busy = false;
    remove_checkpoint_if_deleted(supervisor);
    pthread_cond_broadcast(&supervisor->has_changed);
    json_decref(definition);
    return has_failed;
}

static void back_off(lr_supervisor *supervisor, int64_t pause_ms)
{
    const int64_t deadline = lr_monotonic_ms() + pause_ms;
    while (!supervisor->is_interrupted && lr_monotonic_ms() < deadline)
        lr_wait_until(&supervisor->has_changed, &supervisor->lock, deadline);
    supervisor->restarts +=
        supervisor->desired_state == LR_DESIRED_RUNNING && !supervisor->is_closing;
}

static void *supervise(void *argument)
{
    lr_supervisor *supervisor = argument;
    int64_t pause_ms = FIRST_PAUSE_MS;
    pthread_mutex_lock(&supervisor->lock);
    while (!supervisor->is_closing) {
        if (supervisor->desired_state != LR_DESIRED_RUNNING ||
            (supervisor->retry_policy == AWAIT_CHANGE && !supervisor->is_interrupted)) {
            pthread_cond_wait(&supervisor->has_changed, &supervisor->lock);
            continue;
        }
        const int64_t began_at = lr_monotonic_ms();
        const bool was_asked = supervisor->is_interrupted;
        if (!attempt(supervisor) || supervisor->retry_policy != RETRY)
            continue;
        if (was_asked || lr_monotonic_ms() - began_at >= LONGEST_PAUSE_MS)
            pause_ms = FIRST_PAUSE_MS;
        back_off(supervisor, pause_ms);
        pause_ms = lr_next_pause(pause_ms, LONGEST_PAUSE_MS);
    }
    pthread_mutex_unlock(&supervisor->lock);
    return NULL;
}

/* ---- Switching programs ---- */

/* Is called with both locks, and releases `lock` while it waits. Gives false if the new version
 * needs a new run. */
static bool swap_to(lr_supervisor *supervisor, lr_version *next)
{
    lr_scheduler *scheduler = supervisor->scheduler;
    if (!scheduler || supervisor->is_interrupted)
        return false;
    if (next->version == supervisor->version)
        return true;
    /* An export may name other ends than those that are open. */
    if (next->loaded.stages || supervisor->program->loaded.stages)
        return false;
    pthread_mutex_unlock(&supervisor->lock);
    lr_fault ignored;
    const lr_status status = lr_scheduler_swap(scheduler, next->loaded.plan, &ignored);
    pthread_mutex_lock(&supervisor->lock);
    if (status != LR_OK)
        return false;
    lr_version_drop(supervisor->program);
    supervisor->program = lr_version_hold(next);
    supervisor->version = next->version;
    note(supervisor, LR_LOG_INFO, "pipeline switched its program", NULL);
    return true;
}

static void restart(lr_supervisor *supervisor)
{
    const bool would_repeat =
        supervisor->is_in_steps || (supervisor->scheduler && supervisor->would_repeat);
    if (would_repeat && !supervisor->is_interrupted)
        note(supervisor, LR_LOG_WARNING,
             "pipeline keeps its version, because starting again would store rows twice", NULL);
    else
        interrupt_run(supervisor);
}

static void *run_switcher(void *argument)
{
    lr_supervisor *supervisor = argument;
    pthread_mutex_lock(&supervisor->swap_lock);
    pthread_mutex_lock(&supervisor->lock);
    while (supervisor->needs_switch) {
        supervisor->needs_switch = false;
        lr_version *next = NULL;
        lr_fault ignored;
        (void)lr_catalog_hold(supervisor->shared->catalog,
                              lr_member_text(supervisor->definition, "program"), &next, &ignored);
        if (!next || !swap_to(supervisor, next))
            restart(supervisor);
        lr_version_drop(next);
    }
    supervisor->is_switching = false;
    pthread_cond_broadcast(&supervisor->has_changed);
    pthread_mutex_unlock(&supervisor->lock);
    pthread_mutex_unlock(&supervisor->swap_lock);
    return NULL;
}

static void begin_switch(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->needs_switch = true;
    if (!supervisor->is_switching) {
        if (supervisor->has_switcher)
            pthread_join(supervisor->switcher, NULL);
        supervisor->is_switching = supervisor->has_switcher =
            pthread_create(&supervisor->switcher, NULL, run_switcher, supervisor) == 0;
    }
    if (!supervisor->is_switching)
        restart(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
}

static void await_switch(lr_supervisor *supervisor, int64_t deadline_ms)
{
    pthread_mutex_lock(&supervisor->lock);
    while (supervisor->is_switching && lr_monotonic_ms() < deadline_ms)
        lr_wait_until(&supervisor->has_changed, &supervisor->lock, deadline_ms);
    if (supervisor->is_switching && supervisor->scheduler && !supervisor->would_repeat) {
        note(supervisor, LR_LOG_WARNING, "pipeline starts again, because a batch is too slow",
             NULL);
        interrupt_run(supervisor);
        lr_scheduler_abandon(supervisor->scheduler);
    }
    pthread_mutex_unlock(&supervisor->lock);
}

void lr_refresh_supervisors(const lr_sorted_map *supervisors)
{
    const int64_t deadline_ms = lr_monotonic_ms() + LR_STOP_MS;
    for (size_t i = 0; i < supervisors->count; i++)
        begin_switch(supervisors->items[i]);
    for (size_t i = 0; i < supervisors->count; i++)
        await_switch(supervisors->items[i], deadline_ms);
    const int64_t switched_at_ms = lr_monotonic_ms();
    for (size_t i = 0; i < supervisors->count; i++)
        await_since(supervisors->items[i], switched_at_ms);
}

const char *lr_supervisor_name(const lr_supervisor *supervisor)
{
    return supervisor->name;
}

lr_recent_errors *lr_supervisor_errors(lr_supervisor *supervisor)
{
    return &supervisor->recent;
}

lr_push_source *lr_supervisor_push_source(lr_supervisor *supervisor)
{
    return &supervisor->push_source;
}
