/* From bound statements to steps and bytecode. */
#include "compiler/expression/compile.h"
#include "compiler/recipe.h"

typedef struct builder {
    lr_recipe *recipe;
    const lr_bound **origins; /* of each step */
} builder;

static lr_status compile_expression(lr_recipe *recipe, const lr_phrase *written, lr_arg *arg)
{
    const lr_expression_compiler compiler = { .cx = recipe->program->cx,
                                              .code = &recipe->program->code,
                                              .registry = recipe->options->registry,
                                              .optimise = !recipe->options->unoptimised };
    const lr_span body = written->first->value;
    lr_expression_error error = { 0 };
    const lr_status status =
        lr_compile_expression(&compiler, lr_recipe_text(recipe, body), &arg->block, &error);
    if (status != LR_INVALID)
        return status;
    const lr_span span = { body.start + error.start, body.start + error.end };
    lr_diagnostic *diagnostic =
        lr_recipe_diagnose(recipe, BAD_EXPRESSION, span, "%s", error.message);
    if (error.suggestion)
        lr_recipe_suggest(recipe, diagnostic, span, lr_text_of(error.suggestion));
    return LR_INVALID;
}

static lr_status add_step(builder *b, lr_bound *bound)
{
    lr_recipe *recipe = b->recipe;
    lr_program *program = recipe->program;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (bound->args[i].kind == LR_ARG_EXPRESSION)
            LR_TRY(compile_expression(recipe, bound->written[i], &bound->args[i]));

    const lr_text source = lr_recipe_text(recipe, bound->statement->span);

    lr_step *step = &program->steps[program->step_count];
    *step = (lr_step){ .name = lr_text_of(bound->directive->name),
                       .line = bound->line,
                       .directive = bound->directive,
                       .source = { lr_arena_copy(&program->cx->arena, source), source.length } };
    memcpy(step->args, bound->args, sizeof step->args);
    bound->step = (int32_t)program->step_count;
    b->origins[program->step_count++] = bound;
    return step->source.data ? LR_OK : LR_NOMEM;
}

static void report_link_fault(void *user, int32_t step, int32_t argument, const char *message)
{
    builder *b = user;

    /* After an error in an expression, the code that it left behind is expected to be unsound. */
    if (step < 0 && b->recipe->diagnostics->error_count > 0)
        return;
    lr_span span = { 0 };
    if (step >= 0) {
        const lr_phrase *written = argument >= 0 ? b->origins[step]->written[argument] : NULL;
        span = written ? written->span : b->origins[step]->statement->span;
    }
    lr_recipe_diagnose(b->recipe, BAD_VALUE, span, "%s", message);
}

lr_status lr_recipe_build(lr_recipe *recipe)
{
    lr_program *program = recipe->program;
    builder b = { recipe, LR_NEW_ARRAY(&recipe->arena, const lr_bound *, recipe->bound_count) };
    program->steps = LR_NEW_ARRAY(&program->cx->arena, lr_step, recipe->bound_count);
    if (!b.origins || !program->steps)
        return LR_NOMEM;
    for (size_t i = 0; i < recipe->bound_count; i++)
        if (add_step(&b, &recipe->bound[i]) == LR_NOMEM)
            return LR_NOMEM;
    LR_TRY(lr_program_emit_steps(program, !recipe->options->unoptimised));
    const lr_status linked = lr_program_link(program, recipe->options->registry,
                                             recipe->options->environment, report_link_fault, &b);
    return linked == LR_NOMEM || recipe->diagnostics->failed ? LR_NOMEM : LR_OK;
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
