/* A pipeline's runs: opening one, switching its program, and what follows its end. */
#include "server/supervisor.h"

#include "runtime/base/clock.h"
#include "server/log.h"
#include "server/values.h"

enum {
    FIRST_PAUSE_MS = 500,
    LONGEST_PAUSE_MS = 60000, /* also how long a run must last for the pauses to start afresh */
};

static void note(const lr_supervisor *supervisor, lr_log_level level, const char *message,
                 const char *error)
{
    lr_log(level, message, json_pack("{s:s,s:s*}", "pipeline", supervisor->name, "error", error));
}

static void on_notice(void *user, const char *message)
{
    note(user, LR_LOG_WARNING, message, NULL);
}

static void on_rejection(void *user, const lr_error *error)
{
    lr_supervisor *supervisor = user;
    lr_recent_add(&supervisor->recent, error);
}

/* ---- One run ---- */

static void publish_scheduler(lr_supervisor *supervisor, lr_scheduler *scheduler,
                              lr_version *program)
{
    pthread_mutex_lock(&supervisor->lock);
    supervisor->scheduler = scheduler;
    supervisor->program = lr_version_hold(program);
    supervisor->version = program->version;
    supervisor->has_failed = false;
    if (supervisor->is_interrupted)
        lr_scheduler_stop(scheduler);
    pthread_cond_broadcast(&supervisor->has_changed);
    pthread_mutex_unlock(&supervisor->lock);
}

static void retire_scheduler(lr_supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->swap_lock);
    pthread_mutex_lock(&supervisor->lock);
    supervisor->past = lr_supervisor_count(supervisor);
    lr_scheduler_free(supervisor->scheduler);
    lr_version_drop(supervisor->program);
    supervisor->scheduler = NULL;
    supervisor->program = NULL;
    pthread_mutex_unlock(&supervisor->lock);
    pthread_mutex_unlock(&supervisor->swap_lock);
}

static lr_status run_version(lr_supervisor *supervisor, const json_t *definition,
                             lr_version *program, lr_ends *ends, lr_fault *fault)
{
    LR_TRY(lr_ends_resolve(ends, definition, program, &supervisor->shared->permissions, fault));
    ends->route.environment = (lr_connector_environment){
        .notice = on_notice, .user = supervisor, .is_stopping = &supervisor->is_interrupted
    };
    ends->config.on_error = on_rejection;
    ends->config.user = supervisor;
    const lr_status opened = lr_ends_open(ends, &supervisor->push_source, fault);
    if (opened != LR_OK)
        return opened;
    lr_scheduler *scheduler = lr_scheduler_new(&ends->config);
    if (!scheduler)
        return LR_NOMEM;
    publish_scheduler(supervisor, scheduler, program);
    note(supervisor, LR_LOG_INFO, "pipeline started", NULL);
    lr_ending ending = LR_ENDED_INPUT;
    const lr_status status = lr_scheduler_run(scheduler, &ending, fault);
    retire_scheduler(supervisor);
    LR_TRY(status);
    if (ending == LR_ENDED_ON_REQUEST)
        return LR_CANCELLED;
    if (ending == LR_ENDED_ON_ERROR)
        return lr_fail(fault, LR_IO, "a stage with `fail-pipeline` rejected a record");
    return ending == LR_ENDED_INPUT ? LR_OK
                                    : lr_fail(fault, LR_IO, "it stopped before the input ended");
}

/* Gives LR_OK once the whole input is stored, and LR_CANCELLED if it was interrupted. */
static lr_status run_once(lr_supervisor *supervisor, const json_t *definition, lr_fault *fault)
{
    /* The ends point into this version, so it is held even after a switch to another. */
    lr_version *program = NULL;
    LR_TRY(lr_catalog_hold(supervisor->shared->catalog, lr_member_text(definition, "program"),
                           &program, fault));
    lr_ends ends = { 0 };
    const lr_status status = run_version(supervisor, definition, program, &ends, fault);
    lr_ends_release(&ends);
    lr_version_drop(program);
    return status;
}

/* ---- Between runs, with the lock ---- */

/* Notes how a run ended, and says whether it failed. */
static bool conclude(lr_supervisor *supervisor, const json_t *definition, lr_status status,
                     lr_fault *fault)
{
    const bool has_failed = status != LR_OK && status != LR_CANCELLED;
    if (has_failed) {
        supervisor->has_failed = true;
        lr_fault_set(&supervisor->failure, LR_FAULT_FAILED, "%s",
                     lr_failure_message(status, fault));
        note(supervisor, LR_LOG_ERROR, "pipeline failed", supervisor->failure.message);
    } else if (status == LR_OK && json_equal(definition, supervisor->definition)) {
        supervisor->desired_state = LR_DESIRED_FINISHED;
        const lr_status saved = lr_supervisor_save(supervisor, supervisor->definition,
                                                   supervisor->desired_state, fault);
        note(supervisor, LR_LOG_INFO, "pipeline finished",
             saved == LR_OK ? NULL : lr_failure_message(saved, fault));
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
    pthread_mutex_unlock(&supervisor->lock);
    lr_fault fault;
    const lr_status status = definition ? run_once(supervisor, definition, &fault) : LR_NOMEM;
    pthread_mutex_lock(&supervisor->lock);
    const bool has_failed = conclude(supervisor, definition, status, &fault);
    supervisor->is_busy = false;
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

void *lr_supervisor_supervise(void *argument)
{
    lr_supervisor *supervisor = argument;
    int64_t pause_ms = FIRST_PAUSE_MS;
    pthread_mutex_lock(&supervisor->lock);
    while (!supervisor->is_closing) {
        if (supervisor->desired_state != LR_DESIRED_RUNNING) {
            pthread_cond_wait(&supervisor->has_changed, &supervisor->lock);
            continue;
        }
        const int64_t began_at = lr_monotonic_ms();
        const bool was_asked = supervisor->is_interrupted;
        if (!attempt(supervisor))
            continue;
        if (was_asked || lr_monotonic_ms() - began_at >= LONGEST_PAUSE_MS)
            pause_ms = FIRST_PAUSE_MS;
        back_off(supervisor, pause_ms);
        pause_ms = 2 * pause_ms < LONGEST_PAUSE_MS ? 2 * pause_ms : LONGEST_PAUSE_MS;
    }
    pthread_mutex_unlock(&supervisor->lock);
    return NULL;
}

/* ---- Switching programs ---- */

/* With both locks, though it lets go of the second meanwhile. False if it takes a new run. */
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

void lr_supervisor_refresh(lr_supervisor *supervisor)
{
    lr_version *next = NULL;
    lr_fault ignored;
    pthread_mutex_lock(&supervisor->swap_lock);
    pthread_mutex_lock(&supervisor->lock);
    (void)lr_catalog_hold(supervisor->shared->catalog,
                          lr_member_text(supervisor->definition, "program"), &next, &ignored);
    if (!next || !swap_to(supervisor, next))
        lr_supervisor_interrupt(supervisor);
    pthread_mutex_unlock(&supervisor->lock);
    pthread_mutex_unlock(&supervisor->swap_lock);
    lr_version_drop(next);
    lr_supervisor_await(supervisor);
}
