/* Takes a record's rows into a node when one row does not simply go straight on: where there are
 * several rows or inputs, an error port or an operator, and where a row fails. */
#include "runtime/data/fan_out.h"
#include "runtime/engine/executor_parts.h"

/* For what must outlast the row that is running, even while a fan-out is open. */
static lr_arena *record_arena(lr_context *cx)
{
    return cx->fan_out ? &cx->fan_out->lasting : &cx->arena;
}

static lr_status add_rows(lr_context *cx, node_state *state, lr_rows rows)
{
    if (state->rows.count == 0 && !cx->fan_out) {
        state->rows = rows;
        state->row_capacity = 0;
        return LR_OK;
    }
    if (state->rows.count + (uint64_t)rows.count > cx->limits.rows)
        return lr_reject_limit(cx, rows);
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(LR_APPEND(record_arena(cx), state->rows.rows, state->rows.count, state->row_capacity,
                         rows.rows[i]));
    return LR_OK;
}

lr_status lr_note_rejection(lr_executor *self, const lr_node *culprit, severity level)
{
    if (self->severity == NOT_REJECTED)
        self->first_rejection = self->outcome->rejections.count;
    if (level > self->severity)
        self->severity = level;
    if (culprit)
        self->nodes[lr_node_number(self->plan, culprit)].rejection_total++;
    const char *stage = culprit && self->plan->has_stages ? culprit->name : NULL;
    return lr_outcome_reject(self->outcome, self->record, &self->cx->fault, stage);
}

/* Gives 0 unless the row goes to the error port whatever the node's policy is. */
static int32_t port_code_of(const lr_node *node, const lr_fault *fault)
{
    if (fault->code == LR_FAULT_SENT_TO_ERROR)
        return LR_FAULT_SENT_TO_ERROR;
    const bool blames_directive = fault->code == LR_FAULT_FAILED && fault->directive;
    return blames_directive && node->port_code_of ? node->port_code_of(fault->directive) : 0;
}

lr_status lr_fail_row(lr_executor *self, node_state *state, const lr_row *input)
{
    lr_context *cx = self->cx;
    const lr_node *node = state->node;
    if (node->on_error == LR_ON_ERROR_REJECT_ALL)
        return LR_REJECT;
    const int32_t port_code = port_code_of(node, &cx->fault);
    const lr_error_policy policy = port_code != 0 ? LR_ON_ERROR_USE_PORT : node->on_error;
    const bool is_collected = policy == LR_ON_ERROR_USE_PORT && node->has_error_edge;
    if (policy == LR_ON_ERROR_STOP) {
        forget_rejections(self);
        LR_TRY(lr_note_rejection(self, node, FATAL));
        return LR_REJECT;
    }
    LR_TRY(lr_note_rejection(self, node, is_collected ? COLLECTED : REJECTED));
    if (!is_collected)
        return LR_OK;
    const char *message = lr_arena_copy(record_arena(cx), lr_text_of(cx->fault.message));
    if (!message)
        return LR_NOMEM;
    return LR_PUSH(record_arena(cx), state->failed,
                   (lr_failed_row){ *input, lr_text_of(message),
                                    port_code != 0 ? port_code : (int32_t)cx->fault.code });
}

/* Gives the record a rejection for each row that the node's step passed to lr_emit_error. */
static lr_status note_emitted_errors(lr_executor *self, node_state *state, lr_failed_rows errors)
{
    const bool is_collected = state->node->has_error_edge;
    for (uint32_t i = 0; i < errors.count; i++) {
        const lr_failed_row *error = &errors.items[i];
        lr_fault_set(&self->cx->fault, (lr_fault_code)error->code, "%.*s",
                     (int)error->message.length, error->message.data);
        LR_TRY(lr_note_rejection(self, state->node, is_collected ? COLLECTED : REJECTED));
        if (is_collected)
            LR_TRY(LR_PUSH(&self->cx->arena, state->failed, *error));
    }
    return LR_OK;
}

static lr_status copy_row(lr_context *cx, const lr_row *row, lr_row **out)
{
    *out = LR_NEW(&cx->arena, lr_row);
    return *out ? lr_row_copy(cx, row, *out) : LR_NOMEM;
}

/* Steps change a row in place, so a row that something else still needs is copied first. */
static lr_status take_row(lr_executor *self, node_state *state, lr_row *input, bool is_shared)
{
    lr_rows rows = { input, 1 };
    if (is_shared || state->node->has_error_edge)
        LR_TRY(copy_row(self->cx, input, &rows.rows));
    lr_status status = run_parts(self, state, input, &rows);
    if (LR_UNLIKELY(state->node->emits_errors)) {
        const lr_failed_rows errors = lr_machine_take_errors(state->machines[0]);
        if (status == LR_OK)
            status = note_emitted_errors(self, state, errors);
    }
    LR_TRY(status);
    return add_rows(self->cx, state, rows);
}

static lr_status take_failed_row(lr_executor *self, node_state *state, const lr_node *producer,
                                 const lr_failed_row *failed)
{
    const lr_error_columns *names = &state->node->error_columns;
    const struct {
        lr_text name;
        lr_value value;
    } columns[] = {
        { names->message, lr_string(failed->message) },
        { names->code, lr_int(failed->code) },
        { names->node, lr_string(lr_text_of(producer->name)) },
    };
    lr_row *row = NULL;
    LR_TRY(copy_row(self->cx, &failed->row, &row));
    for (size_t i = 0; i < LR_COUNT(columns); i++)
        if (columns[i].name.length > 0)
            LR_TRY(lr_row_add_named(self->cx, row, columns[i].name, columns[i].value));
    return take_row(self, state, row, false);
}

static lr_rows rows_since(const node_state *state, uint32_t count)
{
    return count < state->rows.count
               ? (lr_rows){ state->rows.rows + count, state->rows.count - count }
               : (lr_rows){ 0 };
}

/* Many rows are run in a fan-out, as they are within one program, so that work on a value that they
 * share is done once and what they use in passing does not pile up. It would not keep the rows of
 * emitted errors, so a node that has those goes without. */
static lr_status take_rows(lr_executor *self, node_state *state, const node_state *producer)
{
    lr_context *cx = self->cx;
    const size_t used_before = lr_arena_used(&cx->arena);
    lr_fan_out fan_out;
    uint32_t reclaimed = 0; /* how many of the node's rows hold nothing of the fan-out's memory */
    lr_status status = LR_OK;
    for (uint32_t i = 0; status == LR_OK && i < producer->rows.count; i++) {
        if (cx->fan_out && lr_arena_used(&cx->arena) > LR_FAN_OUT_BYTES) {
            lr_fan_out_reclaim(cx, rows_since(state, reclaimed), NULL);
            reclaimed = state->rows.count;
        } else if (!cx->fan_out && !state->node->emits_errors &&
                   lr_arena_used(&cx->arena) > used_before + LR_FAN_OUT_BYTES) {
            lr_fan_out_open(cx, &fan_out);
            reclaimed = state->rows.count;
        }
        fan_out.row = i;
        cx->clock.rows++;
        status =
            i > 0 && is_cancelled(&self->task->bounds)
                ? LR_CANCELLED
                : take_row(self, state, &producer->rows.rows[i], producer->node->row_edges > 1);
    }
    if (cx->fan_out)
        lr_fan_out_close(cx, rows_since(state, reclaimed), NULL);
    return status;
}

/* Notes which of the step's columns the row has, for the summary. */
static lr_status look_for_columns(lr_context *cx, node_state *state, const lr_row *row)
{
    const uint32_t count = read_count(state->node);
    state->has_found_columns = state->node->window.length_ms == 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!state->reads[i].was_found)
            (void)lr_row_find(cx, row, &state->reads[i]);
        state->has_found_columns &= state->reads[i].was_found;
    }
    if (state->node->step && state->node->window.length_ms > 0 &&
        lr_row_find(cx, row, &state->reads[count]) == LR_MISSING)
        return lr_reject(cx, "the column `window_start`, which `window` added, is gone");
    return LR_OK;
}

static LR_ALWAYS_INLINE lr_status pass_row(lr_executor *self, node_state *state, uint32_t input,
                                           lr_row *row, bool is_shared)
{
    lr_context *cx = self->cx;
    const lr_operator taker = operator_of(self, state);
    lr_rows rows = { row, 1 };
    if (taker.ops->pass && (is_shared || state->node->has_error_edge))
        LR_TRY(copy_row(cx, row, &rows.rows));
    lr_status status = state->has_found_columns ? LR_OK : look_for_columns(cx, state, row);
    if (status == LR_OK)
        status = taker.ops->pass ? taker.ops->pass(taker.state, cx, input, &rows) : LR_HOLD;
    held_rows *held = &state->held[input];
    switch (status) {
    case LR_OK:
        return add_rows(cx, state, rows);
    case LR_HOLD:
        if (held->count > 0)
            return LR_PUSH(&cx->arena, *held, rows.rows[0]);
        *held = (held_rows){ rows.rows, 1 };
        self->holding_count++;
        self->holder = state;
        self->holding_input = input;
        return LR_OK;
    case LR_REJECT:
        blame_step(cx, state->node->step);
        return lr_fail_row(self, state, row);
    default:
        state->dropped_rows += status == LR_DROP;
        return status == LR_DROP ? LR_OK : status;
    }
}

static lr_status take_input(lr_executor *self, node_state *state, uint32_t input)
{
    const lr_edge edge = state->node->inputs.items[input];
    const node_state *producer = &self->nodes[edge.from];
    if (edge.port == LR_PORT_ERRORS) {
        for (uint32_t i = 0; i < producer->failed.count; i++)
            LR_TRY(take_failed_row(self, state, producer->node, &producer->failed.items[i]));
        return LR_OK;
    }
    if (state->node->kind == LR_NODE_SINK)
        return add_rows(self->cx, state, producer->rows);
    return take_rows(self, state, producer);
}

lr_status lr_take_inputs(lr_executor *self, node_state *state)
{
    clear_node(state);
    for (uint32_t i = 0; i < state->node->inputs.count; i++)
        LR_TRY(take_input(self, state, i));
    return LR_OK;
}

lr_status lr_pass_inputs(lr_executor *self, node_state *state)
{
    const lr_edge *edges = state->node->inputs.items;
    clear_node(state);
    for (uint32_t input = 0, count = state->node->inputs.count; input < count; input++) {
        const node_state *producer = &self->nodes[edges[input].from];
        state->held[input].count = 0;
        for (uint32_t i = 0; i < producer->rows.count; i++)
            LR_TRY(pass_row(self, state, input, &producer->rows.rows[i],
                            producer->node->row_edges > 1));
    }
    return LR_OK;
}
