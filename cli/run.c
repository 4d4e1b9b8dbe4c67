#include "cli/common/ends.h"
#include "cli/common/load.h"
#include "cli/common/script.h"
#include "cli/common/session.h"
#include "compiler/table_check.h"

enum { OUTPUT, SCHEMA, ALLOW_TRUNCATE, PROFILE };
static const lr_option own_options[] = {
    [OUTPUT] = { "--output", 'o', "OUTPUT",
                 "Where rows go (default: standard output); SINK=OUTPUT for a pipeline's sink" },
    [SCHEMA] = { "--schema", 0, "FILE", "Fit each row to this Avro or BigQuery schema" },
    [ALLOW_TRUNCATE] = { "--allow-truncate", 0, NULL,
                         "Let an output that asks for it empty its table first" },
    [PROFILE] = { "--profile", 0, NULL, "Print the time that each line of the recipe took" },
    { NULL },
};

static lr_status list_outputs(const lr_command_line *line, lr_arena *arena, lr_redirection *out)
{
    const char **outputs = LR_NEW_ARRAY(arena, const char *, line->option_count);
    if (!outputs)
        return LR_NOMEM;
    for (size_t i = 0; i < line->option_count; i++)
        if (line->options[i].option == &own_options[OUTPUT])
            outputs[out->output_count++] = line->options[i].value;
    out->outputs = outputs;
    return LR_OK;
}

static lr_exit load(const lr_command_line *line, const lr_session *session, lr_loader *loader,
                    lr_loaded *out)
{
    lr_load_options options = { .is_profiled = session->wants_profile,
                                .stage = lr_option_value(line, lr_stage_options),
                                .never_stops = session->never_stops };
    const lr_exit status =
        lr_load_schema(loader, lr_option_value(line, &own_options[SCHEMA]), &options.schema);
    if (status != LR_EXIT_DONE)
        return status;
    if (lr_names_script(line->operands[0]))
        return lr_load_script(line, loader, options.schema, &out->transform);
    if (list_outputs(line, &loader->arena, &options.redirection) == LR_OK)
        return lr_load_path(loader, line->operands[0], options, out);
    (void)lr_report_failure(LR_NOMEM, NULL);
    return LR_EXIT_IO;
}

/* Rows that are fitted to a schema have been checked against the table by its sink. */
static lr_status check_table(const void *program, const lr_run_config *config, lr_fault *fault)
{
    const lr_schema *table = config->sinks[0]->output.schema;
    if (!table || lr_transform_schema(config->transform, 0))
        return LR_OK;
    return lr_check_table(program, table, fault);
}

static lr_exit run_loaded(lr_session *session, lr_loader *loader, const lr_loaded *loaded)
{
    lr_sink **sinks = LR_NEW_ARRAY(&loader->arena, lr_sink *, loaded->transform->output_count);
    if (!sinks)
        return lr_report_failure(LR_NOMEM, NULL);
    session->config.transform = loaded->transform;
    session->config.limits = &loader->limits;
    session->check = loaded->program ? check_table : NULL;
    session->check_user = loaded->program;
    const lr_exit status = loaded->pipeline
                               ? lr_route_pipeline(&loader->arena, loaded, &session->route)
                               : LR_EXIT_DONE;
    return status == LR_EXIT_DONE ? lr_session_run(session, sinks) : status;
}

static lr_exit run(const lr_command_line *line)
{
    lr_session session;
    if (lr_session_init(&session, line) != LR_EXIT_DONE)
        return LR_EXIT_USAGE;
    const char *given_output = lr_option_value(line, &own_options[OUTPUT]);
    const char *output = given_output ? given_output : "-";
    session.route.inputs = line->operands + 1;
    session.route.input_count = line->operand_count - 1;
    session.route.outputs = &output;
    session.route.sink.may_truncate = lr_option_value(line, &own_options[ALLOW_TRUNCATE]) != NULL;
    session.wants_profile = lr_option_value(line, &own_options[PROFILE]) != NULL;
    if (strcmp(line->operands[0], "-") == 0 && session.route.input_count == 0)
        return lr_usage_error(line, "the program is on standard input, so name an INPUT");

    lr_loader loader;
    lr_loaded loaded = { 0 };
    lr_exit status = lr_loader_init(&loader, line);
    if (status == LR_EXIT_DONE)
        status = load(line, &session, &loader, &loaded);
    if (status == LR_EXIT_DONE)
        status = run_loaded(&session, &loader, &loaded);
    lr_loaded_release(&loaded);
    lr_loader_release(&loader);
    return status;
}

const lr_command lr_run_command = {
    .name = "run",
    .operands = "PROGRAM [INPUT...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .doc =
        "Run a recipe, a compiled program, a pipeline export or FILE.js:FUNCTION on every record.\n"
        "An INPUT is a file, a directory, a pattern or an address; the default is standard input.",
    .options = (const lr_option *const[]){ own_options, lr_input_options, lr_format_options,
                                           lr_running_options, lr_stage_options, lr_program_options,
                                           lr_limit_options, lr_script_options, NULL },
    .run = run,
};
