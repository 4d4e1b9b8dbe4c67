#include "cli/compile/load.h"
#include "cli/run/script.h"
#include "cli/run/session.h"
#include "compiler/lint/table.h"
#include "runtime/stream/recipe.h"

enum { OUTPUT, SCHEMA, PROFILE };
static const lr_option own_options[] = {
    [OUTPUT] = { "--output", 'o', "OUTPUT", "Where rows go (default: standard output)" },
    [SCHEMA] = { "--schema", 0, "FILE", "Fit each row to this Avro or BigQuery schema" },
    [PROFILE] = { "--profile", 0, NULL, "Print the time that each line of the recipe took" },
    { NULL },
};

/* Rows that are fitted to a schema have been checked against the table by its sink. */
static lr_status check_table(const void *program, const lr_plan *plan, lr_fault *fault)
{
    const lr_schema *table = plan->sinks[0]->packing.schema;
    if (!table || lr_transform_schema(plan->transform, 0))
        return LR_OK;
    return lr_check_table(program, table, fault);
}

/* Leaves `*out` empty if none is named. */
static lr_exit load_schema(const lr_command_line *line, lr_loader *loader, lr_source *out)
{
    const char *path = lr_option_value(line, &own_options[SCHEMA]);
    *out = (lr_source){ 0 };
    const lr_exit loaded = path ? lr_load_source(loader, path, out) : LR_EXIT_DONE;
    if (loaded == LR_EXIT_DONE && path && out->text.length == 0)
        return lr_usage_error(line, "the schema in %s is empty", path);
    return loaded;
}

/* The caller frees the session's transform and then `*program`, whatever this gives. */
static lr_exit load_transform(const lr_command_line *line, lr_session *session, lr_loader *loader,
                              lr_program **program)
{
    lr_source schema;
    lr_exit loaded = load_schema(line, loader, &schema);
    if (loaded != LR_EXIT_DONE)
        return loaded;
    if (lr_names_script(line->operands[0]))
        return lr_load_script(line, loader, schema.text, &session->plan.transform);
    loaded = lr_load_program(loader, line->operands[0], program);
    if (loaded != LR_EXIT_DONE)
        return loaded;
    lr_fault fault;
    const lr_status status = lr_recipe_transform_new(*program, schema.text, session->wants_profile,
                                                     &session->plan.transform, &fault);
    session->check = check_table;
    session->check_user = *program;
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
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
    session.wants_profile = lr_option_value(line, &own_options[PROFILE]) != NULL;
    if (strcmp(line->operands[0], "-") == 0 && session.route.input_count == 0)
        return lr_usage_error(line, "the program is on standard input, so name an INPUT");

    lr_loader loader;
    lr_program *program = NULL;
    lr_exit status = lr_loader_init(&loader, line);
    session.plan.limits = &loader.limits;
    if (status == LR_EXIT_DONE)
        status = load_transform(line, &session, &loader, &program);
    lr_sink *sinks[] = { NULL };
    if (status == LR_EXIT_DONE)
        status = lr_session_run(&session, sinks);
    lr_transform_free(session.plan.transform);
    lr_program_free(program);
    lr_loader_release(&loader);
    return status;
}

const lr_command lr_run_command = {
    .name = "run",
    .operands = "PROGRAM [INPUT...]",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .doc =
        "Run a recipe, a compiled program or FILE.js:FUNCTION on every record of the input.\n"
        "An INPUT is a file, a directory, a pattern or an address; the default is standard input.",
    .options = (const lr_option *const[]){ own_options, lr_input_options, lr_format_options,
                                           lr_running_options, lr_program_options, lr_limit_options,
                                           lr_script_options, NULL },
    .run = run,
};
