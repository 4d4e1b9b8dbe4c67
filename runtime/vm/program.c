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

lr_status lr_program_slice(const lr_program *program, uint32_t start, uint32_t end, lr_arena *arena,
                           const lr_program **out)
{
    const lr_block *whole = &program->code.blocks[LR_RECORD_BLOCK];
    lr_program *slice = LR_NEW(arena, lr_program);
    lr_block *blocks = LR_NEW_ARRAY(arena, lr_block, program->code.block_count);
    lr_instruction *instructions = LR_NEW_ARRAY(arena, lr_instruction, whole->count);
    if (!slice || !blocks || !instructions)
        return LR_NOMEM;
    uint32_t count = 0;
    for (uint32_t i = 0; i < whole->count; i++) {
        const lr_instruction each = whole->instructions[i];
        if (each.op == LR_OP_EMIT || (each.a >= start && each.a < end))
            instructions[count++] = each;
    }
    memcpy(blocks, program->code.blocks, program->code.block_count * sizeof *blocks);
    blocks[LR_RECORD_BLOCK].instructions = instructions;
    blocks[LR_RECORD_BLOCK].count = count;
    *slice = *program;
    slice->code.blocks = blocks;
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

lr_status lr_program_emit_steps(lr_program *program, bool fuses)
{
    for (uint32_t step = 0; step < program->step_count;) {
        const lr_instruction instruction = instruction_for(program, step, fuses ? UINT16_MAX : 1);
        LR_TRY(lr_code_append(program->cx, &program->code, LR_RECORD_BLOCK, instruction));
        step += instruction.op == LR_OP_RESHAPE ? instruction.b : 1;
    }
    return lr_code_append(program->cx, &program->code, LR_RECORD_BLOCK,
                          (lr_instruction){ .op = LR_OP_EMIT });
}
