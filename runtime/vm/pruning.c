/* Gives a machine's input and its parsers their pruners, and follows names for them. */
#include "runtime/vm/machine_parts.h"

typedef struct step_pruner {
    lr_pruner pruner; /* first, so that a pruner leads back here */
    lr_machine *machine;
    uint32_t next_step;
} step_pruner;

/* Gives NULL if the step rejects the name. */
static lr_status rename_alone(step_state *state, const lr_name **name)
{
    lr_context *cx = state->call.cx;
    const lr_shape *alone = lr_shape_with(&cx->shapes, &cx->shapes.empty, *name);
    lr_layout layout;
    LR_TRY(alone ? lr_layout_of(cx, alone, &layout) : LR_NOMEM);
    const uint64_t steps_left = cx->steps_left;
    const lr_status status = state->step->directive->reshape(&state->call, &layout);
    cx->steps_left = steps_left;
    *name = status == LR_OK ? layout.list->names[0] : NULL;
    return status == LR_NOMEM ? status : LR_OK;
}

static lr_status trace(lr_pruner *pruner, const lr_name *name, lr_fate *out)
{
    const step_pruner *self = (const step_pruner *)pruner;
    const lr_program *program = self->machine->program;
    lr_lookahead lookahead = lr_program_lookahead(program, self->next_step);
    lr_accessed_name current = lr_accessed_name_of(name->text);
    *out = (lr_fate){ 0 };
    for (const lr_column_access *access = NULL; (access = lr_lookahead_next(&lookahead));) {
        step_state *state = &self->machine->step_states[access - program->accesses];
        if (access->kind == LR_ACCESS_RENAMES) {
            LR_TRY(rename_alone(state, &name));
            if (!name)
                break;
            current = lr_accessed_name_of(name->text);
        } else if (!lr_column_access_touches(access, current)) {
            out->is_dead = access->kind == LR_ACCESS_KEEPS;
        } else {
            /* A run's summary names the columns that no row had, so `drop` must have found one. */
            const lr_column *mention =
                access->kind == LR_ACCESS_DROPS && !lookahead.has_unknown_names
                    ? &state->column[lr_column_access_find(access, current)]
                    : NULL;
            *out = (lr_fate){ mention && mention->was_found, mention };
            break;
        }
    }
    return LR_OK;
}

/* Leaves `*out` as NULL if no column can be dead before that step. */
static bool make_pruner(lr_machine *machine, uint32_t next_step, lr_pruner **out)
{
    lr_lookahead lookahead = lr_program_lookahead(machine->program, next_step);
    if (!lr_lookahead_next_remover(&lookahead))
        return true;
    step_pruner *made = LR_NEW(&machine->arena, step_pruner);
    if (made) {
        *made = (step_pruner){ { trace }, machine, next_step };
        *out = &made->pruner;
    }
    return made != NULL;
}

bool lr_machine_make_pruners(lr_machine *machine)
{
    const lr_program *program = machine->program;
    /* A limit that was lowered is meant to be reached, and dead columns count towards it. */
    if (machine->is_traced || machine->cx->limits.columns < lr_default_limits.columns)
        return true;
    bool is_whole = make_pruner(machine, program->steps_before, &machine->input_pruner);
    for (uint32_t step = program->steps_before; is_whole && step < lr_program_end(program); step++)
        if (program->steps[step].directive->traits & LR_PRUNES)
            is_whole = make_pruner(machine, step + 1, &machine->step_states[step].call.pruner);
    return is_whole;
}

void lr_machine_review_pruners(lr_machine *machine)
{
    const lr_program *program = machine->program;
    uint32_t found_count = 0;
    for (uint32_t step = 0; program->accesses && step < program->step_count; step++)
        for (uint32_t i = 0; program->accesses[step].kind == LR_ACCESS_DROPS &&
                             i < program->accesses[step].name_count;
             i++)
            found_count += machine->step_states[step].column[i].was_found;
    if (found_count == machine->found_drop_count)
        return;
    machine->found_drop_count = found_count;
    if (machine->input_pruner)
        lr_pruner_forget(machine->input_pruner);
    for (uint32_t step = 0; step < program->step_count; step++)
        if (machine->step_states[step].call.pruner)
            lr_pruner_forget(machine->step_states[step].call.pruner);
}

lr_pruner *lr_machine_input_pruner(const lr_machine *machine)
{
    return machine->input_pruner;
}
