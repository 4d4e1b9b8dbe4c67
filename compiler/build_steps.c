#include "compiler/build_steps.h"

#include "compiler/expression/compile.h"
#include "compiler/optimise.h"
#include "runtime/base/vector.h"
#include "runtime/text/items.h"

#include <assert.h>
#include <stdlib.h>

typedef struct builder {
    lr_program *program;
    const lr_compile_options *options;
    lr_diagnostic_code *code;
} builder;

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
    const lr_compile_options *options = b->options;
    const lr_expression_compiler compiler = { b->program->cx, &b->program->code, options->registry,
                                              !options->unoptimised };
    lr_expression_error error = { 0 };
    const lr_status status = lr_compile_expression(&compiler, arg->text, &arg->block, &error);
    if (status != LR_INVALID)
        return status;
    *b->code = LR_CODE_BAD_EXPRESSION;
    return lr_fail(&b->program->cx->fault, status, "%s", error.message);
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
        lr_registry_directive(b->options->registry, lr_text_of(text->directive));
    assert(directive);
    *out = (lr_step){ lr_text_of(directive->name), .source = LR_TEXT(""), .directive = directive };
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (text->args[i].data)
            LR_TRY(make_argument(b, directive->params[i].kind, text->args[i], &out->args[i]));
    return LR_OK;
}

static void keep_reason(void *reason, int32_t step, int32_t argument, const char *message)
{
    (void)step, (void)argument;
    lr_fault_set(reason, LR_FAULT_FAILED, "%s", message);
}

lr_status lr_build_steps(lr_program *program, const lr_compile_options *options,
                         const lr_step_text *steps, uint32_t count, lr_diagnostic_code *code)
{
    const builder b = { program, options, code };
    *code = LR_CODE_BAD_STAGE;
    program->steps = LR_NEW_ARRAY(&program->cx->arena, lr_step, count);
    if (!program->steps)
        return LR_NOMEM;
    for (; program->step_count < count; program->step_count++)
        LR_TRY(make_step(&b, &steps[program->step_count], &program->steps[program->step_count]));
    program->is_unoptimised = options->unoptimised;
    LR_TRY(lr_program_emit_steps(program));
    lr_fault reason;
    const lr_status status =
        lr_program_link(program, options->registry, options->environment, keep_reason, &reason);
    if (status == LR_INVALID)
        program->cx->fault = reason;
    return status == LR_OK ? lr_optimise(program) : status;
}
