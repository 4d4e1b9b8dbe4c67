/* A runner's life and options. push.c takes its input. */
#include "api/handles.h"

#include <stdlib.h>

static lr_status set_source(lariat_runner *runner, const char *value)
{
    char *copy = strdup(value);
    if (!copy)
        return LR_NOMEM;
    free(runner->source);
    runner->source = copy;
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
    if (!runner->run || set_source(runner, "input") != LR_OK) {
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
    lr_arena_release(&runner->arena);
    free(runner->source);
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

static lr_status set_to(lariat_runner *runner, const char *value)
{
    const bool is_typed = strcmp(value, "typed") == 0;
    if (!is_typed && strcmp(value, "jsonl") != 0)
        return lr_fail(&runner->fault, LR_USAGE, "to takes jsonl|typed, not `%s`", value);
    runner->output.encoder = is_typed ? &lr_typed_encoder : &lr_jsonl_encoder;
    return LR_OK;
}

static lr_status set_option(lariat_runner *runner, const char *option, const char *value)
{
    if (runner->framer || runner->origin || runner->input_status != LR_OK)
        return lr_fail(&runner->fault, LR_USAGE, "end the input before setting `%s`", option);
    if (strcmp(option, "to") == 0)
        return set_to(runner, value);
    if (strcmp(option, "source") == 0)
        return set_source(runner, value);
    if (strcmp(option, "table-schema") == 0) {
        const lr_schema *schema = NULL;
        LR_TRY(lr_schema_parse(&runner->arena, lr_text_of(value), &schema, &runner->fault));
        runner->output.schema = schema;
        return LR_OK;
    }
    const char *kept = lr_arena_copy(&runner->arena, lr_text_of(value));
    const lr_status status =
        kept ? lr_read_option_set(&runner->read_options, option, kept, &runner->fault) : LR_NOMEM;
    return status == LR_NOT_FOUND
               ? lr_fail(&runner->fault, LR_USAGE, "a runner has no option `%s`", option)
               : status;
}

lariat_status lariat_runner_set(lariat_runner *runner, const char *option, const char *value)
{
    return lr_public_status(set_option(runner, option, value), &runner->fault);
}
