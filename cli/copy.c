#include "cli/common/copy_form.h"
#include "cli/common/load.h"
#include "cli/common/session.h"

enum { SCHEMA, RATE, CHECKPOINT };
static const lr_option own_options[] = {
    [SCHEMA] = { "--schema", 0, "FILE", "Fit each row to this Avro or BigQuery schema" },
    [RATE] = { "--rate", 0, "N", "Copy at most N records a second" },
    [CHECKPOINT] = { "--checkpoint", 0, "DIR", "Keep a database's cursor in this folder" },
    { NULL },
};

/* A message is more than its data, so one that is blank is copied too. Several workers would pass
 * on batches out of order, and one keeps up with any queue when it only copies. */
static void copy_whole_messages(lr_session *session)
{
    lr_read_options *read_options = &session->route.source.read_options;
    if (read_options->format == LR_FROM_DEFAULT || read_options->format == LR_FROM_LINES)
        read_options->format = LR_FROM_MESSAGE;
    session->config.max_workers = 1;
}

static lr_status plan_copy(lr_session *session, lr_plan *plan, lr_text schema_json, lr_arena *arena,
                           lr_fault *fault)
{
    lr_route *route = &session->route;
    lr_copy_form form = LR_COPY_TEXT;
    route->environment.notice = lr_print_notice;
    LR_TRY(lr_choose_copy_form(route, schema_json.length > 0, arena, &form, fault));
    route->sink.is_raw = form == LR_COPY_BYTES;
    route->sink.is_copy_of_text = form != LR_COPY_TYPED;
    if (route->sink.is_raw && lr_is_queue(route->inputs[0]) && lr_is_queue(route->outputs[0]))
        copy_whole_messages(session);
    return plan ? lr_plan_copy(plan, form, schema_json, fault) : LR_NOMEM;
}

static lr_exit copy(const lr_command_line *line)
{
    lr_session session;
    if (lr_session_init(&session, line) != LR_EXIT_DONE ||
        !lr_option_amount(line, &own_options[RATE], &session.route.source.records_per_second))
        return LR_EXIT_USAGE;
    session.route.inputs = line->operands;
    session.route.input_count = line->operand_count - 1;
    session.route.outputs = line->operands + session.route.input_count;
    session.route.keeps_columns = true;
    session.route.checkpoint = lr_option_value(line, &own_options[CHECKPOINT]);

    lr_loader loader;
    lr_fault fault;
    lr_plan *plan = lr_plan_new();
    lr_exit status = lr_loader_init(&loader, line);
    session.config.plan = plan;
    session.config.limits = &loader.limits;
    lr_text schema_json = LR_TEXT("");
    if (status == LR_EXIT_DONE)
        status = lr_load_schema(&loader, lr_option_value(line, &own_options[SCHEMA]), &schema_json);
    if (status == LR_EXIT_DONE) {
        const lr_status planned = plan_copy(&session, plan, schema_json, &loader.arena, &fault);
        status = planned == LR_OK ? LR_EXIT_DONE : lr_report_failure(planned, &fault);
    }
    if (status == LR_EXIT_DONE)
        status = lr_session_run(&session, &loader.arena);
    lr_plan_free(plan);
    lr_loader_release(&loader);
    return status;
}

const lr_command lr_copy_command = {
    .name = "copy",
    .operands = "SOURCE... SINK",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .doc = "Copy records from files, a queue or a table to a file, a queue or a table.\n"
           "It converts between the formats that the names or the options give, and otherwise\n"
           "copies each line or message as it is.",
    .options = (const lr_option *const[]){ own_options, lr_input_options, lr_format_options,
                                           lr_running_options, lr_limit_options, NULL },
    .run = copy,
};
