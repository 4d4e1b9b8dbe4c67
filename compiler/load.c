#include "compiler/load.h"

#include "compiler/fusion/export.h"
#include "compiler/fusion/import.h"
#include "compiler/fusion/schedule.h"
#include "compiler/fusion/workflow.h"
#include "compiler/optimise.h"
#include "compiler/plan.h"
#include "runtime/formats/input_format.h"

#include <inttypes.h>

typedef struct loading {
    const lr_source_file *source;
    const lr_load_options *options;
    const lr_limits *limits;
    lr_diagnostics *diagnostics;
    lr_loaded *out;
    lr_fault *fault;
} loading;

/* ---- Program files ---- */

typedef struct linking {
    const lr_program *program;
    lr_fault *fault;
    bool has_fault;
} linking;

static void keep_first_fault(void *user, int32_t step, int32_t argument, const char *message)
{
    linking *link = user;
    (void)argument;
    if (link->has_fault)
        return;
    link->has_fault = true;
    if (step < 0)
        lr_fault_set(link->fault, LR_FAULT_FAILED, "%s", message);
    else
        lr_fault_set(link->fault, LR_FAULT_FAILED, "line %" PRIu32 " of its recipe: %s",
                     link->program->steps[step].line, message);
}

static lr_status link_program(const loading *l, lr_program *program)
{
    const lr_compile_options *compile = l->options->compile;
    if (!program)
        return LR_OK;
    LR_TRY(lr_program_link(program, compile->registry, compile->environment, keep_first_fault,
                           &(linking){ program, l->fault }));
    program->is_unoptimised |= compile->unoptimised;
    return lr_optimise(program);
}

static lr_status read_file(const loading *l)
{
    const lr_text bytes = l->source->text;
    if (bytes.length > l->limits->blob_bytes) {
        lr_limit_describe(l->limits, LR_LIMIT_blob_bytes, l->fault);
        return LR_INVALID;
    }
    if (!lr_is_stage_graph_file(bytes)) {
        LR_TRY(lr_program_read(bytes, l->limits, &l->out->program, l->fault));
        return link_program(l, l->out->program);
    }
    LR_TRY(lr_stage_graph_read(bytes, l->limits, &l->out->stages, l->fault));
    for (uint32_t i = 0; i < l->out->stages->stages.count; i++) {
        LR_TRY(link_program(l, l->out->stages->stages.items[i].recipe));
        LR_TRY(link_program(l, l->out->stages->stages.items[i].precondition));
    }
    return LR_OK;
}

/* ---- Text ---- */

/* A failed download leaves an empty file, which as a recipe would pass every record on. */
static bool is_meant_as_export(const lr_source_file *source)
{
    return lr_is_export(source->text) || (lr_text_trim(source->text).length == 0 &&
                                          lr_has_extension(lr_text_of(source->name), ".json"));
}

static lr_status blame_diagnostics(const loading *l, lr_status status)
{
    if (status == LR_INVALID)
        lr_blame_first_error(l->diagnostics, l->fault);
    return status;
}

static lr_status compile_text(const loading *l)
{
    const lr_compile_options *compile = l->options->compile;
    if (!is_meant_as_export(l->source))
        return lr_compile(l->source, compile, l->diagnostics, &l->out->program);
    const bool is_whole = !l->options->stage;
    return lr_import(l->source->text, l->limits, is_whole, l->diagnostics, &l->out->stages);
}

/* ---- Plans ---- */

static lr_status keep_schema(const loading *l, lr_context *owner, lr_text *out)
{
    const lr_text schema = l->options->schema;
    if (schema.length == 0)
        return LR_OK;
    const lr_text json = lr_text_slice(schema, lr_first_character(schema), schema.length);
    const lr_schema *checked = NULL;
    LR_TRY(lr_schema_parse(&owner->arena, json, &checked, l->fault));
    *out = (lr_text){ lr_arena_copy(&owner->arena, json), json.length };
    return out->data ? LR_OK : LR_NOMEM;
}

static lr_status keep_read_settings(const loading *l, lr_context *owner, lr_settings *out)
{
    const lr_settings given = l->options->read_settings;
    if (given.count > 0)
        *out = (lr_settings){ 0 };
    for (uint32_t i = 0; i < given.count; i++) {
        const lr_setting kept = { lr_arena_copy(&owner->arena, lr_text_of(given.items[i].name)),
                                  lr_arena_copy(&owner->arena, lr_text_of(given.items[i].value)) };
        LR_TRY(kept.name && kept.value ? LR_PUSH(&owner->arena, *out, kept) : LR_NOMEM);
    }
    const lr_status status = lr_read_options_fill(&(lr_read_options){ 0 }, *out, l->fault);
    return status == LR_OK
               ? LR_OK
               : lr_fail(l->fault, LR_INVALID, "%s: %s", l->source->name, l->fault->message);
}

static lr_status prepare_program(const loading *l, lr_program *program)
{
    if (l->options->stage || l->options->redirection.input_count > 0)
        return lr_fail(l->fault, LR_USAGE, "%s is a recipe, and only a pipeline has stages",
                       l->source->name);
    LR_TRY(keep_schema(l, program->cx, &program->schema));
    LR_TRY(keep_read_settings(l, program->cx, &program->read_settings));
    return lr_plan_recipe(l->out->plan, program, l->fault);
}

static lr_lower_options lower_options_of(const lr_load_options *options)
{
    return (lr_lower_options){ options->compile,     options->redirection,
                               options->never_stops, options->needs_ends,
                               options->uses_ends,   .control = options->control };
}

static lr_status prepare_pipeline(const loading *l, lr_stage_graph *pipeline)
{
    const lr_load_options *options = l->options;
    if (options->stage)
        LR_TRY(lr_stage_graph_isolate(pipeline, options->stage, options->keeps_source, l->fault));
    LR_TRY(keep_schema(l, pipeline->cx, &pipeline->schema));
    LR_TRY(keep_read_settings(l, pipeline->cx, &pipeline->read_settings));
    const lr_lower_options wanted = lower_options_of(options);
    return blame_diagnostics(
        l, lr_lower_stages(pipeline, &wanted, l->diagnostics, l->out->plan, l->fault));
}

static lr_status prepare(const loading *l)
{
    return l->out->program ? prepare_program(l, l->out->program)
                           : prepare_pipeline(l, l->out->stages);
}

/* A program file has no text for diagnostics to point into, so only its fault is told. */
static lr_status load_compiled(loading l)
{
    lr_diagnostics unplaced = { 0 };
    l.diagnostics = &unplaced;
    lr_status status = read_file(&l);
    if (status == LR_INVALID)
        status = lr_fail(l.fault, status, "%s: %s", l.source->name, l.fault->message);
    else if (status == LR_OK)
        status = prepare(&l);
    lr_diagnostics_release(&unplaced);
    return status;
}

static lr_status load(const loading *l)
{
    if (!l->out->plan)
        return LR_NOMEM;
    if (lr_is_program_file(l->source->text))
        return load_compiled(*l);
    LR_TRY(blame_diagnostics(l, compile_text(l)));
    return prepare(l);
}

lr_status lr_load(const lr_source_file *source, const lr_load_options *options,
                  lr_diagnostics *diagnostics, lr_loaded *out, lr_fault *fault)
{
    const lr_environment *environment = options->compile->environment;
    const lr_limits *limits =
        environment && environment->limits ? environment->limits : &lr_default_limits;
    *out = (lr_loaded){ lr_plan_new() };
    const lr_status status = load(&(loading){ source, options, limits, diagnostics, out, fault });
    if (status != LR_OK)
        lr_loaded_release(out);
    return status;
}

void lr_loaded_release(lr_loaded *loaded)
{
    lr_plan_free(loaded->plan);
    lr_program_free(loaded->program);
    lr_stage_graph_free(loaded->stages);
    *loaded = (lr_loaded){ 0 };
}

bool lr_loaded_has_steps(const lr_loaded *loaded, const lr_load_options *options)
{
    return loaded->stages && lr_has_steps(loaded->stages, options->control);
}

lr_status lr_loaded_run_steps(const lr_loaded *loaded, const lr_load_options *options,
                              const lr_workflow_host *host, lr_fault *fault)
{
    const lr_lower_options wanted = lower_options_of(options);
    return lr_workflow_run(loaded->stages, &wanted, host, fault);
}

lr_status lr_loaded_write(const lr_loaded *loaded, lr_buffer *out, lr_fault *fault)
{
    if (loaded->stages)
        return lr_stage_graph_write(loaded->stages, out, fault);
    const lr_status status = lr_program_write(loaded->program, out);
    *fault = loaded->program->cx->fault;
    return status;
}
