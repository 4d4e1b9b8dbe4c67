#include "runtime/vm/expression/evaluator.h"

#include "runtime/vm/expression/collection.h"

#include <stdlib.h>

lr_call_frame *lr_call_frame_new(lr_evaluator *evaluator)
{
    return lr_arena_array(&evaluator->arena, 1,
                          sizeof(lr_call_frame) + evaluator->frame_size * sizeof(lr_value));
}

lr_evaluator *lr_evaluator_new(const lr_program *program, lr_context *cx,
                               const lr_bindings *variables)
{
    lr_evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator)
        return NULL;
    const lr_code *code = &program->code;
    *evaluator = (lr_evaluator){ .cx = cx, .variables = variables, .code = *code };
    for (uint32_t block = 0; block < code->block_count; block++)
        if (evaluator->frame_size < code->blocks[block].frame)
            evaluator->frame_size = code->blocks[block].frame;
    evaluator->frame = lr_call_frame_new(evaluator);
    evaluator->names = LR_NEW_ARRAY(&evaluator->arena, lr_name_state, code->name_count);
    if (!evaluator->frame || !evaluator->names) {
        lr_evaluator_free(evaluator);
        return NULL;
    }
    for (uint32_t name = 0; name < code->name_count; name++)
        evaluator->names[name].column.text = code->names[name];
    return evaluator;
}

void lr_evaluator_free(lr_evaluator *evaluator)
{
    if (evaluator)
        lr_arena_release(&evaluator->arena);
    free(evaluator);
}

void lr_evaluator_visit_columns(const lr_evaluator *evaluator, uint32_t block, uint32_t line,
                                lr_column_visitor *visit, void *user)
{
    const uint32_t end = lr_code_end_of(&evaluator->code, block);
    for (const lr_block *part = &evaluator->code.blocks[block]; block < end; block++, part++) {
        for (uint32_t at = 0; at < part->count; at++) {
            const lr_instruction in = part->instructions[at];
            /* A dotted name is only loaded if the row has it. */
            const bool is_probed = at >= 2 && part->instructions[at - 2].op == LR_OP_HAS_COLUMN;
            if ((in.op == LR_OP_LOAD || in.op == LR_OP_LOAD_ASSIGNED) && !is_probed)
                visit(user, line, &evaluator->names[in.a].column);
        }
    }
}

lr_status lr_evaluator_load(lr_evaluator *evaluator, uint32_t name, lr_value *out)
{
    lr_column *column = &evaluator->names[name].column;
    const lr_value *variable = lr_bindings_get(evaluator->variables, column->text);
    if (!variable)
        return lr_row_get(evaluator->cx, evaluator->row, column, out);
    *out = *variable;
    return LR_OK;
}

lr_status lr_evaluator_load_assigned(lr_evaluator *evaluator, uint32_t name, lr_value *out)
{
    lr_name_state *state = &evaluator->names[name];
    if (state->assigned_in != evaluator->evaluation) {
        LR_TRY(lr_evaluator_load(evaluator, name, &state->assigned));
        LR_TRY(lr_collection_detach(evaluator->cx, &state->assigned));
        state->assigned_in = evaluator->evaluation;
    }
    *out = state->assigned;
    return LR_OK;
}
