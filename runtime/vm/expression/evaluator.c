#include "runtime/vm/expression/evaluator.h"

#include "runtime/vm/expression/call.h"
#include "runtime/vm/expression/collection.h"

#include <stdlib.h>

enum { MAX_CALLS = 4096 }; /* whatever the limit on depth says, for the sake of the C stack */

typedef struct closure {
    const lr_block *block;
    lr_value captured[];
} closure;

static lr_call_frame *new_frame(lr_evaluator *evaluator)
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
    evaluator->frame = new_frame(evaluator);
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

lr_status lr_evaluate(lr_evaluator *evaluator, uint32_t block, lr_row *row, lr_value *out)
{
    const lr_block *expression = &evaluator->code.blocks[block];
    evaluator->row = row;
    evaluator->evaluation++;
    evaluator->work = 0;
    for (uint32_t i = 0; i < expression->locals; i++)
        evaluator->frame->values[i] = lr_null();
    return lr_interpret(evaluator, expression, out);
}

void lr_evaluator_visit_columns(const lr_evaluator *evaluator, uint32_t block, uint32_t line,
                                lr_column_visitor *visit, void *user)
{
    const uint32_t end = lr_code_end_of(&evaluator->code, block);
    for (const lr_block *part = &evaluator->code.blocks[block]; block < end; block++, part++) {
        for (uint32_t at = 0; at < part->count; at++) {
            const lr_instruction in = part->instructions[at];
            /* A dotted name is only loaded if the row has it. */
            const bool is_probed = at >= 2 && part->instructions[at - 2].op == LR_OP_PROBE;
            if ((in.op == LR_OP_LOAD || in.op == LR_OP_RECALL) && !is_probed)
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

lr_status lr_evaluator_recall(lr_evaluator *evaluator, uint32_t name, lr_value *out)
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

lr_status lr_closure_make(lr_evaluator *evaluator, lr_instruction in, const lr_value *locals,
                          lr_value *out)
{
    const lr_block *block = &evaluator->code.blocks[in.a];
    const size_t size = block->captures * sizeof *locals;
    closure *made = lr_arena_alloc(&evaluator->cx->arena, sizeof *made + size);
    if (!made)
        return LR_NOMEM;
    evaluator->work += size;
    made->block = block;
    memcpy(made->captured, locals, size);
    *out = (lr_value){ .type = LR_OBJECT, .ordinal = LR_OBJECT_FUNCTION, .object = made };
    if (in.b > 0)
        made->captured[in.b - 1] = *out;
    return LR_OK;
}

lr_status lr_closure_apply(lr_evaluator *evaluator, lr_value *function, uint32_t count)
{
    lr_context *cx = evaluator->cx;
    if (!lr_is_object(*function, LR_OBJECT_FUNCTION))
        return lr_reject(cx, "%s is not a function", lr_value_describe(cx, *function));
    const closure *callee = function->object;
    const lr_block *block = callee->block;
    if (evaluator->depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    if (evaluator->depth >= MAX_CALLS)
        return lr_reject_as(cx, LR_FAULT_LIMIT, "more than %d calls are open at once", MAX_CALLS);
    evaluator->work += block->locals;
    LR_TRY(lr_charge_turn(evaluator));
    lr_call_frame *outer = evaluator->frame;
    if (!outer->inner)
        outer->inner = new_frame(evaluator);
    if (!outer->inner)
        return LR_NOMEM;

    /* Spare arguments are ignored, and missing ones are null. */
    lr_value *locals = outer->inner->values;
    memcpy(locals, callee->captured, block->captures * sizeof *locals);
    for (uint32_t i = 0; block->captures + i < block->locals; i++)
        locals[block->captures + i] =
            i < count && i < block->parameters ? function[1 + i] : lr_null();

    evaluator->frame = outer->inner;
    evaluator->depth++;
    const lr_status status = lr_interpret(evaluator, block, function);
    evaluator->depth--;
    evaluator->frame = outer;
    return status;
}
