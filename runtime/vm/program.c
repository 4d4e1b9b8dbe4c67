#include "runtime/vm/program.h"

#include <stdlib.h>

lr_program *lr_program_new(const lr_limits *limits)
{
    lr_program *program = calloc(1, sizeof *program);
    if (!program || !(program->cx = lr_context_new(limits))) {
        free(program);
        return NULL;
    }

    /* A tight limit on records is not meant for the program and its lookup tables. */
    if (program->cx->arena.limit < lr_default_limits.record_memory)
        program->cx->arena.limit = lr_default_limits.record_memory;
    return program;
}

void lr_program_free(lr_program *program)
{
    if (!program)
        return;
    lr_context_free(program->cx);
    free(program);
}

static bool is_named(const lr_column *column, const char *name)
{
    return lr_text_is_word(column->text, name);
}

static bool starts_from(const lr_step *step, const char *name)
{
    const lr_arg *first = &step->args[0];
    return (first->kind == LR_ARG_COLUMN || first->kind == LR_ARG_COLUMNS) &&
           (step->directive->params[0].effects & (LR_READS | LR_REMOVES | LR_REQUIRES)) &&
           is_named(first->column, name);
}

/* Whether the step would be pointless on a record that is only `body`, going by the columns that
 * it reads or renames. */
static bool needs_other_columns(const lr_step *step)
{
    for (size_t i = 0; i < LR_MOST_PARAMS; i++) {
        const lr_arg *arg = &step->args[i];
        const uint32_t effects = step->directive->params[i].effects;
        if (arg->kind != LR_ARG_COLUMN && arg->kind != LR_ARG_COLUMNS)
            continue;
        for (uint32_t j = 0; j < arg->count; j++) {
            const bool is_source = effects & (LR_READS | LR_REMOVES | LR_REQUIRES);
            if (is_source && !is_named(&arg->column[j], "body"))
                return true;
        }
    }
    return false;
}

lr_appetite lr_program_appetite(const lr_program *program)
{
    if (program->step_count > 0 && starts_from(&program->steps[0], "message"))
        return LR_WANTS_MESSAGE;
    for (uint32_t i = 0; i < program->step_count; i++) {
        const lr_step *step = &program->steps[i];
        const uint32_t traits = step->directive->traits;
        if ((traits & (LR_PARSES_TEXT | LR_PARSES_BYTES)) && starts_from(step, "body"))
            return traits & LR_PARSES_TEXT ? LR_WANTS_LINES : LR_WANTS_BLOB;
        if (needs_other_columns(step))
            break;
    }
    return LR_WANTS_COLUMNS;
}
