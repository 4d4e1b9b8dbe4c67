/* Builds a machine, gathers its statistics and serves the directives that it runs. The interpreter
 * itself is in run.c. */
#include "runtime/vm/machine_parts.h"

#include <stdlib.h>

enum {
    /* A program of more instructions gives wide rows deltas for shapes; see shape_delta.h. */
    LONG_PROGRAM = 32,
    MAX_NESTED_FAN_OUTS = 32, /* in one segment, for the sake of the C stack */
    MAX_CELLS_COPIED_AT_ONCE = 1 << 14,
};

/* ---- Building ---- */

static bool set_up_step_state(lr_machine *machine, const lr_step *step, step_state *state)
{
    const lr_directive *directive = step->directive;
    state->step = step;
    state->map = directive->map;
    state->run = directive->run;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        lr_arg *arg = &state->args[i];
        *arg = step->args[i];
        if (!lr_arg_names_columns(arg))
            continue;
        /* Columns cache what they find, so each thread needs its own. */
        arg->column = LR_NEW_ARRAY(&machine->arena, lr_column, arg->count);
        if (!arg->column)
            return false;
        for (uint32_t item = 0; item < arg->count; item++)
            arg->column[item].text = step->args[i].column[item].text;
    }
    state->column = lr_arg_names_columns(&state->args[0]) ? state->args[0].column : NULL;
    state->call = (lr_call){ .cx = machine->cx,
                             .args = state->args,
                             .prepared = step->prepared,
                             .local = lr_arena_array(&machine->arena, 1, directive->local_size),
                             .variant = directive->variant,
                             .is_strict = machine->program->is_strict,
                             .machine = machine };
    return state->call.local != NULL;
}

static bool stands_alone(const lr_machine *machine, lr_instruction instruction)
{
    if (instruction.op == LR_OP_EMIT || machine->is_traced)
        return true;
    const lr_step *step = &machine->program->steps[instruction.a];
    return step->reads_header || (step->directive->traits & LR_IMPURE);
}

/* NULL when memory runs out. */
static const operation *operations_of(lr_machine *machine, const lr_block *block)
{
    operation *operations = LR_NEW_ARRAY(&machine->arena, operation, block->count);
    uint32_t end = block->count;
    uint32_t fan_outs = 0;
    for (uint32_t at = block->count; operations && at-- > 0;) {
        const lr_instruction instruction = block->instructions[at];
        const bool is_alone = stands_alone(machine, instruction);
        const uint32_t step = instruction.op == LR_OP_EMIT ? 0 : instruction.a;
        operations[at] = (operation){ instruction.op, (uint16_t)lr_step_count_of(instruction),
                                      is_alone ? 1 : end - at, machine->step_states + step };
        if (!is_alone && (machine->program->steps[step].directive->traits & LR_EXPANDS))
            fan_outs++;
        if (is_alone || fan_outs == MAX_NESTED_FAN_OUTS) {
            end = at;
            fan_outs = 0;
        }
    }
    return operations;
}

static bool is_expected_to_exist(const lr_param *param)
{
    return param->effects & (LR_READS | LR_REMOVES) && !(param->effects & LR_MAY_ADD);
}

/* Visits the columns of a step that the statistics report on. */
static void visit_columns(const lr_machine *machine, const step_state *state,
                          lr_column_visitor *visit, void *user)
{
    const uint32_t line = state->step->line;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_arg *arg = &state->args[i];
        if (arg->kind == LR_ARG_EXPRESSION)
            lr_evaluator_visit_columns(machine->evaluator, arg->block, line, visit, user);
        if (lr_arg_names_columns(arg) && is_expected_to_exist(&state->step->directive->params[i]))
            for (uint32_t item = 0; item < arg->count; item++)
                visit(user, line, &arg->column[item]);
    }
}

/* Without the memory to wait for a column, the machine does without the shortcut. */
static void await_column(void *user, uint32_t line, const lr_column *column)
{
    (void)line;
    lr_machine *machine = user;
    if (LR_PUSH(&machine->arena, machine->awaited, column) != LR_OK)
        machine->shortcut = NULL;
}

static bool make_operations(lr_machine *machine)
{
    const lr_program *program = machine->program;
    const lr_block *block = &program->code.blocks[LR_RECORD_BLOCK];
    machine->is_long = block->count > LONG_PROGRAM;
    machine->plain_count = machine->is_long || machine->is_traced ? 0 : 1;
    if (program->shortcut.count > 0 && !machine->is_traced)
        machine->shortcut = operations_of(machine, &program->shortcut);
    for (uint32_t step = program->steps_before; step < lr_program_end(program); step++)
        if (program->steps[step].is_bypassed)
            visit_columns(machine, &machine->step_states[step], await_column, machine);
    return (machine->operations = operations_of(machine, block)) != NULL;
}

lr_machine *lr_machine_new(const lr_program *program, lr_context *cx, lr_tracing tracing)
{
    lr_machine *machine = calloc(1, sizeof *machine);
    if (!machine)
        return NULL;
    machine->cx = cx;
    machine->program = program;
    machine->tracing = tracing;
    machine->is_traced = tracing.is_profiled || tracing.on_step;
    machine->headers = machine->own_headers = lr_headers_new(lr_program_header_count(program));
    machine->evaluator = lr_evaluator_new(program, cx, &machine->variables);
    machine->step_states = LR_NEW_ARRAY(&machine->arena, step_state, program->step_count);
    bool is_whole = machine->headers && machine->evaluator && machine->step_states;
    for (uint32_t step = 0; is_whole && step < program->step_count; step++)
        is_whole = set_up_step_state(machine, &program->steps[step], &machine->step_states[step]);
    if (is_whole && make_operations(machine) && lr_machine_make_pruners(machine))
        return machine;
    lr_machine_free(machine);
    return NULL;
}

void lr_machine_free(lr_machine *machine)
{
    if (!machine)
        return;
    /* Reshapes are cached under the states' addresses, which a later machine may be given. */
    lr_shapes_expire(&machine->cx->shapes);
    lr_evaluator_free(machine->evaluator);
    lr_headers_free(machine->own_headers);
    lr_variables_release(&machine->variables);
    lr_buffer_release(&machine->finished);
    lr_arena_release(&machine->arena);
    free(machine);
}

void lr_machine_enter(lr_machine *machine, const struct lr_origin *origin, lr_headers *headers)
{
    machine->origin = origin;
    machine->headers = headers ? headers : machine->own_headers;
}

/* ---- Statistics ---- */

/* Every machine of a program visits the same columns in the same order. */
typedef struct column_merge {
    lr_arena *arena;
    lr_program_statistics *total;
    uint32_t visited;
    lr_status status;
} column_merge;

static void merge_column(void *user, uint32_t line, const lr_column *column)
{
    column_merge *merge = user;
    if (merge->status == LR_OK && merge->visited == merge->total->columns.count)
        merge->status = LR_PUSH(merge->arena, merge->total->columns,
                                (lr_column_statistics){ line, column->text });
    if (merge->status != LR_OK)
        return;
    lr_column_statistics *total = &merge->total->columns.items[merge->visited++];
    total->was_sought |= column->was_sought;
    total->was_found |= column->was_found;
}

lr_status lr_machine_add_statistics(const lr_machine *machine, lr_arena *arena,
                                    lr_program_statistics *total)
{
    const uint32_t step_count = machine->program->step_count;
    if (!total->steps)
        total->steps = LR_NEW_ARRAY(arena, lr_step_statistics, step_count);
    if (!total->steps)
        return LR_NOMEM;
    column_merge merge = { arena, total };
    for (uint32_t step = 0; step < step_count; step++) {
        const step_state *state = &machine->step_states[step];
        total->steps[step].filtered += state->statistics.filtered;
        total->steps[step].unmatched += state->statistics.unmatched;
        total->steps[step].nanoseconds += state->statistics.nanoseconds;
        visit_columns(machine, state, merge_column, &merge);
    }
    return merge.status;
}

/* ---- What directives call ---- */

lr_status lr_emit(lr_call *call, const lr_row *row)
{
    lr_rows *emitted = &call->machine->emitted;
    if (emitted->count >= call->cx->limits.rows || emitted->count == UINT32_MAX)
        return lr_reject_limit(call->cx, rows);
    return LR_APPEND(&call->cx->arena, emitted->rows, emitted->count,
                     call->machine->emitted_capacity, *row);
}

lr_status lr_emit_error(lr_call *call, lr_failed_row failed)
{
    if (call->machine->errors.count >= call->cx->limits.rows)
        return lr_reject_limit(call->cx, rows);
    return LR_PUSH(&call->cx->arena, call->machine->errors, failed);
}

lr_failed_rows lr_machine_take_errors(lr_machine *machine)
{
    const lr_failed_rows errors = machine->errors;
    machine->errors = (lr_failed_rows){ 0 };
    return errors;
}

lr_status lr_emit_copies(lr_call *call, const lr_row *model, uint32_t count,
                         lr_copy_changer *change, const void *items)
{
    lr_machine *machine = call->machine;
    if (count > call->cx->limits.rows)
        return lr_reject_limit(call->cx, rows);
    const row_copies copies = { (step_state *)call, *model, change, items };
    lr_row *rows = NULL;
    if (count > 1 && (uint64_t)count * lr_row_width(model) > MAX_CELLS_COPIED_AT_ONCE)
        machine->postponed = copies;
    else if (!(rows = lr_arena_alloc(&call->cx->arena, count * sizeof *rows)))
        return LR_NOMEM;
    for (uint32_t i = 0; rows && i < count; i++)
        LR_TRY(make_copy(&copies, i, &rows[i]));
    machine->emitted = (lr_rows){ rows, count };
    return LR_DROP;
}

lr_status lr_eval(lr_call *call, const lr_arg *expression, lr_row *row, lr_value *out)
{
    return lr_evaluate(call->machine->evaluator, expression->block, row, out);
}

lr_arena *lr_call_arena(lr_call *call)
{
    return &call->machine->arena;
}

void lr_count_unmatched(lr_call *call)
{
    ((step_state *)call)->statistics.unmatched++;
}

bool lr_is_first_row(const lr_call *call)
{
    return call->machine->is_first_row;
}

const struct lr_origin *lr_call_origin(const lr_call *call)
{
    return call->machine->origin;
}

lr_value *lr_variable_place(lr_machine *machine, lr_text name, lr_scope scope)
{
    return lr_variables_place(&machine->variables, name, scope);
}

const lr_header *lr_call_header(const lr_call *call)
{
    return lr_headers_of(call->machine->headers, ((const step_state *)call)->step);
}

lr_status lr_call_learn_header(lr_call *call, const lr_text *names, uint32_t count)
{
    return lr_headers_learn(call->machine->headers, ((step_state *)call)->step, names, count);
}
