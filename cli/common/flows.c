#include "cli/common/flows.h"

#include "cli/common/signals.h"
#include "compiler/fusion/workflow.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/output_file.h"

#include <signal.h>

/* ---- One plan ---- */

static bool is_unusable(const lr_node *node, const char *remedy)
{
    const char *reason = node->address.unusable_reason;
    if (reason)
        fprintf(stderr, "lariat: stage `%s`: %s\n  %s takes the place of this stage\n", node->name,
                reason, remedy);
    return reason != NULL;
}

/* Prints why, if a source or a sink that the run needs cannot be used. */
static bool has_unusable_stage(const lr_plan *plan)
{
    bool is_refused = false;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        is_refused |= is_unusable(plan->sources.items[i],
                                  plan->sources.count > 1 ? "-i SOURCE=INPUT" : "an INPUT");
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        is_refused |= is_unusable(plan->sinks.items[i], "-o OUTPUT");
    return is_refused;
}

lr_exit lr_run_plan(lr_session *session, lr_loader *loader, const lr_plan *plan,
                    const char *fallback)
{
    if (has_unusable_stage(plan))
        return LR_EXIT_BAD_PROGRAM;
    lr_status status = lr_route_follow_plan(&session->route, &loader->arena, plan, fallback);
    for (uint32_t i = 0; status == LR_OK && i < plan->sinks.count; i++)
        if (plan->sinks.items[i]->address.folder)
            status = lr_make_folders(&loader->arena, plan->sinks.items[i]->address.folder);
    if (status != LR_OK)
        return lr_report_failure(status, NULL);
    session->config.plan = plan;
    session->config.limits = &loader->limits;
    return lr_session_run(session, &loader->arena);
}

/* ---- Several steps ---- */

typedef struct steps {
    const lr_session *given;
    lr_loader *loader;
    lr_counters total;
    bool has_run_flow;
    bool has_failed_flow; /* which has said why */
    lr_exit status;
} steps;

static lr_status run_flow(void *user, lr_flow *flow, lr_fault *fault)
{
    (void)fault;
    steps *self = user;
    lr_session session = *self->given;
    session.flow = flow;
    lr_flow_adapt_route(flow, &session.route);
    session.config.max_rejected.earlier = lr_rejection_count(&self->total.tally);
    if (lr_flow_holds_rows(flow))
        session.config.max_rows = 0;
    const lr_exit status = lr_run_plan(&session, self->loader, flow->plan, "-");
    lr_counters_add(&self->total, &session.counters);
    self->has_run_flow = true;
    if (status != LR_EXIT_DONE)
        self->status = status;
    /* Rejected records set the exit status, but do not fail the flow. */
    self->has_failed_flow = (status != LR_EXIT_DONE && status != LR_EXIT_REJECTED) ||
                            lr_is_ended_by_rejections(session.ending) || *lr_stop_flag();
    flow->ends_run = session.ending == LR_ENDED_AT_LIMIT || session.ending == LR_ENDED_UNREAD;
    if (session.ending == LR_ENDED_AT_LIMIT)
        lr_print_notice(NULL, "--limit ended the run, so no later step or post-action runs");
    return self->has_failed_flow ? LR_IO : LR_OK;
}

static void catch_signals(bool catches)
{
    if (catches)
        (void)lr_catch_signals(false);
    else
        lr_stop_catching_signals();
}

static bool is_file(const char *address)
{
    return address && lr_scheme_of(address) == &lr_file_scheme;
}

static lr_status check_names(const lr_route *route, const lr_plan *plan, lr_fault *fault)
{
    for (uint32_t i = 0; i < plan->sinks.count; i++) {
        const lr_node_address *address = &plan->sinks.items[i]->address;
        const lr_sink_options options = { .format = route->sink.format ? route->sink.format
                                                                       : address->format };
        LR_TRY(lr_check_output_name(address->text, &options, fault));
    }
    return lr_check_output_name(route->errors, &(lr_sink_options){ .is_for_errors = true }, fault);
}

/* It goes through a sink, because an empty file that is compressed has some bytes. */
static lr_status save_no_errors(const char *path, lr_fault *fault)
{
    lr_sink *sink = NULL;
    LR_TRY(lr_file_sink_open(path, &(lr_sink_options){ .is_for_errors = true }, &sink, fault));
    const lr_status sealed = sink->ops->seal(sink, fault);
    const lr_status closed = sink->ops->close(sink, sealed == LR_OK, fault);
    return sealed != LR_OK ? sealed : closed;
}

/* The outputs are checked first, since an action cannot be taken back. */
static lr_status run_steps(steps *self, const lr_loaded *loaded, const lr_load_options *options,
                           lr_fault *fault)
{
    const char *errors = self->given->route.errors;
    LR_TRY(check_names(&self->given->route, loaded->plan, fault));
    if (self->given->stats_path)
        LR_TRY(lr_output_file_check(self->given->stats_path, fault));
    if (is_file(errors))
        LR_TRY(lr_output_file_check(errors, fault));
    const lr_workflow_host host = { run_flow,
                                    self,
                                    { .notice = lr_print_notice, .is_stopping = lr_stop_flag() },
                                    .catch_signals = catch_signals };
    LR_TRY(lr_loaded_run_steps(loaded, options, &host, fault));
    /* The error records of an earlier run must not pass for this one's. */
    return is_file(errors) && !self->has_run_flow ? save_no_errors(errors, fault) : LR_OK;
}

lr_exit lr_run_steps(const lr_session *session, lr_loader *loader, const lr_loaded *loaded,
                     const lr_load_options *options)
{
    if (has_unusable_stage(loaded->plan))
        return LR_EXIT_BAD_PROGRAM;
    (void)signal(SIGPIPE, SIG_IGN);
    steps self = { session, loader };
    lr_fault fault;
    const lr_status status = run_steps(&self, loaded, options, &fault);
    if (status != LR_OK && status != LR_CANCELLED && !self.has_failed_flow)
        self.status = lr_report_failure(status == LR_REJECT ? LR_IO : status, &fault);
    return lr_session_finish(session, &self.total, self.status);
}
