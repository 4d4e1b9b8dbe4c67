/* `lariat schema`: runs a program into a sink that only looks at the rows. */
#include "cli/common/load.h"
#include "cli/common/session.h"
#include "runtime/data/schema/infer.h"

enum { FORM };
static const lr_option own_options[] = {
    [FORM] = { "--as", 0, "avro|bigquery", "The kind of schema to print (default: avro)" },
    { NULL },
};

static lr_status observe(void *inference, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    (void)from;
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(lr_schema_inference_add(inference, cx, &rows.rows[i]));
    return LR_OK;
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    (void)sink;
    (void)keep;
    (void)fault;
    return LR_OK;
}

static lr_exit observe_rows(lr_session *session, lr_arena *arena, lr_schema_inference *inference)
{
    static const lr_operator_ops observer = { observe };
    static const lr_sink_ops ops = { .close = close_sink };
    lr_sink sink = { .ops = &ops,
                     .output.front = { &observer, inference },
                     .output.inference = inference };
    session->route.opened_sink = &sink;
    const lr_exit status = lr_session_run(session, arena);
    session->route.opened_sink = NULL;
    return status;
}

static lr_exit print_schema(lr_schema_inference *inference, lr_schema_form form)
{
    const lr_schema *schema = NULL;
    lr_buffer json = { 0 };
    lr_status status = lr_schema_inference_result(inference, LR_EXAMPLE_ROWS, &schema);
    if (status == LR_OK && schema->count == 0) {
        fputs("lariat: the sample gave no columns to infer a schema from\n", stderr);
        return LR_EXIT_REJECTED;
    }
    if (status == LR_OK)
        status = lr_schema_write(schema, form, true, &json);
    if (status == LR_OK)
        printf("%.*s\n", (int)json.length, json.data);
    lr_buffer_release(&json);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(LR_NOMEM, NULL);
}

/* Rejected records set the exit status, but the other rows still give a schema. */
static lr_exit infer(lr_session *session, lr_arena *arena, lr_schema_form form)
{
    lr_schema_inference *inference = lr_schema_inference_new();
    if (!inference)
        return lr_report_failure(LR_NOMEM, NULL);
    const lr_exit observed = observe_rows(session, arena, inference);
    const bool has_run = observed == LR_EXIT_DONE || observed == LR_EXIT_REJECTED;
    const lr_exit printed = has_run ? print_schema(inference, form) : LR_EXIT_DONE;
    lr_schema_inference_free(inference);
    return printed == LR_EXIT_DONE ? observed : printed;
}

static lr_exit schema(const lr_command_line *line)
{
    lr_session session;
    if (lr_session_init(&session, line) != LR_EXIT_DONE)
        return LR_EXIT_USAGE;
    session.route.inputs = line->operands + 1;
    session.route.input_count = line->operand_count - 1;
    if (lr_is_queue(session.route.inputs[0]))
        return lr_usage_error(line, "reading a queue would use up its messages; give a file");
    const char *form = lr_option_value(line, &own_options[FORM]);
    const bool is_bigquery = form && strcmp(form, "bigquery") == 0;

    lr_loader loader;
    lr_loaded loaded = { 0 };
    lr_exit status = lr_loader_init(&loader, line);
    if (status == LR_EXIT_DONE)
        status = lr_load_path(&loader, line->operands[0],
                              (lr_load_options){ .control = LR_CONTROL_ALL }, &loaded);
    if (loaded.stages) {
        fprintf(stderr, "lariat: %s is a pipeline, and this command takes one recipe\n",
                line->operands[0]);
        status = LR_EXIT_USAGE;
    }
    session.config.plan = loaded.plan;
    session.config.limits = &loader.limits;
    if (status == LR_EXIT_DONE)
        status = infer(&session, &loader.arena, is_bigquery ? LR_AS_BIGQUERY : LR_AS_AVRO);
    lr_loaded_release(&loaded);
    lr_loader_release(&loader);
    return status;
}

const lr_command lr_schema_command = {
    .name = "schema",
    .operands = "PROGRAM SAMPLE...",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .doc = "Print a schema for the rows that a program makes of a sample.",
    .options = (const lr_option *const[]){ own_options, lr_input_options, lr_running_options,
                                           lr_program_options, lr_limit_options, NULL },
    .run = schema,
};
