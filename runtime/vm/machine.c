/* Building a machine, and what it offers to directives. */
#include "runtime/base/vector.h"
#include "runtime/vm/station.h"

#include <stdlib.h>

static bool names_columns(const lr_arg *arg)
{
    return arg->kind == LR_ARG_COLUMN || arg->kind == LR_ARG_COLUMNS;
}

static bool set_up_step_state(lr_machine *machine, const lr_step *step, lr_step_state *step_state)
{
    const lr_directive *directive = step->directive;
    step_state->step = step;
    step_state->map = directive->map;
    step_state->run = directive->run;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        lr_arg *arg = &step_state->args[i];
        *arg = step->args[i];
        if (!names_columns(arg))
            continue;
        /* Columns cache what they find, so each thread needs its own. */
        arg->column = LR_NEW_ARRAY(&machine->arena, lr_column, arg->count);
        if (!arg->column)
            return false;
        for (uint32_t item = 0; item < arg->count; item++)
            arg->column[item].text = step->args[i].column[item].text;
    }
    step_state->column = names_columns(&step_state->args[0]) ? step_state->args[0].column : NULL;
    step_state->call =
        (lr_call){ .cx = machine->cx,
                   .args = step_state->args,
                   .prepared = step->prepared,
                   .local = lr_arena_array(&machine->arena, 1, directive->local_size),
                   .variant = directive->variant,
                   .machine = machine };
    return step_state->call.local != NULL;
}

lr_machine *lr_machine_new(const lr_program *program, lr_context *cx)
{
    lr_machine *machine = calloc(1, sizeof *machine);
    if (!machine)
        return NULL;
    machine->cx = cx;
    machine->program = program;
    machine->headers = machine->own_headers = lr_headers_new(program);
    machine->evaluator = lr_evaluator_new(program, cx, machine);
    machine->step_states = LR_NEW_ARRAY(&machine->arena, lr_step_state, program->step_count);
    bool is_whole = machine->headers && machine->evaluator && machine->step_states;
    for (uint32_t step = 0; is_whole && step < program->step_count; step++)
        is_whole = set_up_step_state(machine, &program->steps[step], &machine->step_states[step]);
    if (is_whole)
        return machine;
    lr_machine_free(machine);
    return NULL;
}

void lr_machine_free(lr_machine *machine)
{
    if (!machine)
        return;
    /* Plans are filed under the stations' addresses, which a later machine may be given. */
    lr_shapes_expire(&machine->cx->shapes);
    lr_evaluator_free(machine->evaluator);
    lr_headers_free(machine->own_headers);
    lr_arena_release(&machine->arena);
    free(machine);
}

void lr_machine_use_headers(lr_machine *machine, lr_headers *headers)
{
    machine->headers = headers ? headers : machine->own_headers;
}

void lr_machine_profile(lr_machine *machine)
{
    machine->is_profiling = true;
}

const lr_step_tally *lr_machine_tally(const lr_machine *machine, uint32_t step)
{
    return &machine->step_states[step].tally;
}

static bool is_expected_to_exist(const lr_param *param)
{
    return param->effects & (LR_READS | LR_REMOVES) && !(param->effects & LR_MAY_ADD);
}

void lr_machine_visit_columns(const lr_machine *machine, lr_column_visitor *visit, void *user)
{
    for (uint32_t step = 0; step < machine->program->step_count; step++) {
        const lr_step_state *step_state = &machine->step_states[step];
        const uint32_t line = step_state->step->line;
        for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
            const lr_arg *arg = &step_state->args[i];
            if (arg->kind == LR_ARG_EXPRESSION)
                lr_evaluator_visit_columns(machine->evaluator, arg->block, line, visit, user);
            if (names_columns(arg) && is_expected_to_exist(&step_state->step->directive->params[i]))
                for (uint32_t item = 0; item < arg->count; item++)
                    visit(user, line, &arg->column[item]);
        }
    }
}

lr_status lr_emit(lr_call *call, const lr_row *row)
{
    lr_rows *emitted = &call->machine->emitted;
    if (emitted->count >= call->cx->limits.rows || emitted->count == UINT32_MAX)
        return lr_reject_limit(call->cx, rows);
    return LR_APPEND(&call->cx->arena, emitted->rows, emitted->count,
                     call->machine->emitted_capacity, *row);
}

lr_status lr_eval(lr_call *call, const lr_arg *expression, lr_row *row, lr_value *out)
{
    return lr_evaluate(call->machine->evaluator, expression->block, row, out);
}

bool lr_is_first_row(const lr_call *call)
{
    return call->machine->is_first_row;
}

static lr_value *find_variable(const lr_machine *machine, lr_text name, lr_scope scope)
{
    for (uint32_t i = 0; i < machine->variable_count; i++)
        if (machine->variables[i].scope == scope && lr_text_equal(machine->variables[i].name, name))
            return &machine->variables[i].value;
    return NULL;
}

const lr_value *lr_variable(const lr_machine *machine, lr_text name)
{
    const lr_value *own = find_variable(machine, name, LR_SCOPE_RECIPE);
    return own ? own : find_variable(machine, name, LR_SCOPE_COUNTER);
}

lr_value *lr_variable_place(lr_machine *machine, lr_text name, lr_scope scope)
{
    lr_value *known = find_variable(machine, name, scope);
    if (known)
        return known;
    if (LR_APPEND(&machine->cx->arena, machine->variables, machine->variable_count,
                  machine->variable_capacity, (lr_binding){ name, scope, lr_null() }) != LR_OK)
        return NULL;
    return &machine->variables[machine->variable_count - 1].value;
}

static uint32_t step_of(const lr_call *call)
{
    return (uint32_t)((const lr_step_state *)call - call->machine->step_states);
}

const lr_header *lr_call_header(const lr_call *call)
{
    return lr_headers_at(call->machine->headers, step_of(call));
}

lr_status lr_call_learn_header(lr_call *call, const lr_text *names, uint32_t count)
{
    return lr_headers_learn(call->machine->headers, step_of(call), names, count);
}
