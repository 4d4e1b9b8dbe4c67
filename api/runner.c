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

/* `stretch` is NULL for the whole program. */
static lr_status set_up(lariat_runner *runner, const size_t *stretch)
{
    const lariat_program *program = runner->program;
    const lr_plan *plan = program->loaded.plan;
    if (stretch) {
        LR_TRY(lr_stretch_open(&runner->stretch, plan, *stretch, &program->limits, &runner->fault));
        plan = runner->stretch.plan;
    } else if (plan->sources.count != 1 || plan->sinks.count != 1) {
        return LR_USAGE;
    }
    runner->plan = plan;
    runner->read_options = (lr_read_options){ .limits = &program->limits };
    runner->outputs = LR_NEW_ARRAY(&runner->arena, lr_output, plan->sinks.count);
    runner->run = lr_direct_run_new(plan, &program->limits, (lr_tracing){ 0 });
    if (!runner->outputs || !runner->run)
        return LR_NOMEM;
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        runner->outputs[i].encoder = &lr_jsonl_encoder;
    return set_source(runner, "input");
}

static lariat_status new_runner(const lariat_program *program, const size_t *stretch,
                                lariat_row_receiver *on_rows,
                                lariat_rejection_receiver *on_rejection, void *user,
                                lariat_runner **out)
{
    *out = NULL;
    if (!program->loaded.plan || !on_rows || !on_rejection)
        return LARIAT_BAD_USAGE;
    lariat_runner *runner = malloc(sizeof *runner);
    if (!runner)
        return LARIAT_NO_MEMORY;
    *runner =
        (lariat_runner){ program, .on_rows = on_rows, .on_rejection = on_rejection, .user = user };
    const lariat_status status = lr_public_status(set_up(runner, stretch), &runner->fault);
    if (status == LARIAT_OK)
        *out = runner;
    else
        lariat_runner_free(runner);
    return status;
}

lariat_status lariat_runner_new(const lariat_program *program, lariat_row_receiver *on_rows,
                                lariat_rejection_receiver *on_rejection, void *user,
                                lariat_runner **out)
{
    return new_runner(program, NULL, on_rows, on_rejection, user, out);
}

lariat_status lariat_runner_new_stretch(const lariat_program *program, size_t stretch,
                                        lariat_row_receiver *on_rows,
                                        lariat_rejection_receiver *on_rejection, void *user,
                                        lariat_runner **out)
{
    return new_runner(program, &stretch, on_rows, on_rejection, user, out);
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
    lr_stretch_release(&runner->stretch);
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

/* What a stretch gives to an operator has a form that no option changes. */
static bool is_sink(const lariat_runner *runner, uint32_t output)
{
    return !runner->stretch.plan ||
           runner->stretch.outputs.items[output].node->kind == LR_NODE_SINK;
}

/* `name` is NULL for every sink. */
static lr_status set_table_schema(lariat_runner *runner, const char *name, const char *value)
{
    const lr_schema *schema = NULL;
    LR_TRY(lr_schema_parse(&runner->arena, lr_text_of(value), &schema, &runner->fault));
    bool is_found = !name;
    for (uint32_t i = 0; i < runner->plan->sinks.count; i++) {
        if (!is_sink(runner, i) || (name && strcmp(runner->plan->sinks.items[i]->name, name) != 0))
            continue;
        runner->outputs[i].schema = schema;
        is_found = true;
    }
    return is_found ? LR_OK
                    : lr_fail(&runner->fault, LR_USAGE, "the runner has no sink `%s`", name);
}

static lr_status set_to(lariat_runner *runner, const char *value)
{
    const bool is_typed = strcmp(value, "typed") == 0;
    if (!is_typed && strcmp(value, "jsonl") != 0)
        return lr_fail(&runner->fault, LR_USAGE, "to takes jsonl|typed, not `%s`", value);
    for (uint32_t i = 0; i < runner->plan->sinks.count; i++)
        runner->outputs[i].encoder =
            is_typed && is_sink(runner, i) ? &lr_typed_encoder : &lr_jsonl_encoder;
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
    if (strcmp(option, "table-schema") == 0)
        return set_table_schema(runner, NULL, value);
    if (lr_text_starts_with(lr_text_of(option), LR_TEXT("table-schema:")))
        return set_table_schema(runner, strchr(option, ':') + 1, value);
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
