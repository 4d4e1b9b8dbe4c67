#include "cli/common/session.h"

#include "cli/common/feedback.h"
#include "cli/common/signals.h"
#include "compiler/fusion/workflow.h"
#include "compiler/table_check.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/output_file.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { STATS_SIZE = 512, NOTICE_WAIT_MS = 200 };

/* If a run leaves nothing to clean up, a signal may end the process at once, even in the middle of
 * a write. */
static bool needs_cleanup(const lr_session *session, bool reads_queue)
{
    const lr_route *route = &session->route;
    for (uint32_t i = 0; route->outputs && i < session->config.plan->sinks.count; i++)
        if (route->outputs[i] && !lr_is_standard_stream(route->outputs[i]))
            return true;
    return route->errors || session->stats_path || reads_queue;
}

/* ---- Progress ---- */

typedef struct display {
    bool is_shown;
    bool shares_terminal_with_errors;
} display;

static void on_tick(void *user, lr_scheduler *scheduler)
{
    display *progress = user;
    lr_counters counters;
    lr_scheduler_count(scheduler, &counters);
    if (progress->shares_terminal_with_errors && counters.tally.rejected > 0)
        return;
    lr_show_progress(&counters);
    progress->is_shown = true;
}

static void on_error(void *user, const lr_error *error)
{
    (void)user;
    (void)error;
    lr_erase_progress();
}

/* Progress is not shown while someone types the input, or if the rows go to the same screen. */
static void set_up_progress(const lr_route *route, display *progress, lr_run_config *config)
{
    const bool is_typed = route->input_count == 0 || lr_is_standard_stream(route->inputs[0]);
    const bool is_printed = !route->outputs || lr_is_standard_stream(route->outputs[0]);
    if (!isatty(STDERR_FILENO) || (is_typed && isatty(STDIN_FILENO)) ||
        (is_printed && isatty(STDOUT_FILENO)))
        return;
    progress->shares_terminal_with_errors = !route->errors;
    config->on_tick = on_tick;
    config->on_error = route->errors ? NULL : on_error;
    config->user = progress;
}

/* ---- The end ---- */

static lr_status write_stats(const char *path, const lr_counters *counters, uint64_t unmatched_rows,
                             lr_fault *fault)
{
    const lr_tally *tally = &counters->tally;
    char json[STATS_SIZE];
    (void)snprintf(json, sizeof json,
                   "{\"read\":%" PRIu64 ",\"emitted\":%" PRIu64 ",\"filtered\":%" PRIu64
                   ",\"rejected\":%" PRIu64 ",\"rows\":%" PRIu64 ",\"rejected_rows\":%" PRIu64
                   ",\"unmatched_rows\":%" PRIu64 ",\"bytes_read\":%" PRIu64 ",\"retries\":%" PRIu64
                   ",\"peak_workers\":%" PRIu32 ",\"seconds\":%.6f}\n",
                   tally->read, tally->emitted, tally->filtered, tally->rejected, tally->rows,
                   tally->rejected_rows, unmatched_rows, tally->bytes_read, counters->retries,
                   counters->peak_workers, counters->seconds);
    return lr_output_file_save(path, lr_text_of(json), fault);
}

static void print_feedback(const lr_session *session, lr_scheduler *scheduler, lr_ending ending)
{
    lr_counters counters;
    lr_scheduler_count(scheduler, &counters);
    const bool is_wanted =
        session->wants_summary || (isatty(STDERR_FILENO) && ending != LR_ENDED_UNREAD);
    if (is_wanted && !session->flow)
        lr_print_totals(&counters);
    if (is_wanted)
        lr_print_details(lr_scheduler_reasons(scheduler), session->config.plan,
                         lr_scheduler_statistics(scheduler));
    if (session->config.is_profiled)
        lr_print_profile(session->config.plan, lr_scheduler_statistics(scheduler));
}

/* An error record on standard error needs no warning to repeat what it says. */
static bool needs_warning(const lr_session *session, const lr_tally *tally)
{
    return tally->rejected == lr_data_record_count(tally) &&
           tally->rejected > (session->route.errors ? 0 : 1);
}

static lr_exit conclude(const lr_session *session, lr_scheduler *scheduler, lr_ending ending)
{
    print_feedback(session, scheduler, ending);
    const lr_reasons *reasons = lr_scheduler_reasons(scheduler);
    /* Without --errors the error record has said this, and standard error holds only those. */
    if (ending == LR_ENDED_ON_ERROR && !session->config.stops_on_error)
        fputs("lariat: stopped, because a record failed in a transform, or in a stage whose "
              "`on-error` is `fail-pipeline`; --on-error reject goes on\n",
              stderr);
    else if (ending == LR_ENDED_ON_ERROR && session->route.errors && reasons->count > 0)
        fprintf(stderr, "lariat: stopped at record %" PRIu64 ", which was rejected; see %s\n",
                reasons->items[0].first_position,
                lr_redact_address(lr_output_file_name(session->route.errors)).text);
    lr_counters counters;
    lr_scheduler_count(scheduler, &counters);
    const lr_max_rejected *max = &session->config.max_rejected;
    if (ending != LR_ENDED_ON_ERROR && needs_warning(session, &counters.tally))
        lr_print_all_rejected(&counters.tally, reasons);
    if (ending == LR_ENDED_PAST_MAX_REJECTED)
        lr_print_past_max_rejected(max, &counters.tally,
                                   lr_route_reads_queue(&session->route, session->config.plan));
    const bool is_unclaimed = lr_rejection_count(&counters.tally) > counters.tally.collected &&
                              !session->route.errors && max->kind == LR_ANY_REJECTED;
    return lr_is_ended_by_rejections(ending) || is_unclaimed ? LR_EXIT_REJECTED : LR_EXIT_DONE;
}

/* A signal that came leaves its alarm set, which bounds the time for post-actions. */
static lr_exit end_flow(lr_session *session, lr_scheduler *scheduler, lr_status status,
                        const lr_fault *fault)
{
    lr_scheduler_count(scheduler, &session->counters);
    session->counters.tally.unmatched_rows = lr_unmatched_rows(
        &session->counters, session->config.plan, lr_scheduler_statistics(scheduler));
    if (lr_flow_count(session->flow, lr_scheduler_statistics(scheduler),
                      &session->counters.tally) != LR_OK)
        status = LR_NOMEM;
    return status == LR_OK ? conclude(session, scheduler, session->ending)
                           : lr_report_failure(status, fault);
}

lr_exit lr_session_finish(const lr_session *session, const lr_counters *total, lr_exit status)
{
    lr_fault fault;
    const lr_status counted = session->stats_path ? write_stats(session->stats_path, total,
                                                                total->tally.unmatched_rows, &fault)
                                                  : LR_OK;
    lr_bound_last_messages();
    lr_die_if_interrupted();
    if (session->wants_summary || isatty(STDERR_FILENO))
        lr_print_totals(total);
    (void)alarm(0);
    return counted == LR_OK || counted == LR_CLOSED ? status : lr_report_failure(counted, &fault);
}

static lr_exit run_to_the_end(lr_session *session, lr_scheduler *scheduler, const display *progress)
{
    lr_ending ending = LR_ENDED_INPUT;
    lr_fault fault;
    lr_status status = lr_scheduler_run(scheduler, &ending, &fault);
    lr_stop_catching_signals();
    session->ending = ending;
    if (session->flow && progress->is_shown)
        lr_erase_progress();
    if (session->flow)
        return end_flow(session, scheduler, status, &fault);

    lr_counters counters;
    lr_fault stats_fault;
    lr_scheduler_count(scheduler, &counters);
    const uint64_t unmatched_rows =
        lr_unmatched_rows(&counters, session->config.plan, lr_scheduler_statistics(scheduler));
    const lr_status counted = session->stats_path ? write_stats(session->stats_path, &counters,
                                                                unmatched_rows, &stats_fault)
                                                  : LR_OK;
    lr_bound_last_messages();
    if (progress->is_shown)
        lr_erase_progress();
    lr_die_if_interrupted();
    if (status != LR_OK)
        return lr_report_failure(status, &fault);
    const lr_exit exit_status = conclude(session, scheduler, ending);
    return counted == LR_OK || counted == LR_CLOSED ? exit_status
                                                    : lr_report_failure(counted, &stats_fault);
}

/* A connector's thread has leases to renew or hand back, so it does not wait for a stalled pipe. */
void lr_print_notice(void *user, const char *message)
{
    (void)user;
    if (lr_can_print(NOTICE_WAIT_MS))
        fprintf(stderr, "lariat: %s\n", message);
}

static lr_status open_route(lr_session *session, lr_arena *arena, lr_fault *fault)
{
    lr_route *route = &session->route;
    const bool reads_queue = lr_route_reads_queue(route, session->config.plan);
    (void)signal(SIGPIPE, SIG_IGN);
    if (session->stats_path)
        LR_TRY(lr_output_file_check(session->stats_path, fault));
    const atomic_bool *is_stopping =
        session->flow || needs_cleanup(session, reads_queue) ? lr_catch_signals(reads_queue) : NULL;
    if (session->metrics_address)
        LR_TRY(lr_exporter_open(&session->exporter, session->metrics_address, fault));
    route->also_written = session->stats_path;
    route->environment =
        (lr_connector_environment){ .notice = lr_print_notice, .is_stopping = is_stopping };
    LR_TRY(lr_route_open(route, arena, &session->config, fault));
    /* Rows that are fitted to a schema have been checked against the table by its sink. */
    const lr_schema *table = session->config.sinks[0]->output.schema;
    if (!session->table_writer || !table || session->config.plan->sinks.items[0]->schema)
        return LR_OK;
    const lr_status status = lr_check_table(session->table_writer, table, fault);
    if (status != LR_OK)
        lr_run_config_discard(&session->config);
    return status;
}

lr_exit lr_session_run(lr_session *session, lr_arena *arena)
{
    lr_fault fault;
    const lr_status status = open_route(session, arena, &fault);
    if (status != LR_OK) {
        lr_exporter_close(&session->exporter);
        lr_die_if_interrupted();
        return status == LR_CANCELLED ? LR_EXIT_DONE : lr_report_failure(status, &fault);
    }
    display progress = { 0 };
    lr_run_config config = session->config;
    set_up_progress(&session->route, &progress, &config);
    lr_scheduler *scheduler = lr_scheduler_new(&config);
    if (!scheduler) {
        lr_exporter_close(&session->exporter);
        return lr_report_failure(LR_NOMEM, NULL);
    }
    session->exporter.scheduler = scheduler;
    lr_pass_signals_to(scheduler);
    const lr_exit exit_status = run_to_the_end(session, scheduler, &progress);
    if (!session->flow)
        (void)alarm(0);
    lr_exporter_close(&session->exporter);
    lr_scheduler_free(scheduler);
    return exit_status;
}
