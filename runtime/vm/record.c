/* Interprets block 0: takes one record through the recipe's steps. */
#include "runtime/vm/station.h"

#include "runtime/base/clock.h"

/* Most records are one row all the way, so each handler is compiled twice: `alone` is a constant,
 * true while there is exactly one row. A handler that fails leaves the culprit in `*at`. */
#define HANDLER(name)                                                                              \
    static LR_ALWAYS_INLINE lr_status op_##name(lr_machine *machine, lr_step_state **at,           \
                                                uint32_t steps, lr_rows *rows, bool alone)

HANDLER(EMIT)
{
    (void)machine, (void)at, (void)steps, (void)rows, (void)alone;
    return LR_RETURN;
}

/* On failure, `*steps` says how many of them succeeded. */
static lr_status work_out_reshape(lr_context *cx, lr_step_state *first, uint32_t *steps,
                                  const lr_shape *shape, const lr_reshape **out)
{
    lr_layout layout;
    LR_TRY(lr_layout_of(cx, shape, &layout));
    for (uint32_t i = 0; i < *steps; i++) {
        const lr_status status = first[i].step->directive->reshape(&first[i].call, &layout);
        if (status != LR_OK) {
            *steps = i;
            return status;
        }
    }
    *out = lr_reshape_of(cx, &layout);
    return *out ? LR_OK : LR_NOMEM;
}

/* Unfused, an earlier step would have met the later rows first, and its fault would be the one. */
static lr_status blame_earliest(lr_context *cx, lr_step_state **at, uint32_t passed,
                                const lr_row *later, uint32_t count)
{
    const lr_reshape *unused = NULL;
    for (uint32_t i = 0; i < count && passed > 0; i++)
        if ((i == 0 || later[i].shape != later[i - 1].shape) &&
            work_out_reshape(cx, *at, &passed, later[i].shape, &unused) == LR_NOMEM)
            return LR_NOMEM;
    *at += passed;
    return LR_REJECT;
}

static lr_status find_reshape(lr_context *cx, lr_step_state **at, uint32_t steps,
                              const lr_rows *rows, uint32_t index)
{
    lr_step_state *step_state = *at;
    const lr_shape *shape = rows->rows[index].shape;
    const lr_reshape *reshape = lr_shapes_cached(&cx->shapes, shape->id, &step_state->reshape);
    if (!reshape) {
        const lr_status status = work_out_reshape(cx, step_state, &steps, shape, &reshape);
        if (status == LR_REJECT)
            return blame_earliest(cx, at, steps, rows->rows + index + 1, rows->count - index - 1);
        LR_TRY(status);
        lr_shapes_cache(&cx->shapes, shape->id, &step_state->reshape, (void *)reshape);
    }
    step_state->reshape = reshape;
    step_state->reshaped_for = shape->id;
    return LR_OK;
}

HANDLER(RESHAPE)
{
    const lr_step_state *step_state = *at;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        if (step_state->reshaped_for != rows->rows[i].shape->id)
            LR_TRY(find_reshape(machine->cx, at, steps, rows, i));
        lr_reshape_apply(step_state->reshape, &rows->rows[i]);
    }
    return LR_OK;
}

HANDLER(MAP)
{
    (void)steps;
    lr_step_state *step_state = *at;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        const lr_row *row = &rows->rows[i];
        const int32_t slot = lr_row_find(machine->cx, row, step_state->column);
        if (LR_LIKELY(slot != LR_MISSING)) {
            LR_TRY(lr_value_resolve(machine->cx, &row->cells[slot]));
            LR_TRY(step_state->map(&step_state->call, &row->cells[slot]));
        } else if (step_state->step->directive->params[0].effects & LR_REQUIRES) {
            return lr_reject_missing(&step_state->call, step_state->column);
        }
    }
    return LR_OK;
}

HANDLER(RUN)
{
    (void)steps;
    lr_step_state *step_state = *at;
    machine->emitted.count = machine->emitted_capacity = 0;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        machine->is_first_row = i == 0;
        const lr_status status = step_state->run(&step_state->call, &rows->rows[i]);
        if (LR_LIKELY(status == LR_OK && alone && machine->emitted.count == 0))
            return LR_OK;
        if (status != LR_DROP)
            LR_TRY(status == LR_OK ? lr_emit(&step_state->call, &rows->rows[i]) : status);
    }
    *rows = machine->emitted;
    return rows->count > 0 ? LR_OK : LR_DROP;
}

static LR_ALWAYS_INLINE lr_status execute(lr_machine *machine, lr_instruction instruction,
                                          lr_step_state **at, lr_rows *rows, bool alone)
{
#define AS_CASE(name, ...)                                                                         \
    case LR_OP_##name:                                                                             \
        return op_##name(machine, at, instruction.b, rows, alone);
    switch (instruction.op) {
        LR_RECORD_OPCODES(AS_CASE)
    default:
        __builtin_unreachable(); /* the verifier has seen the block */
    }
}

static lr_status execute_generally(lr_machine *machine, lr_instruction instruction,
                                   lr_step_state **at, lr_rows *rows)
{
    lr_step_state *first = *at;
    const uint64_t start = machine->is_profiling ? lr_monotonic_ns() : 0;
    const lr_status status = execute(machine, instruction, at, rows, false);
    if (machine->is_profiling && status != LR_RETURN)
        first->tally.nanoseconds += lr_monotonic_ns() - start;
    return status;
}

lr_status lr_machine_run(lr_machine *machine, lr_row *record, lr_rows *out)
{
    machine->variable_count = machine->variable_capacity = 0;
    *out = (lr_rows){ record, 1 };
    lr_step_state *const step_states = machine->step_states;
    const uint32_t quick_count = machine->is_profiling ? 0 : 1;
    lr_step_state *at = NULL;
    lr_status status = LR_OK;
    for (const lr_instruction *next = machine->program->code.blocks[0].instructions;
         status == LR_OK; next++) {
        at = step_states + next->a;
        status = LR_LIKELY(out->count == quick_count) ? execute(machine, *next, &at, out, true)
                                                      : execute_generally(machine, *next, &at, out);
    }
    if (status == LR_DROP)
        at->tally.filtered++;
    if (status == LR_REJECT) {
        machine->cx->fault.line = at->step->line;
        machine->cx->fault.directive = at->step->directive->name;
    }
    return status == LR_RETURN ? LR_OK : status;
}
