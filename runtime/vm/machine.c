/* The machine interprets block 0 of a program, which holds one instruction for each step of the
 * recipe, or for each run of steps that only rename and remove columns. A record starts as one row.
 * Each instruction finishes all of the record's rows before the next begins, and a rejection of any
 * row rejects the record. Expressions are in the other blocks, which the evaluator runs. */
#include "runtime/vm/machine.h"
#include "runtime/base/clock.h"
#include "runtime/vm/eval.h"
#include "runtime/vm/layout.h"

#include <stdlib.h>

/* One step, with what one thread keeps about it. */
typedef struct step_state {
    lr_call call; /* first, so that a call leads back to its state */
    lr_status (*map)(lr_call *call, lr_value *cell);
    lr_status (*run)(lr_call *call, lr_row *row);
    lr_column *column;     /* argument 0, if it is one */
    uint64_t reshaped_for; /* the id of the last shape that the run starting here met */
    const lr_reshape *reshape;
    const lr_step *step;
    lr_step_statistics statistics;
    lr_arg args[LR_MAX_PARAMS];
} step_state;

struct lr_machine {
    lr_context *cx;
    const lr_program *program;
    step_state *step_states;
    lr_evaluator *evaluator;
    lr_rows emitted; /* by the step that is running */
    uint32_t emitted_capacity;
    bool is_first_row;
    bool is_traced;
    lr_bindings variables;
    const struct lr_origin *origin;
    lr_headers *headers;
    lr_headers *own_headers; /* used until the machine is told of a file */
    lr_tracing tracing;
    lr_arena arena;
};

/* ---- Building ---- */

static bool names_columns(const lr_arg *arg)
{
    return arg->kind == LR_ARG_COLUMN || arg->kind == LR_ARG_COLUMNS;
}

static bool set_up_step_state(lr_machine *machine, const lr_step *step, step_state *state)
{
    const lr_directive *directive = step->directive;
    state->step = step;
    state->map = directive->map;
    state->run = directive->run;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        lr_arg *arg = &state->args[i];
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
    state->column = names_columns(&state->args[0]) ? state->args[0].column : NULL;
    state->call = (lr_call){ .cx = machine->cx,
                             .args = state->args,
                             .prepared = step->prepared,
                             .local = lr_arena_array(&machine->arena, 1, directive->local_size),
                             .variant = directive->variant,
                             .machine = machine };
    return state->call.local != NULL;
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
    if (is_whole)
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

static bool is_expected_to_exist(const lr_param *param)
{
    return param->effects & (LR_READS | LR_REMOVES) && !(param->effects & LR_MAY_ADD);
}

static void merge_columns(const lr_machine *machine, const step_state *state, column_merge *merge)
{
    const uint32_t line = state->step->line;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_arg *arg = &state->args[i];
        if (arg->kind == LR_ARG_EXPRESSION)
            lr_evaluator_visit_columns(machine->evaluator, arg->block, line, merge_column, merge);
        if (names_columns(arg) && is_expected_to_exist(&state->step->directive->params[i]))
            for (uint32_t item = 0; item < arg->count; item++)
                merge_column(merge, line, &arg->column[item]);
    }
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
        total->steps[step].nanoseconds += state->statistics.nanoseconds;
        merge_columns(machine, state, &merge);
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

lr_status lr_eval(lr_call *call, const lr_arg *expression, lr_row *row, lr_value *out)
{
    return lr_evaluate(call->machine->evaluator, expression->block, row, out);
}

bool lr_is_first_row(const lr_call *call)
{
    return call->machine->is_first_row;
}

const struct lr_origin *lr_call_origin(const lr_call *call)
{
    return call->machine->origin;
}

const lr_value *lr_variable(const lr_machine *machine, lr_text name)
{
    return lr_bindings_get(&machine->variables, name);
}

lr_value *lr_variable_place(lr_machine *machine, lr_text name, lr_scope scope)
{
    lr_bindings *variables = &machine->variables;
    lr_value *known = lr_bindings_find(variables, name, scope);
    if (known ||
        LR_PUSH(&machine->cx->arena, *variables, (lr_binding){ name, scope, lr_null() }) != LR_OK)
        return known;
    return &variables->items[variables->count - 1].value;
}

const lr_header *lr_call_header(const lr_call *call)
{
    return lr_headers_of(call->machine->headers, ((const step_state *)call)->step);
}

lr_status lr_call_learn_header(lr_call *call, const lr_text *names, uint32_t count)
{
    return lr_headers_learn(call->machine->headers, ((step_state *)call)->step, names, count);
}

/* ---- Instructions ---- */

/* Most records are one row all the way, so each handler is compiled twice: `alone` is a constant,
 * true while there is exactly one row. A handler that fails leaves the culprit in `*at`. */
#define HANDLER(name)                                                                              \
    static LR_ALWAYS_INLINE lr_status op_##name(lr_machine *machine, step_state **at,              \
                                                uint32_t steps, lr_rows *rows, bool alone)

HANDLER(EMIT)
{
    (void)machine, (void)at, (void)steps, (void)rows, (void)alone;
    return LR_RETURN;
}

/* On failure, `*steps` says how many of them succeeded. */
static lr_status work_out_reshape(lr_context *cx, step_state *first, uint32_t *steps,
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

/* Without fusing, an earlier step would have run on the later rows first. If it fails on one of
 * them, that is the fault to report. */
static lr_status blame_earliest(lr_context *cx, step_state **at, uint32_t passed,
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

static lr_status find_reshape(lr_context *cx, step_state **at, uint32_t steps, const lr_rows *rows,
                              uint32_t index)
{
    step_state *state = *at;
    const lr_shape *shape = rows->rows[index].shape;
    const lr_reshape *reshape = lr_shapes_cached(&cx->shapes, shape->id, &state->reshape);
    if (!reshape) {
        const lr_status status = work_out_reshape(cx, state, &steps, shape, &reshape);
        if (status == LR_REJECT)
            return blame_earliest(cx, at, steps, rows->rows + index + 1, rows->count - index - 1);
        LR_TRY(status);
        lr_shapes_cache(&cx->shapes, shape->id, &state->reshape, (void *)reshape);
    }
    state->reshape = reshape;
    state->reshaped_for = shape->id;
    return LR_OK;
}

HANDLER(RESHAPE)
{
    const step_state *state = *at;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        if (state->reshaped_for != rows->rows[i].shape->id)
            LR_TRY(find_reshape(machine->cx, at, steps, rows, i));
        lr_reshape_apply(state->reshape, &rows->rows[i]);
    }
    return LR_OK;
}

HANDLER(MAP)
{
    (void)steps;
    step_state *state = *at;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        const lr_row *row = &rows->rows[i];
        const int32_t slot = lr_row_find(machine->cx, row, state->column);
        if (LR_LIKELY(slot != LR_MISSING)) {
            LR_TRY(lr_value_resolve(machine->cx, &row->cells[slot]));
            LR_TRY(state->map(&state->call, &row->cells[slot]));
        } else if (state->step->directive->params[0].effects & LR_REQUIRES) {
            return lr_reject_missing(&state->call, state->column);
        }
    }
    return LR_OK;
}

HANDLER(RUN)
{
    (void)steps;
    step_state *state = *at;
    machine->emitted.count = machine->emitted_capacity = 0;
    for (uint32_t i = 0; i < (alone ? 1 : rows->count); i++) {
        machine->is_first_row = i == 0;
        const lr_status status = state->run(&state->call, &rows->rows[i]);
        if (LR_LIKELY(status == LR_OK && alone && machine->emitted.count == 0))
            return LR_OK;
        if (status != LR_DROP)
            LR_TRY(status == LR_OK ? lr_emit(&state->call, &rows->rows[i]) : status);
    }
    *rows = machine->emitted;
    return rows->count > 0 ? LR_OK : LR_DROP;
}

static LR_ALWAYS_INLINE lr_status execute(lr_machine *machine, lr_instruction instruction,
                                          step_state **at, lr_rows *rows, bool alone)
{
#define AS_CASE(name, ...)                                                                         \
    case LR_OP_##name:                                                                             \
        return op_##name(machine, at, instruction.b, rows, alone);
    switch (instruction.op) {
        LR_RECORD_OPCODES(AS_CASE)
    default:
        __builtin_unreachable(); /* the verifier allows no other opcode in block 0 */
    }
}

static lr_status report_step(const lr_machine *machine, uint32_t steps_run, lr_status status,
                             lr_rows rows)
{
    if (!machine->tracing.on_step || (status != LR_OK && status != LR_DROP && status != LR_REJECT))
        return status;
    const lr_step *step = steps_run > 0 ? &machine->program->steps[steps_run - 1] : NULL;
    const lr_step_event event = { machine->cx, steps_run, status,
                                  status == LR_OK ? rows : (lr_rows){ 0 },
                                  lr_headers_of(machine->headers, step) };
    LR_TRY(machine->tracing.on_step(machine->tracing.user, &event));
    return status;
}

/* The slow path, for any number of rows and for tracing. */
static lr_status execute_generally(lr_machine *machine, lr_instruction instruction, step_state **at,
                                   lr_rows *rows)
{
    step_state *first = *at;
    const int64_t start = machine->tracing.is_profiled ? lr_monotonic_ns() : 0;
    const lr_status status = execute(machine, instruction, at, rows, false);
    if (machine->tracing.is_profiled && status != LR_RETURN)
        first->statistics.nanoseconds += (uint64_t)(lr_monotonic_ns() - start);
    const uint32_t step_count =
        status == LR_OK && instruction.op == LR_OP_RESHAPE ? instruction.b : 1;
    return report_step(machine, (uint32_t)(*at - machine->step_states) + step_count, status, *rows);
}

lr_status lr_machine_run(lr_machine *machine, lr_rows *rows)
{
    machine->variables.count = machine->variables.capacity = 0;
    if (LR_UNLIKELY(machine->is_traced))
        LR_TRY(report_step(machine, 0, LR_OK, *rows));
    step_state *const step_states = machine->step_states;
    /* There is always a row, so a traced machine never takes the fast path. */
    const uint32_t fast_count = machine->is_traced ? 0 : 1;
    step_state *at = NULL;
    lr_status status = LR_OK;
    for (const lr_instruction *next = machine->program->code.blocks[0].instructions;
         status == LR_OK; next++) {
        at = step_states + next->a;
        status = LR_LIKELY(rows->count == fast_count)
                     ? execute(machine, *next, &at, rows, true)
                     : execute_generally(machine, *next, &at, rows);
    }
    if (status == LR_DROP)
        at->statistics.filtered++;
    if (status == LR_REJECT && at->step->line > 0) {
        machine->cx->fault.line = at->step->line;
        machine->cx->fault.directive = at->step->directive->name;
    }
    return status == LR_RETURN ? LR_OK : status;
}
