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

static bool is_source(const lr_step *step, size_t argument)
{
    const lr_argument_kind kind = step->args[argument].kind;
    return (kind == LR_ARG_COLUMN || kind == LR_ARG_COLUMNS) &&
           (step->directive->params[argument].effects & (LR_READS | LR_REQUIRES));
}

static bool starts_from(const lr_step *step, const char *name)
{
    return is_source(step, 0) && lr_text_is_word(step->args[0].column->text, name);
}

static bool loads_other_than_body(const lr_code *code, uint32_t block)
{
    for (uint32_t at = 0; at < code->blocks[block].count; at++) {
        const lr_instruction instruction = code->blocks[block].instructions[at];
        if (instruction.op == LR_OP_LOAD && !lr_text_is_word(code->names[instruction.a], "body"))
            return true;
    }
    return false;
}

/* Dropping another column does not count: recipes often drop a file source's `offset` first. */
static bool reads_other_than_body(const lr_code *code, const lr_step *step)
{
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_arg *arg = &step->args[i];
        if (arg->kind == LR_ARG_EXPRESSION && loads_other_than_body(code, arg->block))
            return true;
        if (!is_source(step, i))
            continue;
        for (uint32_t j = 0; j < arg->count; j++)
            if (!lr_text_is_word(arg->column[j].text, "body"))
                return true;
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
        if (reads_other_than_body(&program->code, step))
            break;
    }
    return LR_WANTS_COLUMNS;
}
