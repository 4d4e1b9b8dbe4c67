#include "runtime/json/print.h"
#include "runtime/vm/program.h"

enum { OPERAND_WIDTH = 24, MAX_LISTED = 8, FUNCTION_INDENT = 2 };

static lr_status write_constant(const lr_program *program, uint32_t number, lr_buffer *out)
{
    const lr_value value = program->code.constants[number];
    if (value.type == LR_STRING) {
        lr_json_write_string(program->cx, lr_chars(value), LR_JSON_PLAIN, out);
        return LR_OK;
    }
    if (!lr_is(value, LR_A(NULL) | LR_A(BOOLEAN) | LR_A(INT) | LR_A(DOUBLE)))
        lr_buffer_printf(out, "%s ", lr_type_name(value.type));
    const lr_status status = lr_value_write_text(program->cx, value, out);
    return status == LR_REJECT ? LR_OK : status;
}

/* Writes a range of steps or of constants. */
static lr_status write_list(const lr_program *program, lr_instruction in, lr_buffer *out)
{
    for (uint32_t i = 0; i < in.b && i < MAX_LISTED; i++) {
        lr_buffer_string(out, i > 0 ? ", " : "");
        if (lr_opcodes[in.op].operand == LR_OPERAND_STEPS)
            lr_buffer_text(out, program->steps[in.a + i].name);
        else
            LR_TRY(write_constant(program, in.a + i, out));
    }
    lr_buffer_string(out, in.b > MAX_LISTED ? ", ..." : "");
    return LR_OK;
}

static void write_callee(const lr_callee *callee, lr_buffer *out)
{
    const bool has_receiver = callee->kind != LR_CALLEE_FUNCTION;
    lr_buffer_printf(out, "%s%.*s", has_receiver ? "." : "", LR_SHOW(callee->name));
    if (callee->kind != LR_CALLEE_MEMBER)
        lr_buffer_printf(out, "/%u", callee->count - has_receiver);
}

static lr_status write_operand(const lr_program *program, lr_instruction in, lr_buffer *out)
{
    switch (lr_opcodes[in.op].operand) {
    case LR_OPERAND_NONE:
        break;
    case LR_OPERAND_STEP:
        lr_buffer_text(out, program->steps[in.a].name);
        break;
    case LR_OPERAND_STEPS:
    case LR_OPERAND_CONSTANTS:
        return write_list(program, in, out);
    case LR_OPERAND_CONSTANT:
        return write_constant(program, in.a, out);
    case LR_OPERAND_RIGHT:
        return in.a > 0 ? write_constant(program, in.a - 1, out) : LR_OK;
    case LR_OPERAND_NAME:
        lr_buffer_text(out, program->code.names[in.a]);
        break;
    case LR_OPERAND_CALLEE:
        write_callee(&program->code.callees[in.a], out);
        break;
    case LR_OPERAND_LOCAL:
    case LR_OPERAND_COUNT:
    case LR_OPERAND_STEP_COST:
    case LR_OPERAND_FUNCTION:
        lr_buffer_printf(out, "%u", in.a);
        break;
    case LR_OPERAND_AHEAD:
    case LR_OPERAND_SHORTCUT:
    case LR_OPERAND_CURSOR:
    case LR_OPERAND_BEHIND:
        lr_buffer_printf(out, "-> %u", in.a);
        break;
    }
    return LR_OK;
}

lr_status lr_disassemble_instruction(const lr_program *program, const lr_block *block, uint32_t at,
                                     int32_t indent, lr_buffer *out)
{
    const lr_instruction in = block->instructions[at];
    lr_buffer_printf(out, "%*s%3u  %-13s ", indent, "", at, lr_opcodes[in.op].name);
    const size_t start = out->length;
    LR_TRY(write_operand(program, in, out));
    const size_t width = out->length - start;
    lr_buffer_printf(out, "%*s ; %s\n", width < OPERAND_WIDTH ? OPERAND_WIDTH - (int)width : 0, "",
                     lr_opcodes[in.op].meaning);
    return lr_buffer_status(out);
}

lr_status lr_disassemble_block(const lr_program *program, uint32_t block, int32_t indent,
                               lr_buffer *out)
{
    const uint32_t end = lr_code_end_of(&program->code, block);
    for (uint32_t part = block; part < end; part++) {
        if (part > block)
            lr_buffer_printf(out, "%*sfunction %u:\n", indent, "", part);
        for (uint32_t at = 0; at < program->code.blocks[part].count; at++)
            LR_TRY(lr_disassemble_instruction(program, &program->code.blocks[part], at,
                                              indent + (part > block ? FUNCTION_INDENT : 0), out));
    }
    return lr_buffer_status(out);
}
