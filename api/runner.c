/* A runner's life and options. push.c takes its input. */
#include "api/handles.h"

#include <stdlib.h>

static lr_status keep(char **place, const char *value)
{
    char *copy = strdup(value);
    if (!copy)
        return LR_NOMEM;
    free(*place);
    *place = copy;
    return LR_OK;
}

lariat_status lariat_runner_new(const lariat_program *program, lariat_row_receiver *on_rows,
                                lariat_rejection_receiver *on_rejection, void *user,
                                lariat_runner **out)
{
    *out = NULL;
    if (!program->loaded.plan || !on_rows || !on_rejection)
        return LARIAT_BAD_USAGE;
    lariat_runner *runner = malloc(sizeof *runner);
    if (!runner)
        return LARIAT_NO_MEMORY;
    *runner = (lariat_runner){
        .program = program,
        .on_rows = on_rows,
        .on_rejection = on_rejection,
        .user = user,
        .read_options = { .hint = lr_plan_input(program->loaded.plan)->hint,
                          .limits = &program->limits },
        .output.encoder = &lr_jsonl_encoder,
        .run = lr_direct_run_new(program->loaded.plan, &program->limits, (lr_tracing){ 0 }),
    };
    if (!runner->run || keep(&runner->source, "input") != LR_OK) {
        lariat_runner_free(runner);
        return LARIAT_NO_MEMORY;
    }
    *out = runner;
    return LARIAT_OK;
}

void lariat_runner_free(lariat_runner *runner)
{
    if (!runner)
        return;
    lr_direct_run_free(runner->run);
    lr_batch_release(&runner->batch);
    lr_framer_free(runner->framer);
    lr_origin_drop(runner->origin);
    lr_buffer_release(&runner->positions);
    lr_arena_release(&runner->schemas);
    free(runner->source);
    free(runner->encoding);
    free(runner->delimiter);
    free(runner);
}

const char *lariat_runner_message(const lariat_runner *runner)
{
    return runner->fault.message;
}

const lariat_counts *lariat_runner_counts(const lariat_runner *runner)
{
    return &runner->counts;
}

/* ---- Options ---- */

static lr_status set_from(lariat_runner *runner, const char *value)
{
    const lr_input_format format = lr_input_format_named(lr_text_of(value));
    if (format == LR_FROM_DEFAULT)
        return lr_fail(&runner->fault, LR_USAGE, "from takes " LR_INPUT_FORMAT_CHOICES ", not `%s`",
                       value);
    runner->read_options.format = format;
    return LR_OK;
}

static lr_status set_delimiter(lariat_runner *runner, const char *value)
{
    lr_text checked;
    LR_TRY(lr_delimiter_parse(lr_text_of(value), &checked, &runner->fault));
    LR_TRY(keep(&runner->delimiter, value));
    return lr_delimiter_parse(lr_text_of(runner->delimiter), &runner->read_options.delimiter,
                              &runner->fault);
}

static lr_status set_skip_lines(lariat_runner *runner, const char *value)
{
    LR_TRY(lr_setting_number("skip-lines", value, 0, &runner->read_options.skip_lines,
                             &runner->fault));
    runner->read_options.is_start_known = true;
    return LR_OK;
}

static lr_status set_encoding(lariat_runner *runner, const char *value)
{
    LR_TRY(keep(&runner->encoding, value));
    runner->read_options.encoding = runner->encoding;
    return LR_OK;
}

static lr_status set_to(lariat_runner *runner, const char *value)
{
    const bool is_typed = strcmp(value, "typed") == 0;
    if (!is_typed && strcmp(value, "jsonl") != 0)
        return lr_fail(&runner->fault, LR_USAGE, "to takes jsonl|typed, not `%s`", value);
    runner->output.encoder = is_typed ? &lr_typed_encoder : &lr_jsonl_encoder;
    return LR_OK;
}

static lr_status set_source(lariat_runner *runner, const char *value)
{
    return keep(&runner->source, value);
}

static lr_status set_table_schema(lariat_runner *runner, const char *value)
{
    const lr_schema *schema = NULL;
    LR_TRY(lr_schema_parse(&runner->schemas, lr_text_of(value), &schema, &runner->fault));
    runner->output.schema = schema;
    return LR_OK;
}

static const struct {
    const char *name;
    lr_status (*set)(lariat_runner *runner, const char *value);
} options[] = {
    { "from", set_from },
    { "delimiter", set_delimiter },
    { "skip-lines", set_skip_lines },
    { "encoding", set_encoding },
    { "to", set_to },
    { "source", set_source },
    { "table-schema", set_table_schema },
};

static lr_status set_option(lariat_runner *runner, const char *option, const char *value)
{
    if (runner->framer || runner->origin || runner->input_status != LR_OK)
        return lr_fail(&runner->fault, LR_USAGE, "end the input before setting `%s`", option);
    for (size_t i = 0; i < LR_COUNT(options); i++)
        if (strcmp(option, options[i].name) == 0)
            return options[i].set(runner, value);
    return lr_fail(&runner->fault, LR_USAGE, "a runner has no option `%s`", option);
}

lariat_status lariat_runner_set(lariat_runner *runner, const char *option, const char *value)
{
    return lr_public_status(set_option(runner, option, value), &runner->fault);
}
