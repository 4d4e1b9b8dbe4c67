/* From bound statements to steps and bytecode. */
#include "compiler/expression/compile.h"
#include "compiler/optimise.h"
#include "compiler/recipe.h"

static lr_status compile_expression(lr_recipe *recipe, lr_bound *bound, size_t param)
{
    const lr_expression_compiler compiler = { .cx = recipe->program->cx,
                                              .code = &recipe->program->code,
                                              .registry = recipe->options->registry,
                                              .optimise = !recipe->options->unoptimised,
                                              .tree_cx = recipe->tree_cx,
                                              .tree =
                                                  recipe->tree_cx ? &bound->trees[param] : NULL };
    const lr_span body = bound->written[param]->first->value;
    lr_expression_error error = { 0 };
    const lr_status status = lr_compile_expression(&compiler, lr_recipe_text(recipe, body),
                                                   &bound->args[param].block, &error);
    if (status != LR_INVALID)
        return status;
    const lr_span span = { body.start + error.start, body.start + error.end };
    lr_diagnostic *diagnostic =
        lr_recipe_diagnose(recipe, BAD_EXPRESSION, span, "%s", error.message);
    if (error.suggestion)
        lr_recipe_suggest(recipe, diagnostic, span, lr_text_of(error.suggestion));
    return LR_INVALID;
}

static lr_status add_step(lr_recipe *recipe, lr_bound *bound)
{
    lr_program *program = recipe->program;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (bound->args[i].kind == LR_ARG_EXPRESSION)
            LR_TRY(compile_expression(recipe, bound, i));

    const lr_text source = lr_recipe_text(recipe, bound->statement->span);

    lr_step *step = &program->steps[program->step_count];
    *step = (lr_step){ .name = lr_text_of(bound->directive->name),
                       .line = bound->line,
                       .directive = bound->directive,
                       .source = { lr_arena_copy(&program->cx->arena, source), source.length } };
    memcpy(step->args, bound->args, sizeof step->args);
    bound->step = (int32_t)program->step_count;
    recipe->bound_steps[program->step_count++] = bound;
    return step->source.data ? LR_OK : LR_NOMEM;
}

static void report_link_fault(void *user, int32_t step, int32_t argument, const char *message)
{
    lr_recipe *recipe = user;

    lr_span span = { 0 };
    if (step >= 0) {
        const lr_phrase *written =
            argument >= 0 ? recipe->bound_steps[step]->written[argument] : NULL;
        span = written ? written->span : recipe->bound_steps[step]->statement->span;
    }
    lr_recipe_diagnose(recipe, BAD_VALUE, span, "%s", message);
}

lr_status lr_recipe_build(lr_recipe *recipe)
{
    lr_program *program = recipe->program;
    recipe->bound_steps = LR_NEW_ARRAY(&recipe->arena, const lr_bound *, recipe->bound_count);
    program->steps = LR_NEW_ARRAY(&program->cx->arena, lr_step, recipe->bound_count);
    if (!recipe->bound_steps || !program->steps)
        return LR_NOMEM;
    for (size_t i = 0; i < recipe->bound_count; i++)
        if (add_step(recipe, &recipe->bound[i]) == LR_NOMEM)
            return LR_NOMEM;
    program->is_unoptimised = recipe->options->unoptimised;
    LR_TRY(lr_program_emit_steps(program));
    const lr_status linked =
        lr_program_link(program, recipe->options->registry, recipe->options->environment,
                        report_link_fault, recipe);
    if (linked == LR_NOMEM || recipe->diagnostics->failed)
        return LR_NOMEM;
    return linked == LR_OK ? lr_optimise(program) : LR_OK;
}

lr_status lr_compile(const lr_source_file *source, const lr_compile_options *options,
                     lr_diagnostics *diagnostics, lr_program **out)
{
    lr_recipe recipe;
    lr_status status = lr_recipe_read(&recipe, source, options, diagnostics);
    if (status == LR_OK)
        status = lr_recipe_build(&recipe);
    if (status == LR_OK)
        status = lr_diagnostics_status(diagnostics);
    lr_diagnostics_sort(diagnostics);
    *out = NULL;
    if (status == LR_OK) {
        *out = recipe.program;
        recipe.program = NULL;
    }
    lr_recipe_release(&recipe);
    return status;
}
