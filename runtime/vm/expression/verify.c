/* Checks code once, so that the interpreter need not check an operand or the depth of the stack. It
 * goes through each block from top to bottom, keeping the depth by each opcode's pops and pushes. A
 * jump notes the depth at its target, and every path to an instruction must agree on it. */
#include "runtime/text/regex.h"
#include "runtime/vm/expression/call.h"
#include "runtime/vm/program.h"

enum { UNREACHED = -1 };

static bool is_record_opcode(uint16_t op)
{
#define AS_TEST(name, operand, pops, pushes, meaning) op == LR_OP_##name ||
    return LR_RECORD_OPCODES(AS_TEST) false;
}

static bool is_expression(const lr_code *code, uint32_t block)
{
    return block != LR_RECORD_BLOCK && block < code->block_count && code->blocks[block].owner == 0;
}

/* The functions that check give what is wrong, or NULL. */

static const char *check_record_instruction(const lr_program *program, lr_instruction in,
                                            uint32_t *next_step)
{
    if (!is_record_opcode(in.op))
        return "it does not belong among the directives";
    const lr_operand_kind operand = lr_opcodes[in.op].operand;
    if (operand == LR_OPERAND_NONE)
        return NULL;
    const uint32_t count = lr_step_count_of(in);
    if (count == 0 || in.a < *next_step || (uint64_t)in.a + count > program->step_count)
        return "its steps are out of order or do not exist";
    *next_step = in.a + count;
    for (uint32_t step = in.a; step < *next_step; step++) {
        const lr_directive *directive = program->steps[step].directive;
        const bool fits = in.op == LR_OP_RESHAPE ? directive->reshape != NULL
                          : in.op == LR_OP_MAP   ? directive->map != NULL
                                                 : directive->run || directive->add_operator;
        if (!fits)
            return "it does not suit its directive";
    }
    return NULL;
}

static bool operand_exists(const lr_code *code, const lr_block *block, uint32_t at)
{
    const lr_instruction in = block->instructions[at];
    const bool is_ahead = in.a > at && in.a < block->count;
    switch (lr_opcodes[in.op].operand) {
    case LR_OPERAND_CONSTANT:
        return in.a < code->constant_count;
    case LR_OPERAND_CONSTANTS:
        return in.b > 0 && (uint64_t)in.a + in.b <= code->constant_count;
    case LR_OPERAND_RIGHT:
        return in.a <= code->constant_count;
    case LR_OPERAND_NAME:
        return in.a < code->name_count;
    case LR_OPERAND_LOCAL:
        return in.a < block->locals;
    case LR_OPERAND_CALLEE:
        return in.a < code->callee_count;
    case LR_OPERAND_FUNCTION:
        return in.a < code->block_count && code->blocks[in.a].owner != 0 &&
               code->blocks[in.a].captures <= block->locals && in.b <= code->blocks[in.a].captures;
    case LR_OPERAND_AHEAD:
    case LR_OPERAND_SHORTCUT:
        return is_ahead;
    case LR_OPERAND_CURSOR:
        return is_ahead && (uint32_t)in.b + LR_CURSOR_SIZE <= block->locals;
    case LR_OPERAND_BEHIND:
        return in.a <= at;
    default:
        return true;
    }
}

static int64_t pops_of(const lr_code *code, lr_instruction in)
{
    const lr_opcode_info *facts = &lr_opcodes[in.op];
    const int64_t more = facts->operand == LR_OPERAND_RIGHT    ? in.a == 0
                         : facts->operand == LR_OPERAND_COUNT  ? in.a
                         : facts->operand == LR_OPERAND_CALLEE ? code->callees[in.a].count
                                                               : 0;
    return facts->pops + more;
}

/* Paths that meet must agree on the depth. */
static bool arrive(int32_t *known, int32_t depth)
{
    if (*known == UNREACHED)
        *known = depth;
    return *known == depth;
}

static const char *check_instruction(const lr_code *code, lr_block *block, uint32_t at,
                                     int32_t *depths)
{
    const lr_instruction in = block->instructions[at];
    if (in.op >= LR_OPCODE_COUNT || is_record_opcode(in.op))
        return "it does not belong in an expression";
    if (!operand_exists(code, block, at))
        return "its operand is out of range";
    if (depths[at] == UNREACHED)
        return NULL;
    const int64_t pops = pops_of(code, in);
    if (pops > depths[at])
        return "the stack has too few values";
    const int32_t after = depths[at] - (int32_t)pops + (int32_t)lr_opcodes[in.op].pushes;
    if (block->frame < block->locals + (uint32_t)after)
        block->frame = block->locals + (uint32_t)after;

    const lr_operand_kind operand = lr_opcodes[in.op].operand;
    bool agrees = true;
    if (operand == LR_OPERAND_AHEAD || operand == LR_OPERAND_CURSOR)
        agrees = arrive(&depths[in.a], after);
    else if (operand == LR_OPERAND_SHORTCUT)
        agrees = arrive(&depths[in.a], depths[at]);
    else if (operand == LR_OPERAND_BEHIND)
        agrees = depths[in.a] == after;
    if (in.op != LR_OP_RETURN && in.op != LR_OP_JUMP && in.op != LR_OP_LOOP) {
        if (at + 1 == block->count)
            return "nothing follows it";
        agrees &= arrive(&depths[at + 1], after);
    }
    return agrees ? NULL : "paths meet with different stacks";
}

#define damaged(cx, format, ...)                                                                   \
    lr_fail(&(cx)->fault, LR_INVALID, "the code is damaged: " format, __VA_ARGS__)

static lr_status verify_record_block(const lr_program *program)
{
    const lr_block *block = program->code.blocks;
    if (program->code.block_count == 0 || block->count == 0 ||
        block->instructions[block->count - 1].op != LR_OP_EMIT)
        return damaged(program->cx, "block %d has no end", LR_RECORD_BLOCK);
    uint32_t next_step = 0;
    for (uint32_t at = 0; at < block->count; at++) {
        const char *problem =
            check_record_instruction(program, block->instructions[at], &next_step);
        if (problem)
            return damaged(program->cx, "at instruction %u, %s", at, problem);
    }
    for (uint32_t step = 0; step < program->step_count; step++) {
        for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
            const lr_arg *arg = &program->steps[step].args[i];
            if (arg->kind == LR_ARG_EXPRESSION && !is_expression(&program->code, arg->block))
                return damaged(program->cx, "step %u has no expression", step);
        }
    }
    return LR_OK;
}

static lr_status verify_block(lr_context *cx, lr_code *code, uint32_t number)
{
    lr_block *block = &code->blocks[number];
    const uint64_t given = (uint64_t)block->captures + block->parameters;
    if (block->count == 0 || block->count > INT32_MAX || block->locals > LR_MAX_LOCALS ||
        given > block->locals)
        return damaged(cx, "block %u has impossible sizes", number);
    int32_t *depths = LR_NEW_ARRAY(&cx->arena, int32_t, block->count);
    if (!depths)
        return LR_NOMEM;
    for (uint32_t at = 1; at < block->count; at++)
        depths[at] = UNREACHED;
    block->frame = block->locals;
    for (uint32_t at = 0; at < block->count; at++) {
        const char *problem = check_instruction(code, block, at, depths);
        if (problem)
            return damaged(cx, "at instruction %u of block %u, %s", at, number, problem);
    }
    return LR_OK;
}

static lr_status link_callee(lr_context *cx, lr_code *code, lr_callee *callee)
{
    bool is_whole = callee->kind < LR_CALLEE_KIND_COUNT &&
                    (callee->kind == LR_CALLEE_FUNCTION || callee->count > 0) &&
                    (callee->kind != LR_CALLEE_MEMBER || callee->count == 1);
    for (size_t i = 0; i < LR_PREPARED_ARGUMENTS; i++) {
        const uint32_t constant = callee->constants[i];
        is_whole &= constant == 0 || (constant <= code->constant_count &&
                                      code->constants[constant - 1].type == LR_STRING);
    }
    if (!is_whole)
        return damaged(cx, "a call of `%.*s` is malformed", LR_SHOW(callee->name));
    LR_TRY(lr_callee_resolve(cx, code->registry, code->constants, callee));
    if (callee->kind == LR_CALLEE_FUNCTION && callee->overload_count == 0 &&
        !lr_function_named(code->registry, callee->name))
        return lr_fail(&cx->fault, LR_INVALID, "this version of lariat has no function `%.*s`",
                       LR_SHOW(callee->name));
    return LR_OK;
}

/* A bad pattern is left for the records that reach it. */
static lr_status compile_patterns(lr_context *cx, lr_code *code, const lr_block *block)
{
    for (uint32_t at = 0; at < block->count; at++) {
        const lr_instruction in = block->instructions[at];
        if (in.op != LR_OP_MATCH || in.a == 0 || code->constants[in.a - 1].type != LR_STRING ||
            code->patterns[in.a - 1])
            continue;
        const lr_regex *regex = NULL;
        const lr_status status =
            lr_regex_compile(cx, lr_chars(code->constants[in.a - 1]), 0, &regex);
        if (status == LR_NOMEM)
            return status;
        code->patterns[in.a - 1] = status == LR_OK ? regex : NULL;
    }
    return LR_OK;
}

lr_status lr_code_link(lr_program *program, const lr_registry *registry)
{
    lr_context *cx = program->cx;
    lr_code *code = &program->code;
    code->registry = registry;
    code->patterns = LR_NEW_ARRAY(&cx->arena, const lr_regex *, code->constant_count);
    if (!code->patterns)
        return LR_NOMEM;
    LR_TRY(verify_record_block(program));
    for (uint32_t i = 0; i < code->callee_count; i++)
        LR_TRY(link_callee(cx, code, &code->callees[i]));
    for (uint32_t block = LR_RECORD_BLOCK + 1; block < code->block_count; block++) {
        LR_TRY(verify_block(cx, code, block));
        LR_TRY(compile_patterns(cx, code, &code->blocks[block]));
    }
    code->is_linked = true;
    return LR_OK;
}
