/* A pipeline's runs: opening one, switching its program, and what follows its end. */
#include "server/supervisor.h"

#include "runtime/base/clock.h"
#include "server/log.h"
#include "server/values.h"

enum {
    FIRST_PAUSE_MS = 500,
    LONGEST_PAUSE_MS = 60000, /* also how long a run must last for the pauses to start afresh */
};

static void note(const lr_keeper *keeper, lr_log_level level, const char *message,
                 const char *error)
{
    lr_log(level, message, json_pack("{s:s,s:s*}", "pipeline", keeper->name, "error", error));
}

static void on_notice(void *user, const char *message)
{
    note(user, LR_LOG_WARNING, message, NULL);
}

static void on_rejection(void *user, const lr_error *error)
{
    lr_keeper *keeper = user;
    lr_recent_add(&keeper->recent, error);
}

/* ---- One run ---- */

static void publish_runner(lr_keeper *keeper, lr_runner *runner, lr_release *release)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->runner = runner;
    keeper->release = lr_release_hold(release);
    keeper->version = release->version;
    keeper->has_failed = false;
    if (keeper->is_interrupted)
        lr_runner_stop(runner);
    pthread_cond_broadcast(&keeper->has_changed);
    pthread_mutex_unlock(&keeper->lock);
}

static void retire_runner(lr_keeper *keeper)
{
    pthread_mutex_lock(&keeper->swap_lock);
    pthread_mutex_lock(&keeper->lock);
    keeper->past = lr_keeper_count(keeper);
    lr_runner_free(keeper->runner);
    lr_release_drop(keeper->release);
    keeper->runner = NULL;
    keeper->release = NULL;
    pthread_mutex_unlock(&keeper->lock);
    pthread_mutex_unlock(&keeper->swap_lock);
}

static lr_status run_release(lr_keeper *keeper, const json_t *definition, lr_release *release,
                             lr_ends *ends, lr_fault *fault)
{
    LR_TRY(lr_ends_resolve(ends, definition, release, &keeper->home->bounds, fault));
    ends->route.surroundings = (lr_surroundings){ .notice = on_notice,
                                                  .user = keeper,
                                                  .is_stopping = &keeper->is_interrupted };
    ends->plan.on_error = on_rejection;
    ends->plan.user = keeper;
    const lr_status opened = lr_ends_open(ends, &keeper->inbox, fault);
    if (opened != LR_OK)
        return opened == LR_END ? LR_AGAIN : opened;
    lr_runner *runner = lr_runner_new(&ends->plan);
    if (!runner)
        return LR_NOMEM;
    publish_runner(keeper, runner, release);
    note(keeper, LR_LOG_INFO, "pipeline started", NULL);
    lr_ending ending = LR_ENDED_INPUT;
    const lr_status status = lr_runner_run(runner, &ending, fault);
    retire_runner(keeper);
    LR_TRY(status);
    if (ending == LR_ENDED_ON_REQUEST)
        return LR_AGAIN;
    if (ending == LR_ENDED_ON_ERROR)
        return lr_fail(fault, LR_IO, "a stage with `fail-pipeline` rejected a record");
    return ending == LR_ENDED_INPUT ? LR_OK
                                    : lr_fail(fault, LR_IO, "it stopped before the input ended");
}

/* Gives LR_OK once the whole input is stored, and LR_AGAIN if it was interrupted. */
static lr_status run_once(lr_keeper *keeper, const json_t *definition, lr_fault *fault)
{
    /* The ends point into this release, so it is held even after a switch to another. */
    lr_release *release = NULL;
    LR_TRY(lr_catalog_hold(keeper->home->catalog, lr_member_text(definition, "program"), &release,
                           fault));
    lr_ends ends = { 0 };
    const lr_status status = run_release(keeper, definition, release, &ends, fault);
    lr_ends_release(&ends);
    lr_release_drop(release);
    return status;
}

/* ---- Between runs, with the lock ---- */

/* Notes how a run ended, and says whether it failed. */
static bool conclude(lr_keeper *keeper, const json_t *definition, lr_status status, lr_fault *fault)
{
    const bool has_failed = status != LR_OK && status != LR_AGAIN;
    if (has_failed) {
        keeper->has_failed = true;
        lr_fault_set(&keeper->failure, LR_FAULT_FAILED, "%s", lr_failure_message(status, fault));
        note(keeper, LR_LOG_ERROR, "pipeline failed", keeper->failure.message);
    } else if (status == LR_OK && json_equal(definition, keeper->definition)) {
        keeper->aim = LR_AIM_FINISHED;
        const lr_status saved = lr_keeper_save(keeper, keeper->definition, keeper->aim, fault);
        note(keeper, LR_LOG_INFO, "pipeline finished",
             saved == LR_OK ? NULL : lr_failure_message(saved, fault));
    } else {
        note(keeper, LR_LOG_INFO, "pipeline stopped", NULL);
    }
    return has_failed;
}

static bool attempt(lr_keeper *keeper)
{
    json_t *definition = json_deep_copy(keeper->definition);
    keeper->is_interrupted = false;
    keeper->is_busy = true;
    pthread_mutex_unlock(&keeper->lock);
    lr_fault fault;
    const lr_status status = definition ? run_once(keeper, definition, &fault) : LR_NOMEM;
    pthread_mutex_lock(&keeper->lock);
    const bool has_failed = conclude(keeper, definition, status, &fault);
    keeper->is_busy = false;
    pthread_cond_broadcast(&keeper->has_changed);
    json_decref(definition);
    return has_failed;
}

static void back_off(lr_keeper *keeper, int64_t pause_ms)
{
    const int64_t deadline = lr_monotonic_ms() + pause_ms;
    while (!keeper->is_interrupted && lr_monotonic_ms() < deadline)
        lr_wait_until(&keeper->has_changed, &keeper->lock, deadline);
    keeper->restarts += keeper->aim == LR_AIM_RUNNING && !keeper->is_closing;
}

void *lr_keeper_supervise(void *argument)
{
    lr_keeper *keeper = argument;
    int64_t pause_ms = FIRST_PAUSE_MS;
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->is_closing) {
        if (keeper->aim != LR_AIM_RUNNING) {
            pthread_cond_wait(&keeper->has_changed, &keeper->lock);
            continue;
        }
        const int64_t began_at = lr_monotonic_ms();
        const bool was_asked = keeper->is_interrupted;
        if (!attempt(keeper))
            continue;
        if (was_asked || lr_monotonic_ms() - began_at >= LONGEST_PAUSE_MS)
            pause_ms = FIRST_PAUSE_MS;
        back_off(keeper, pause_ms);
        pause_ms = 2 * pause_ms < LONGEST_PAUSE_MS ? 2 * pause_ms : LONGEST_PAUSE_MS;
    }
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

/* ---- Switching programs ---- */

/* With both locks, though it lets go of the second meanwhile. False if it takes a new run. */
static bool swap_to(lr_keeper *keeper, lr_release *next)
{
    lr_runner *runner = keeper->runner;
    if (!runner || keeper->is_interrupted)
        return false;
    if (next->version == keeper->version)
        return true;
    /* An export may name other ends than those that are open. */
    if (next->loaded.pipeline || keeper->release->loaded.pipeline)
        return false;
    pthread_mutex_unlock(&keeper->lock);
    lr_fault ignored;
    const lr_status status = lr_runner_swap(runner, next->loaded.transform, &ignored);
    pthread_mutex_lock(&keeper->lock);
    if (status != LR_OK)
        return false;
    lr_release_drop(keeper->release);
    keeper->release = lr_release_hold(next);
    keeper->version = next->version;
    note(keeper, LR_LOG_INFO, "pipeline switched its program", NULL);
    return true;
}

void lr_keeper_refresh(lr_keeper *keeper)
{
    lr_release *next = NULL;
    lr_fault ignored;
    pthread_mutex_lock(&keeper->swap_lock);
    pthread_mutex_lock(&keeper->lock);
    (void)lr_catalog_hold(keeper->home->catalog, lr_member_text(keeper->definition, "program"),
                          &next, &ignored);
    if (!next || !swap_to(keeper, next))
        lr_keeper_interrupt(keeper);
    pthread_mutex_unlock(&keeper->lock);
    pthread_mutex_unlock(&keeper->swap_lock);
    lr_release_drop(next);
    lr_keeper_await(keeper);
}
