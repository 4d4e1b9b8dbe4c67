/* Running a request's body through a program. */
#include "runtime/base/clock.h"
#include "server/read_options.h"
#include "server/request_run.h"
#include "server/server.h"

#include <stdlib.h>

typedef struct run {
    lr_request_run request_run;
    const lr_output_format *format;
    uint32_t appends_errors;
    int64_t began_at_ns;
} run;

/* The body counts as a file of this name, whose extension gives the default form. */
static const char *name_of_body(const lr_request *request)
{
    static const struct {
        const char *type;
        const char *name;
    } names[] = {
        { "text/csv", "request.csv" },
        { "text/tab-separated-values", "request.tsv" },
        { "application/json", "request.json" },
    };
    const char *type = lr_request_header(request, "Content-Type");
    for (size_t i = 0; type && i < LR_COUNT(names); i++)
        if (lr_text_is_word((lr_text){ type, strcspn(type, "; ") }, names[i].type))
            return names[i].name;
    return "request";
}

static lr_status open_output(lr_request *request, run *self, const lr_read_options *read_options,
                             lr_fault *fault)
{
    const lr_version *program = self->request_run.program;
    if (program->loaded.plan->sinks.count != 1)
        return lr_fail(fault, LR_INVALID, "the program has several outputs; make a pipeline of it");
    if (program->loaded.plan->sources.count != 1)
        return lr_fail(fault, LR_INVALID, "the program has several sources; make a pipeline of it");
    const char *format = lr_request_query(request, "to");
    uint32_t escapes_formulas = 0;
    (void)lr_query_choice(request, "escape-formulas", "false|true", &escapes_formulas);
    self->format = lr_output_format_named(format ? format : "jsonl");
    const lr_sink_options options = {
        .format = self->format,
        .writer = { &program->loader->limits, program->loaded.plan->sinks.items[0]->schema,
                    escapes_formulas, .null_text = lr_null_text(read_options) },
    };
    LR_TRY(lr_output_for("", &options, &self->request_run.output, fault));
    if (self->appends_errors && self->request_run.output.writer)
        return lr_fail(fault, LR_USAGE, "errors=append needs to=jsonl or to=typed");
    return LR_OK;
}

static bool take_choices(lr_request *request, run *self)
{
    static const char *const keys[] = { "to", "errors", "on-error", "escape-formulas",
                                        LR_READ_OPTIONS(LR_READ_OPTION_NAME) NULL };
    uint32_t ignored = 0;
    uint32_t stops_on_error = 0;
    const bool is_sound =
        lr_request_takes(request, keys) &&
        lr_query_choice(request, "from", LR_INPUT_FORMAT_CHOICES, &ignored) &&
        lr_query_choice(request, "to", LR_OUTPUT_FORMAT_CHOICES, &ignored) &&
        lr_query_choice(request, "errors", "link|append", &self->appends_errors) &&
        lr_query_choice(request, "on-error", "reject|stop", &stops_on_error);
    self->request_run.stops_on_error = stops_on_error;
    return is_sound;
}

static lr_status open_run(lr_request *request, run *self, lr_fault *fault)
{
    lr_server *server = lr_server_of(request);
    lr_request_run *request_run = &self->request_run;
    self->began_at_ns = lr_monotonic_ns();
    request_run->is_cancelled = lr_request_cancellation(request);
    request_run->max_bytes = lr_request_max_reply(request);
    request_run->rows.folder = request_run->errors.folder = server->state.folder;
    LR_TRY(lr_catalog_hold(&server->catalog, request->name, &request_run->program, fault));
    if (request_run->program->is_only_for_pipelines)
        return lr_fail(fault, LR_INVALID, "%s; make a pipeline of the program",
                       request_run->program->request_refusal.message);
    const lr_plan *plan = request_run->program->loaded.plan;
    lr_read_options read_options = { .limits = &request_run->program->loader->limits };
    LR_TRY(lr_read_options_from_query(request, &read_options, fault));
    read_options = lr_plan_read_options(plan, lr_plan_input(plan), read_options);
    LR_TRY(lr_framer_new(&read_options, name_of_body(request), &request_run->framer, fault));
    return open_output(request, self, &read_options, fault);
}

static void begin_run(lr_request *request)
{
    run *self = request->body_handler_state = calloc(1, sizeof *self);
    if (self && !take_choices(request, self))
        return;
    lr_fault fault;
    const lr_status status = self ? open_run(request, self, &fault) : LR_NOMEM;
    if (status != LR_OK)
        lr_reply_failure(request, status, &fault);
}

static void feed_run(lr_request *request, lr_text piece)
{
    run *self = request->body_handler_state;
    lr_fault fault;
    const lr_status status = lr_request_run_feed(&self->request_run, piece, &fault);
    if (status != LR_OK)
        lr_reply_failure(request, status, &fault);
}

static void link_to_errors(lr_request *request, lr_spill_buffer *errors)
{
    const lr_error_store_id id = lr_error_store_put(&lr_server_of(request)->error_store, errors);
    char link[sizeof "/v1/errors/" + sizeof id.text];
    (void)snprintf(link, sizeof link, "/v1/errors/%s", id.text);
    lr_reply_header(request, "Lariat-Errors", link);
}

static lr_status complete_reply(run *self, lr_fault *fault)
{
    lr_request_run *request_run = &self->request_run;
    LR_TRY(lr_request_run_finish(request_run, fault));
    LR_TRY(lr_spill_buffer_seal(&request_run->errors, fault));
    if (self->appends_errors)
        LR_TRY(lr_spill_buffer_join(&request_run->rows, &request_run->errors, fault));
    return lr_spill_buffer_seal(&request_run->rows, fault);
}

static void finish_run(lr_request *request)
{
    run *self = request->body_handler_state;
    lr_request_run *request_run = &self->request_run;
    lr_fault fault;
    const lr_status status = complete_reply(self, &fault);
    if (status != LR_OK) {
        lr_reply_failure(request, status, &fault);
        return;
    }
    const lr_tally *tally = &request_run->tally;
    lr_catalog_count(&lr_server_of(request)->catalog, request->name, tally,
                     (double)(lr_monotonic_ns() - self->began_at_ns) * 1e-9);
    lr_reply_spill_buffer(request, self->format->media_type, &request_run->rows);
    lr_reply_number(request, "Lariat-Version", request_run->program->version);
    lr_reply_number(request, "Lariat-Read", tally->read);
    lr_reply_number(request, "Lariat-Emitted", tally->emitted);
    lr_reply_number(request, "Lariat-Filtered", tally->filtered);
    lr_reply_number(request, "Lariat-Rejected", tally->rejected);
    lr_reply_number(request, "Lariat-Rows", tally->rows);
    lr_reply_number(request, "Lariat-Rejected-Rows", tally->rejected_rows);
    if (tally->rejected + tally->rejected_rows > 0 && !self->appends_errors)
        link_to_errors(request, &request_run->errors);
}

static void release_run(lr_request *request)
{
    run *self = request->body_handler_state;
    if (self)
        lr_request_run_release(&self->request_run);
    free(self);
}

static void get_errors(lr_request *request)
{
    lr_error_store_reply(&lr_server_of(request)->error_store, request);
}

static const lr_body_handler run_body_handler = { begin_run, feed_run, release_run };

const lr_http_route lr_run_endpoints[] = {
    { "POST", "/v1/programs/{name}/run", finish_run, .body_handler = &run_body_handler },
    { "GET", "/v1/errors/{name}", get_errors },
    { NULL },
};
