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

static void free_program(void *program)
{
    lr_program_free(program);
}

lr_status lr_program_free_with(lr_program *program, lr_arena *arena)
{
    return lr_arena_defer(arena, free_program, program);
}

uint32_t lr_program_header_count(const lr_program *program)
{
    uint32_t count = 0;
    for (uint32_t step = program->steps_before; step < lr_program_end(program); step++)
        count += program->steps[step].reads_header;
    return count;
}

static lr_status slice_block(lr_block *block, uint32_t start, uint32_t end, lr_arena *arena)
{
    const lr_block whole = *block;
    block->instructions = LR_NEW_ARRAY(arena, lr_instruction, whole.count);
    block->count = 0;
    for (uint32_t i = 0; block->instructions && i < whole.count; i++) {
        const lr_instruction each = whole.instructions[i];
        if (each.op == LR_OP_EMIT || (each.a >= start && each.a < end))
            block->instructions[block->count++] = each;
    }
    return block->instructions ? LR_OK : LR_NOMEM;
}

lr_status lr_program_slice(const lr_program *program, uint32_t start, uint32_t end, lr_arena *arena,
                           const lr_program **out)
{
    lr_program *slice = LR_NEW(arena, lr_program);
    lr_block *blocks = LR_NEW_ARRAY(arena, lr_block, program->code.block_count);
    if (!slice || !blocks)
        return LR_NOMEM;
    *slice = *program;
    slice->code.blocks =
        memcpy(blocks, program->code.blocks, program->code.block_count * sizeof *blocks);
    LR_TRY(slice_block(&blocks[LR_RECORD_BLOCK], start, end, arena));
    LR_TRY(slice_block(&slice->shortcut, start, end, arena));
    slice->steps_before = start;
    slice->steps_after = program->step_count - end;
    *out = slice;
    return LR_OK;
}

static lr_instruction instruction_for(const lr_program *program, uint32_t step, uint32_t max_fused)
{
    const lr_directive *directive = program->steps[step].directive;
    if (!directive->reshape)
        return (lr_instruction){ .op = directive->map ? LR_OP_MAP : LR_OP_RUN, .a = step };
    uint32_t count = 1;
    while (count < max_fused && step + count < program->step_count &&
           program->steps[step + count].directive->reshape)
        count++;
    return (lr_instruction){ .op = LR_OP_RESHAPE, .a = step, .b = (uint16_t)count };
}

lr_status lr_program_emit_steps(lr_program *program)
{
    const uint32_t max_fused = program->is_unoptimised ? 1 : UINT16_MAX;
    for (uint32_t step = 0; step < program->step_count;) {
        const lr_instruction instruction = instruction_for(program, step, max_fused);
        LR_TRY(lr_code_append(program->cx, &program->code, LR_RECORD_BLOCK, instruction));
        step += lr_step_count_of(instruction);
    }
    return lr_code_append(program->cx, &program->code, LR_RECORD_BLOCK,
                          (lr_instruction){ .op = LR_OP_EMIT });
}
