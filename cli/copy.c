#include "cli/common/load.h"
#include "cli/common/session.h"
#include "compiler/plan.h"
#include "runtime/formats/input_format.h"

enum { SCHEMA, RATE, CHECKPOINT };
static const lr_option own_options[] = {
    [SCHEMA] = { "--schema", 0, "FILE", "Fit each row to this Avro or BigQuery schema" },
    [RATE] = { "--rate", 0, "N", "Copy at most N records a second" },
    [CHECKPOINT] = { "--checkpoint", 0, "DIR", "Keep a database's cursor in this folder" },
    { NULL },
};

/* Records stay as they are, unless the sink or an option calls for their columns. */
static bool is_raw(const lr_route *route)
{
    const char *sink = route->outputs[0];
    const lr_scheme *scheme = lr_scheme_of(sink);
    const lr_input_format form = route->source.read_options.format;
    if (route->sink.format || (scheme && scheme->needs_columns))
        return false;
    if (form != LR_FROM_DEFAULT)
        return form == LR_FROM_LINES || form == LR_FROM_BLOB || form == LR_FROM_ERRORS;
    const lr_output_format *format = lr_output_format_of_path(sink);
    if (!format)
        return true;
    const lr_input_format implied = lr_input_format_for(
        &route->source.read_options, route->inputs[0], lr_is_queue(route->inputs[0]));
    return strcmp(format->name, "jsonl") == 0 && !lr_is_delimited(implied) &&
           implied != LR_FROM_JSON;
}

static lr_copy_form choose_form(const lr_route *route, bool has_schema)
{
    const lr_scheme *source = lr_scheme_of(route->inputs[0]);
    if (source && source->gives_rows)
        return LR_COPY_TYPED;
    return !has_schema && is_raw(route) ? LR_COPY_BYTES : LR_COPY_TEXT;
}

/* A message is more than its data, so one that is blank is copied too. Several workers would pass
 * on batches out of order, and one keeps up with any queue when it only copies. */
static void copy_whole_messages(lr_session *session)
{
    lr_read_options *read_options = &session->route.source.read_options;
    if (read_options->format == LR_FROM_DEFAULT || read_options->format == LR_FROM_LINES)
        read_options->format = LR_FROM_MESSAGE;
    session->config.max_workers = 1;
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
    const char *schema_path = lr_option_value(line, &own_options[SCHEMA]);
    const lr_copy_form form = choose_form(&session.route, schema_path != NULL);
    session.route.sink.is_raw = form == LR_COPY_BYTES;
    session.route.sink.is_copy_of_text = form != LR_COPY_TYPED;
    session.route.keeps_columns = true;
    session.route.checkpoint = lr_option_value(line, &own_options[CHECKPOINT]);
    if (session.route.sink.is_raw && lr_is_queue(session.route.inputs[0]) &&
        lr_is_queue(session.route.outputs[0]))
        copy_whole_messages(&session);

    lr_loader loader;
    lr_fault fault;
    lr_plan *plan = lr_plan_new();
    lr_exit status = lr_loader_init(&loader, line);
    session.config.plan = plan;
    session.config.limits = &loader.limits;
    lr_text schema_json = LR_TEXT("");
    if (status == LR_EXIT_DONE)
        status = lr_load_schema(&loader, schema_path, &schema_json);
    if (status == LR_EXIT_DONE && (!plan || lr_plan_copy(plan, form, schema_json, &fault) != LR_OK))
        status = lr_report_failure(LR_NOMEM, NULL);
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
           "Each line or message is copied as it is, unless a format calls for its columns.",
    .options = (const lr_option *const[]){ own_options, lr_input_options, lr_format_options,
                                           lr_running_options, lr_limit_options, NULL },
    .run = copy,
};
