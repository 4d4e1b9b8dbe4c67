/* Building code. */
#include "runtime/vm/code.h"

#include "runtime/base/vector.h"
#include "runtime/number/decimal.h"

#define AS_FACTS(name, operand, pops, pushes, meaning)                                             \
    { #name, LR_OPERAND_##operand, pops, pushes, meaning },
const lr_opcode_info lr_opcodes[LR_OPCODE_COUNT] = { LR_OPCODES(AS_FACTS) };

static lr_status add_block(lr_context *cx, lr_code *code)
{
    return LR_APPEND(&cx->arena, code->blocks, code->block_count, code->block_capacity,
                     (lr_block){ 0 });
}

static lr_status add_record_block(lr_context *cx, lr_code *code)
{
    return code->block_count == 0 ? add_block(cx, code) : LR_OK;
}

lr_status lr_code_add_block(lr_context *cx, lr_code *code, uint32_t *block)
{
    LR_TRY(add_record_block(cx, code));
    *block = code->block_count;
    return add_block(cx, code);
}

lr_status lr_code_append(lr_context *cx, lr_code *code, uint32_t block, lr_instruction instruction)
{
    LR_TRY(add_record_block(cx, code));
    return LR_APPEND(&cx->arena, code->blocks[block].instructions, code->blocks[block].count,
                     code->blocks[block].capacity, instruction);
}

uint32_t lr_code_end_of(const lr_code *code, uint32_t block)
{
    uint32_t end = block + 1;
    while (block != LR_RECORD_BLOCK && end < code->block_count && code->blocks[end].owner == block)
        end++;
    return end;
}

static lr_status keep(lr_context *cx, lr_text text, const char **copy)
{
    *copy = lr_arena_copy(&cx->arena, text);
    return *copy ? LR_OK : LR_NOMEM;
}

lr_status lr_code_add_constant(lr_context *cx, lr_code *code, lr_value value, uint32_t *number)
{
    if (value.type == LR_STRING) {
        LR_TRY(keep(cx, lr_chars(value), &value.chars));
    } else if (lr_is(value, LR_A(DECIMAL) | LR_A(BIGINT))) {
        lr_text unscaled;
        LR_TRY(lr_decimal_to_bytes(cx, value.decimal, &unscaled));
        LR_TRY(
            lr_decimal_from_bytes(cx, unscaled, lr_decimal_scale(value.decimal), &value.decimal));
    }
    *number = code->constant_count;
    return LR_APPEND(&cx->arena, code->constants, code->constant_count, code->constant_capacity,
                     value);
}

lr_status lr_code_add_name(lr_context *cx, lr_code *code, lr_text name, uint32_t *number)
{
    LR_TRY(keep(cx, name, &name.data));
    *number = code->name_count;
    return LR_APPEND(&cx->arena, code->names, code->name_count, code->name_capacity, name);
}

lr_status lr_code_add_callee(lr_context *cx, lr_code *code, lr_callee callee, uint32_t *number)
{
    LR_TRY(keep(cx, callee.name, &callee.name.data));
    *number = code->callee_count;
    return LR_APPEND(&cx->arena, code->callees, code->callee_count, code->callee_capacity, callee);
}
