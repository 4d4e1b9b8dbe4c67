#include "compiler/input_hint.h"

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

static lr_input_format wanted_format(const lr_program *program)
{
    if (program->step_count > 0 && starts_from(&program->steps[0], "message"))
        return LR_FROM_MESSAGE;
    for (uint32_t i = 0; i < program->step_count; i++) {
        const lr_step *step = &program->steps[i];
        const uint32_t traits = step->directive->traits;
        if ((traits & (LR_PARSES_TEXT | LR_PARSES_BYTES)) && starts_from(step, "body"))
            return traits & LR_PARSES_TEXT ? LR_FROM_LINES : LR_FROM_BLOB;
        if (reads_other_than_body(&program->code, step))
            break;
    }
    return LR_FROM_DEFAULT;
}

lr_status lr_choose_input_hint(const lr_program *program, lr_input_hint *out)
{
    *out = (lr_input_hint){ .format = wanted_format(program) };
    const lr_step *first = program->steps;
    if (out->format != LR_FROM_LINES || !(first->directive->traits & LR_PARSES_TEXT))
        return LR_OK;
    out->body_is_json = lr_text_is(first->name, "parse-as-json");
    if (lr_text_is(first->name, "parse-as-csv")) {
        out->csv_delimiter = *(const lr_text *)first->prepared;
        out->csv_has_header = first->reads_header;
    }
    return LR_OK;
}
