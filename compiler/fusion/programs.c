/* Programs that a plugin makes of existing directives. */
#include "compiler/expression/compile.h"
#include "compiler/fusion/plugin.h"

#include <assert.h>
#include <stdlib.h>

typedef struct builder {
    lr_lowering *l;
    const char *property;
    lr_program *program;
} builder;

static lr_status refuse(const builder *b, lr_diagnostic_code code, const char *message)
{
    if (!b->property)
        return lr_stage_report(b->l, code, NULL, "%s", message);
    return lr_stage_report(b->l, code, b->property, "in `%s`, %s", b->property, message);
}

lr_status lr_compile_snippet(lr_lowering *l, const char *property, lr_text recipe,
                             const lr_program **out)
{
    lr_compile_options options = *l->options;
    options.macro_count = 0;
    lr_diagnostics found = { 0 };
    lr_program *program = NULL;
    const lr_status status =
        lr_compile(&(lr_source_file){ "", recipe }, &options, &found, &program);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].severity == LR_SEVERITY_ERROR)
            (void)refuse(&(builder){ l, property }, LR_CODE_BAD_STAGE, found.items[i].message);
    lr_diagnostics_release(&found);
    LR_TRY(status);
    LR_TRY(lr_plan_adopt(l->plan, program));
    for (uint32_t i = 0; i < program->step_count; i++)
        program->steps[i].line = 0;
    *out = program;
    return LR_OK;
}

static lr_status make_columns(lr_arena *arena, lr_arg *arg)
{
    LR_VECTOR(lr_column) columns = { 0 };
    lr_text rest = arg->text;
    do {
        lr_text name = arg->kind == LR_ARG_COLUMNS ? lr_cut_item(&rest, ',') : rest;
        name.data = lr_arena_copy(arena, name);
        LR_TRY(name.data ? LR_PUSH(arena, columns, (lr_column){ name }) : LR_NOMEM);
    } while (arg->kind == LR_ARG_COLUMNS && rest.length > 0);
    *arg = (lr_arg){ arg->kind, columns.count, columns.items[0].text, .column = columns.items };
    return LR_OK;
}

static lr_status compile_expression(const builder *b, lr_arg *arg)
{
    const lr_compile_options *options = b->l->options;
    const lr_expression_compiler compiler = { b->program->cx, &b->program->code, options->registry,
                                              !options->unoptimised };
    lr_expression_error error = { 0 };
    const lr_status status = lr_compile_expression(&compiler, arg->text, &arg->block, &error);
    return status == LR_INVALID ? refuse(b, LR_CODE_BAD_EXPRESSION, error.message) : status;
}

static lr_status make_argument(const builder *b, lr_argument_kind kind, lr_text text, lr_arg *out)
{
    lr_arena *arena = &b->program->cx->arena;
    *out = (lr_arg){ kind, .text = { lr_arena_copy(arena, text), text.length } };
    if (!out->text.data)
        return LR_NOMEM;
    switch (kind) {
    case LR_ARG_COLUMN:
    case LR_ARG_COLUMNS:
        return make_columns(arena, out);
    case LR_ARG_EXPRESSION:
        return compile_expression(b, out);
    case LR_ARG_NUMBER:
        out->integer = strtoll(out->text.data, NULL, 10);
        return LR_OK;
    case LR_ARG_BOOLEAN:
        out->integer = lr_text_is_word(text, "true");
        return LR_OK;
    default:
        assert(kind == LR_ARG_TEXT || kind == LR_ARG_WORD);
        return LR_OK;
    }
}

static lr_status make_step(const builder *b, const lr_step_text *text, lr_step *out)
{
    const lr_directive *directive =
        lr_registry_directive(b->l->options->registry, lr_text_of(text->directive));
    assert(directive);
    *out = (lr_step){ lr_text_of(directive->name), .source = LR_TEXT(""), .directive = directive };
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (text->args[i].data)
            LR_TRY(make_argument(b, directive->params[i].kind, text->args[i], &out->args[i]));
    return LR_OK;
}

static void refuse_link(void *user, int32_t step, int32_t argument, const char *message)
{
    (void)step, (void)argument;
    (void)refuse(user, LR_CODE_BAD_STAGE, message);
}

lr_status lr_compile_steps(lr_lowering *l, const char *property, const lr_step_text *steps,
                           uint32_t count, lr_program **out)
{
    const lr_environment *environment = l->options->environment;
    lr_program *program = lr_program_new(environment ? environment->limits : NULL);
    LR_TRY(program ? lr_stage_graph_adopt(l->graph, program) : LR_NOMEM);
    builder b = { l, property, program };
    program->steps = LR_NEW_ARRAY(&program->cx->arena, lr_step, count);
    if (!program->steps)
        return LR_NOMEM;
    for (; program->step_count < count; program->step_count++)
        LR_TRY(make_step(&b, &steps[program->step_count], &program->steps[program->step_count]));
    LR_TRY(lr_program_emit_steps(program, !l->options->unoptimised));
    LR_TRY(lr_program_link(program, l->options->registry, environment, refuse_link, &b));
    *out = program;
    return LR_OK;
}
