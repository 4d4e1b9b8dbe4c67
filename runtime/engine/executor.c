/* A record goes through three phases, all in one arena that is emptied before the next record.
 *
 * 1. Decode. The record's bytes, or its typed values, become one row.
 * 2. Route. The nodes that the record can reach run in the plan's order. Each takes the rows of its
 *    inputs one at a time, so one row may fail while the others go on. The record then counts as
 *    rejected, and has a rejection for each row that failed. An operator says here whether it sends
 *    a row on, or holds it.
 * 3. Write. The rows that reached sinks are encoded, and then operators are given theirs. Encoding
 *    can be undone and giving cannot, so in this order a record is written whole or not at all.
 *
 * Output is passed on between records once a chunk is large. If a single record is larger than
 * that, all its rows are first encoded and thrown away, to learn that none will fail. They are then
 * encoded again, and passed on a piece at a time. */
#include "runtime/engine/executor.h"

#include <assert.h>
#include <inttypes.h>

#include "runtime/base/clock.h"
#include "runtime/data/fan_out.h"
#include "runtime/data/schema/fit.h"
#include "runtime/formats/decode.h"

/* A record that has taken this much is to blame if its output then finds no memory. */
enum { HUGE_RECORD_BYTES = 2 * LR_PIECE_BYTES };

typedef LR_VECTOR(lr_row) held_rows;

/* A node in one thread, with what it has made of the current record. */
typedef struct node_state {
    const lr_node *node;
    lr_machine *machines[LR_PART_COUNT]; /* for the parts that the node has, without gaps */
    uint32_t machine_count;
    const lr_machine *precondition;

    /* The node's one input, if nothing else needs the rows that come from there; or else NULL. */
    const struct node_state *sole_input;
    lr_rows rows;
    uint32_t row_capacity; /* 0 while `rows` is borrowed */
    lr_failed_rows failed; /* the rows on its error port */
    lr_column *reads; /* of an operator's step: the node's `reads`, and then its window's start */
    uint64_t dropped_rows; /* by an operator, in all records */
    held_rows *held;       /* of an operator, for each input: the rows that are yet to be pushed */
    bool is_encoded;       /* of a sink: its rows go to the encoder, not to the output's operator */
    uint64_t row_total;    /* these two are of all records, for the statistics */
    uint64_t rejection_total;
    bool has_found_columns; /* of an operator: look_for_columns has nothing left to do */
} node_state;

/* What a rejection means to the run, from the mildest to the most severe. */
typedef enum severity { NOT_REJECTED, COLLECTED, REJECTED, FATAL } severity;

struct lr_executor {
    const lr_plan *plan;
    lr_context *cx;
    node_state *nodes;
    node_state **sinks;

    /* The current batch. */
    const lr_task *task;
    lr_outcome *outcome;
    node_state *start;      /* the node that it comes from */
    node_state **route;     /* the later nodes that it reaches, in order and ending with NULL */
    node_state **operators; /* those of them that are operators, likewise */
    bool has_operators;     /* on the route, or active in front of the outputs */

    bool reaches_sink;

    /* The current record. */
    uint32_t holding_count; /* of operators' inputs that hold some of its rows */
    node_state *holder;     /* the operator of the last of those, and its number there */
    uint32_t holding_input;
    uint32_t record;
    severity severity;        /* of its worst failure */
    uint32_t first_rejection; /* in the outcome, if it has any */
};

/* ---- Building ---- */

static uint32_t read_count(const lr_node *node)
{
    return node->step && node->reads ? node->reads->count : 0;
}

static bool set_up_node(lr_context *cx, node_state *state, const lr_node *node, lr_tracing tracing)
{
    state->node = node;
    if (node->kind == LR_NODE_OPERATOR) {
        state->held = LR_NEW_ARRAY(&cx->lasting, held_rows, node->inputs.count);
        state->reads = LR_NEW_ARRAY(&cx->lasting, lr_column, read_count(node) + 1);
        if (!state->held || !state->reads)
            return false;
        for (uint32_t i = 0; i < read_count(node); i++)
            state->reads[i].text = node->reads->items[i];
        state->reads[read_count(node)].text = LR_WINDOW_START;
        return true;
    }
    for (lr_part part = 0; node->is_live && part < LR_PART_COUNT; part++) {
        if (!node->parts[part])
            continue;
        lr_machine *machine = lr_machine_new(node->parts[part], cx,
                                             part == LR_PART_RECIPE ? tracing : (lr_tracing){ 0 });
        if (!machine)
            return false;
        state->machines[state->machine_count++] = machine;
        if (part == LR_PART_PRECONDITION)
            state->precondition = machine;
    }
    return true;
}

lr_executor *lr_executor_new(const lr_plan *plan, const lr_limits *limits, lr_tracing tracing)
{
    lr_context *cx = lr_context_new(limits);
    lr_executor *self = cx ? LR_NEW(&cx->lasting, lr_executor) : NULL;
    if (!self) {
        lr_context_free(cx);
        return NULL;
    }
    self->plan = plan;
    self->cx = cx;
    self->nodes = LR_NEW_ARRAY(&cx->lasting, node_state, plan->nodes.count);
    self->sinks = LR_NEW_ARRAY(&cx->lasting, node_state *, plan->sinks.count);
    self->route = LR_NEW_ARRAY(&cx->lasting, node_state *, plan->nodes.count);
    self->operators = LR_NEW_ARRAY(&cx->lasting, node_state *, plan->operators.count + 1);
    bool is_whole = self->nodes && self->sinks && self->route && self->operators;
    for (uint32_t i = 0; is_whole && i < plan->nodes.count; i++)
        is_whole = set_up_node(cx, &self->nodes[i], &plan->nodes.items[i], tracing);
    for (uint32_t i = 0; is_whole && i < plan->nodes.count; i++) {
        const lr_node *node = &plan->nodes.items[i];
        const bool keeps_errors = node->has_error_edge || node->emits_errors;
        const bool is_simple =
            node->inputs.count == 1 && !keeps_errors && node->kind != LR_NODE_OPERATOR;
        const lr_edge *edge = is_simple ? node->inputs.items : NULL;
        if (edge && edge->port == LR_PORT_ROWS && plan->nodes.items[edge->from].row_edges == 1)
            self->nodes[i].sole_input = &self->nodes[edge->from];
    }
    for (uint32_t i = 0; is_whole && i < plan->sinks.count; i++)
        self->sinks[i] = &self->nodes[lr_node_number(plan, plan->sinks.items[i])];
    if (is_whole)
        return self;
    lr_executor_free(self);
    return NULL;
}

void lr_executor_free(lr_executor *executor)
{
    if (!executor)
        return;
    for (uint32_t i = 0; executor->nodes && i < executor->plan->nodes.count; i++)
        for (uint32_t machine = 0; machine < executor->nodes[i].machine_count; machine++)
            lr_machine_free(executor->nodes[i].machines[machine]);
    lr_context_free(executor->cx);
}

void lr_executor_forget_outputs(lr_executor *executor)
{
    lr_shapes_expire(&executor->cx->shapes);
}

static lr_status add_operator_statistics(const node_state *state, lr_arena *arena,
                                         lr_node_statistics *total)
{
    lr_program_statistics *recipe = &total->parts[LR_PART_RECIPE];
    total->dropped_rows += state->dropped_rows;
    for (uint32_t i = 0; i < read_count(state->node); i++) {
        const lr_column *column = &state->reads[i];
        if (i == recipe->columns.count)
            LR_TRY(LR_PUSH(arena, recipe->columns,
                           (lr_column_statistics){ state->node->step->line, column->text }));
        recipe->columns.items[i].was_sought |= column->was_sought;
        recipe->columns.items[i].was_found |= column->was_found;
    }
    return LR_OK;
}

lr_status lr_executor_add_statistics(const lr_executor *executor, lr_arena *arena,
                                     lr_node_statistics *totals)
{
    for (uint32_t i = 0; i < executor->plan->nodes.count; i++) {
        const node_state *state = &executor->nodes[i];
        lr_machine *const *machine = state->machines;
        totals[i].rows += state->row_total;
        totals[i].rejections += state->rejection_total;
        LR_TRY(add_operator_statistics(state, arena, &totals[i]));
        for (lr_part part = 0; state->node->is_live && part < LR_PART_COUNT; part++)
            if (state->node->parts[part])
                LR_TRY(lr_machine_add_statistics(*machine++, arena, &totals[i].parts[part]));
    }
    return LR_OK;
}

/* ---- Routing a record ---- */

static LR_ALWAYS_INLINE bool is_cancelled(const lr_bounds *bounds)
{
    return (bounds->is_cancelled &&
            atomic_load_explicit(bounds->is_cancelled, memory_order_relaxed)) ||
           (bounds->deadline_ms > 0 && lr_monotonic_ms() > bounds->deadline_ms);
}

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

/* Gives the record a rejection for the fault in the context. `culprit` may be NULL. */
static lr_status note_rejection(lr_executor *self, const lr_node *culprit, severity level)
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

/* For a record that goes no further: then it no longer matters which of its rows had failed. */
static void forget_rejections(lr_executor *self)
{
    if (self->severity != NOT_REJECTED)
        self->outcome->rejections.count = self->first_rejection;
    self->severity = NOT_REJECTED;
}

/* Gives 0 unless the row goes to the error port whatever the node's policy is. */
static int32_t port_code_of(const lr_node *node, const lr_fault *fault)
{
    if (fault->code == LR_FAULT_SENT_TO_ERROR)
        return LR_FAULT_SENT_TO_ERROR;
    const bool blames_directive = fault->code == LR_FAULT_FAILED && fault->directive;
    return blames_directive && node->port_code_of ? node->port_code_of(fault->directive) : 0;
}

/* Gives LR_OK if the record's other rows may go on. */
static lr_status fail_row(lr_executor *self, node_state *state, const lr_row *input)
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
        LR_TRY(note_rejection(self, node, FATAL));
        return LR_REJECT;
    }
    LR_TRY(note_rejection(self, node, is_collected ? COLLECTED : REJECTED));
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
        LR_TRY(note_rejection(self, state->node, is_collected ? COLLECTED : REJECTED));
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

/* Replaces one row with what the node makes of it, which is no rows if it is filtered or fails. */
static LR_ALWAYS_INLINE lr_status run_parts(lr_executor *self, node_state *state,
                                            const lr_row *input, lr_rows *rows)
{
    for (uint32_t i = 0; i < state->machine_count; i++) {
        lr_status status = lr_machine_run(state->machines[i], rows);
        if (LR_LIKELY(status == LR_OK))
            continue;
        rows->count = 0;
        if (status == LR_REJECT && state->machines[i] == state->precondition)
            status = lr_reject_as(self->cx, self->cx->fault.code, "in the precondition, %s",
                                  self->cx->fault.message);
        return status == LR_REJECT ? fail_row(self, state, input)
               : status == LR_DROP ? LR_OK
                                   : status;
    }
    return LR_OK;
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

static lr_operator operator_of(const lr_executor *self, const node_state *state)
{
    return self->task->operators->by_node[state - self->nodes];
}

static void blame_step(lr_context *cx, const lr_step *step)
{
    if (step) {
        cx->fault.line = step->line;
        cx->fault.directive = step->directive->name;
    }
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
        return fail_row(self, state, row);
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

static void clear_node(node_state *state)
{
    state->rows.count = state->row_capacity = 0;
    state->failed.count = state->failed.capacity = 0;
}

static lr_status take_inputs(lr_executor *self, node_state *state)
{
    clear_node(state);
    for (uint32_t i = 0; i < state->node->inputs.count; i++)
        LR_TRY(take_input(self, state, i));
    return LR_OK;
}

static void count_rows(const lr_executor *self)
{
    self->start->row_total += self->start->rows.count;
    for (node_state **next = self->route; *next; next++)
        (*next)->row_total += (*next)->rows.count;
}

static lr_status pass_inputs(lr_executor *self, node_state *state)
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

/* `row` is where the decoded record is kept, so it must last until the rows are written. */
static LR_ALWAYS_INLINE lr_status route_record(lr_executor *self, lr_decoder *decoder,
                                               const lr_record *record, lr_row *row)
{
    lr_context_next_record(self->cx);
    self->severity = NOT_REJECTED;
    LR_TRY(lr_decode(decoder, record, row));
    self->start->rows = (lr_rows){ row, 1 };
    LR_TRY(run_parts(self, self->start, row, &self->start->rows));
    for (node_state **next = self->route; *next; next++) {
        node_state *state = *next;
        /* Nearly always, one row or none goes straight from one node to the next. */
        if (LR_LIKELY(state->sole_input && state->sole_input->rows.count <= 1)) {
            state->rows.rows = state->sole_input->rows.rows;
            state->rows.count = state->sole_input->rows.count;
            if (LR_LIKELY(state->rows.count > 0))
                LR_TRY(run_parts(self, state, state->rows.rows, &state->rows));
        } else {
            LR_TRY(state->held ? pass_inputs(self, state) : take_inputs(self, state));
        }
    }
    return LR_OK;
}

/* ---- Writing a record ---- */

static void count_bytes(lr_outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->chunk_count; i++)
        outcome->tally.bytes_written += outcome->chunks[i].bytes.length;
}

static lr_status pass_on(lr_executor *self)
{
    count_bytes(self->outcome);
    LR_TRY(self->task->pass_on(self->task->user, self->outcome, &self->cx->fault));
    lr_outcome_clear_chunks(self->outcome);
    return LR_OK;
}

/* Sinks may share their rows, so the fitted rows are new ones. */
static lr_status fit_rows(lr_context *cx, const lr_schema *schema, lr_rows *rows)
{
    lr_row *fitted = LR_NEW_ARRAY(&cx->arena, lr_row, rows->count);
    if (!fitted)
        return LR_NOMEM;
    for (uint32_t i = 0; i < rows->count; i++)
        LR_TRY(lr_schema_fit(cx, schema, LR_FIT_DECLARED, &rows->rows[i], &fitted[i]));
    rows->rows = fitted;
    return LR_OK;
}

/* Most runs are plain: they have one sink, no active operator and no bound on rows. The functions
 * that take `is_plain` are compiled twice, so that those runs skip the loops and the tests. */
static LR_ALWAYS_INLINE uint32_t sink_count(const lr_executor *self, bool is_plain)
{
    return is_plain ? 1 : self->outcome->chunk_count;
}

/* Leaves each sink with the rows that it is to write, and counts them. */
static LR_ALWAYS_INLINE lr_status prepare_rows(lr_executor *self, bool is_plain,
                                               uint64_t *row_count)
{
    const lr_task *task = self->task;
    for (uint32_t i = 0; i < sink_count(self, is_plain); i++) {
        node_state *sink = self->sinks[i];
        if (!is_plain && task->bounds.max_rows > 0) {
            const uint64_t room =
                task->bounds.max_rows - task->earlier.rows - self->outcome->tally.rows - *row_count;
            self->outcome->has_cut_record |= sink->rows.count > room;
            if (sink->rows.count > room)
                sink->rows.count = (uint32_t)room;
        }
        *row_count += sink->rows.count;
        if (sink->node->schema && !sink->node->is_fitted)
            LR_TRY(fit_rows(self->cx, sink->node->schema, &sink->rows));
    }
    return LR_OK;
}

typedef enum encoding_mode {
    ENCODE_WHOLE,    /* gives LR_TOO_LARGE if the record needs several pieces */
    ENCODE_TO_CHECK, /* keeps nothing */
    ENCODE_IN_PIECES,
} encoding_mode;

static LR_ALWAYS_INLINE lr_status encode_sink(lr_executor *self, uint32_t sink, encoding_mode mode)
{
    lr_context *cx = self->cx;
    const lr_rows rows = self->sinks[sink]->rows;
    lr_chunk *chunk = &self->outcome->chunks[sink];
    uint64_t size = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (mode == ENCODE_WHOLE && LR_UNLIKELY(size > LR_PIECE_BYTES))
            return LR_TOO_LARGE;
        if (mode == ENCODE_IN_PIECES && chunk->bytes.length > LR_PIECE_BYTES) {
            LR_TRY(pass_on(self));
            chunk->rows_before = i;
        }
        const size_t length_before = chunk->bytes.length;
        LR_TRY(lr_chunk_add(chunk, &self->task->outputs[sink], cx, &rows.rows[i], self->record));
        size += chunk->bytes.length - length_before;
        if (LR_UNLIKELY(size > cx->limits.record_memory))
            return lr_reject_limit(cx, record_memory);
        if (mode == ENCODE_TO_CHECK)
            lr_chunk_take_back(chunk, self->record);
        if (mode != ENCODE_WHOLE && is_cancelled(&self->task->bounds))
            return LR_CANCELLED;
    }
    return LR_OK;
}

static LR_ALWAYS_INLINE lr_status encode_sinks(lr_executor *self, bool is_plain, encoding_mode mode)
{
    for (uint32_t i = 0; i < sink_count(self, is_plain); i++)
        if (is_plain || self->sinks[i]->is_encoded)
            LR_TRY(encode_sink(self, i, mode));
    return LR_OK;
}

static void take_back_rows(const lr_executor *self)
{
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++)
        lr_chunk_take_back(&self->outcome->chunks[i], self->record);
}

/* `uses` is how many sinks and inputs of operators have rows of the record. */
static inline lr_provenance provenance_of(const lr_executor *self, uint32_t input, uint32_t uses)
{
    return (lr_provenance){ input, self->outcome->batch, self->record,
                            uses == 1 && self->severity == NOT_REJECTED &&
                                !self->outcome->is_from_operator };
}

static inline lr_status push_held(const lr_executor *self, const node_state *state, uint32_t input,
                                  uint32_t uses)
{
    const lr_operator taker = operator_of(self, state);
    const lr_provenance from = provenance_of(self, input, uses);
    const held_rows *held = &state->held[input];
    const lr_status status =
        taker.ops->push(taker.state, self->cx, &from, (lr_rows){ held->items, held->count });
    if (status == LR_REJECT)
        blame_step(self->cx, state->node->step);
    return status;
}

static lr_status feed_operators(const lr_executor *self, bool *has_given)
{
    uint32_t uses = self->holding_count;
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++)
        uses += self->sinks[i]->rows.count > 0;
    const lr_provenance from = provenance_of(self, 0, uses);
    *has_given = uses > 0;
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++) {
        const lr_operator front = self->task->outputs[i].front;
        if (!self->sinks[i]->is_encoded && self->sinks[i]->rows.count > 0)
            LR_TRY(front.ops->push(front.state, self->cx, &from, self->sinks[i]->rows));
    }
    for (node_state **next = self->operators; *next; next++)
        for (uint32_t input = 0; input < (*next)->node->inputs.count; input++)
            if ((*next)->held[input].count > 0)
                LR_TRY(push_held(self, *next, input, uses));
    return LR_OK;
}

static void find_active_operators(lr_executor *self)
{
    self->has_operators = self->operators[0] != NULL;
    for (uint32_t i = 0; i < self->plan->sinks.count; i++) {
        self->sinks[i]->is_encoded = !lr_operator_is_active(self->task->outputs[i].front);
        self->has_operators |= !self->sinks[i]->is_encoded;
    }
}

/* The steps that a preview takes are given back, since the same rows are written again after it. */
static lr_status preview_rows(lr_executor *self)
{
    const uint64_t steps_left = self->cx->steps_left;
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++) {
        const lr_operator front = self->task->outputs[i].front;
        const node_state *sink = self->sinks[i];
        if (sink->is_encoded || sink->rows.count <= 1 || !front.ops->preview)
            continue;
        LR_TRY(front.ops->preview(front.state, self->cx, sink->rows));
        self->cx->steps_left = steps_left;
    }
    find_active_operators(self);
    return LR_OK;
}

static lr_status write_in_pieces(lr_executor *self, uint64_t steps_left, bool *has_given)
{
    take_back_rows(self);
    self->cx->steps_left = steps_left;
    LR_TRY(encode_sinks(self, false, ENCODE_TO_CHECK));
    LR_TRY(feed_operators(self, has_given));
    self->cx->steps_left = steps_left;
    return encode_sinks(self, false, ENCODE_IN_PIECES);
}

/* Treats a huge record whose output finds no memory like one whose values find none. Otherwise it
 * would fail every run that meets it. */
static void blame_huge_output(const lr_executor *self)
{
    lr_arena *arena = &self->cx->arena;
    const size_t held = arena->held + self->outcome->batch->records[self->record].bytes.length;
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++) {
        const lr_buffer *bytes = &self->outcome->chunks[i].bytes;
        arena->over_limit |= bytes->failed && held + bytes->length > HUGE_RECORD_BYTES;
    }
}

static lr_status undo_record(lr_executor *self, lr_status status)
{
    if (status != LR_REJECT && status != LR_NOMEM)
        return status;
    blame_huge_output(self);
    take_back_rows(self);
    self->outcome->has_cut_record = false;
    if (status == LR_REJECT && self->cx->fault.code == LR_FAULT_FAILED)
        self->cx->fault.code = LR_FAULT_OUTPUT_REFUSED;
    return status;
}

/* Writes all of the record's rows or none. Gives LR_DROP if it has none. */
static LR_ALWAYS_INLINE lr_status write_record(lr_executor *self, bool is_plain)
{
    if (!is_plain && !self->reaches_sink && self->holding_count == 1) {
        const lr_status pushed = push_held(self, self->holder, self->holding_input, 1);
        return LR_LIKELY(pushed == LR_OK) ? LR_OK : undo_record(self, pushed);
    }
    uint64_t row_count = 0;
    bool has_given = false;
    lr_status status = prepare_rows(self, is_plain, &row_count);
    if (!is_plain && self->has_operators && status == LR_OK)
        status = preview_rows(self);
    const uint64_t steps_left = self->cx->steps_left;
    if (LR_LIKELY(status == LR_OK))
        status = encode_sinks(self, is_plain, ENCODE_WHOLE);
    if (LR_UNLIKELY(status == LR_TOO_LARGE))
        status = write_in_pieces(self, steps_left, &has_given);
    else if (!is_plain && self->has_operators && status == LR_OK)
        status = feed_operators(self, &has_given);
    if (!is_plain && self->has_operators)
        find_active_operators(self);
    if (LR_LIKELY(status == LR_OK)) {
        self->outcome->tally.rows += row_count;
        return row_count > 0 || has_given ? LR_OK : LR_DROP;
    }
    return undo_record(self, status);
}

/* ---- Counting a record ---- */

static bool is_over_memory_limit(const lr_context *cx, lr_status status)
{
    return status == LR_NOMEM && cx->arena.over_limit;
}

/* Counts a record that was neither emitted nor filtered. `status` is that of the last phase that it
 * ran. */
static lr_status count_rejected_record(lr_executor *self, lr_status status, bool was_routed)
{
    lr_context *cx = self->cx;
    lr_outcome *outcome = self->outcome;
    if (is_over_memory_limit(cx, status))
        status =
            lr_reject_as(cx, LR_FAULT_LIMIT,
                         "the record needs more memory than the system gives, or than the %" PRIu64
                         " bytes of --max-record-memory",
                         cx->limits.record_memory);
    if (status != LR_OK && status != LR_DROP && status != LR_REJECT) {
        forget_rejections(self);
        return status;
    }
    if (status == LR_REJECT && self->severity != FATAL) {
        if (!was_routed)
            forget_rejections(self);
        self->start->rejection_total += !was_routed;
        LR_TRY(note_rejection(self, NULL, REJECTED));
    }
    outcome->tally.rejected++;
    outcome->tally.collected += self->severity == COLLECTED;
    if (self->severity == FATAL || self->task->bounds.stops_on_error)
        outcome->stop_cause = LR_STOPPED_ON_ERROR;
    return LR_OK;
}

static LR_ALWAYS_INLINE lr_status run_record(lr_executor *self, lr_decoder *decoder,
                                             const lr_record *record, bool is_plain)
{
    lr_tally *tally = &self->outcome->tally;
    lr_row row;
    if (!is_plain)
        self->holding_count = 0;
    lr_status status = route_record(self, decoder, record, &row);
    const bool was_routed = status == LR_OK;
    if (!is_plain && was_routed && self->plan->counts_rows)
        count_rows(self);
    if (LR_LIKELY(was_routed))
        status = write_record(self, is_plain);
    if (LR_LIKELY(status == LR_OK && self->severity == NOT_REJECTED))
        tally->emitted++;
    else if (status == LR_DROP && self->severity == NOT_REJECTED)
        tally->filtered++;
    else
        LR_TRY(count_rejected_record(self, status, was_routed));
    tally->read++;
    tally->bytes_read += record->bytes.length;
    for (uint32_t i = 0; i < sink_count(self, is_plain); i++)
        if (LR_UNLIKELY(self->outcome->chunks[i].bytes.length > LR_PIECE_BYTES))
            return pass_on(self);
    return LR_OK;
}

/* ---- A batch ---- */

static bool awaits_headers(const lr_plan *plan, const lr_batch *batch)
{
    const lr_origin *origin = batch->origin;
    return plan->nodes.items[batch->node].header_count > 0 &&
           (origin->plan_id != plan->id || !lr_headers_are_known(origin->step_headers));
}

bool lr_executor_needs_order(const lr_executor *executor, const lr_task *task,
                             const lr_batch *batch)
{
    const lr_plan *plan = executor->plan;
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        if (lr_operator_is_active(task->outputs[i].front))
            return true;
    if (batch->count == 0)
        return plan->operators.count > 0;
    for (uint32_t i = 0; i < plan->operators.count; i++) {
        const uint32_t number = lr_node_number(plan, plan->operators.items[i]);
        if (plan->nodes.items[batch->node].reaches[number] &&
            lr_operator_is_active(task->operators->by_node[number]))
            return true;
    }
    return awaits_headers(plan, batch);
}

/* Finds the nodes that the batch reaches, and tells their machines which file it is from. */
static lr_status enter_batch(lr_executor *self, const lr_batch *batch)
{
    const lr_plan *plan = self->plan;
    const lr_node *start = &plan->nodes.items[batch->node];
    lr_origin *origin = batch->origin;
    assert(batch->node < plan->nodes.count && start->reaches);
    if (start->header_count > 0 && origin->plan_id != plan->id) {
        lr_headers *headers = lr_headers_new(start->header_count);
        if (!headers)
            return LR_NOMEM;
        lr_headers_free(origin->step_headers);
        origin->step_headers = headers;
        origin->plan_id = plan->id;
    }
    self->start = &self->nodes[batch->node];
    node_state **next = self->route;
    node_state **next_operator = self->operators;
    self->reaches_sink = false;
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        node_state *state = &self->nodes[i];
        clear_node(state);
        if (start->reaches[i])
            *next++ = state;
        self->reaches_sink |= start->reaches[i] && state->node->kind == LR_NODE_SINK;
        if (start->reaches[i] && state->held)
            *next_operator++ = state;
        for (uint32_t machine = 0; machine < state->machine_count; machine++)
            lr_machine_enter(state->machines[machine], origin, origin->step_headers);
    }
    *next = *next_operator = NULL;
    find_active_operators(self);
    return LR_OK;
}

/* Shows the steps a header that an earlier plan read from the same file. */
static lr_status recall_header(lr_executor *self, lr_decoder decoder, const lr_origin *origin)
{
    if (!origin->header.data || lr_is_delimited(origin->format))
        return LR_OK;
    decoder.is_known_utf8 = false;
    lr_row row;
    const lr_status status =
        route_record(self, &decoder, &(lr_record){ .bytes = origin->header }, &row);
    forget_rejections(self);
    const bool lacks_memory = status == LR_NOMEM && !is_over_memory_limit(self->cx, status);
    return lacks_memory || status == LR_CANCELLED ? status : LR_OK;
}

static lr_status run_records(lr_executor *self, const lr_batch *batch)
{
    const lr_task *task = self->task;
    const lr_bounds *bounds = &task->bounds;
    lr_outcome *outcome = self->outcome;
    lr_origin *origin = batch->origin;
    LR_TRY(enter_batch(self, batch));
    const lr_node *start = self->start->node;
    outcome->is_from_operator = start->kind == LR_NODE_OPERATOR;
    lr_decoder decoder = lr_decoder_for(self->cx, batch, start->takes_bytes);
    decoder.adds_offset = start->hint.has_offset && decoder.format == LR_FROM_LINES;
    if (awaits_headers(self->plan, batch))
        LR_TRY(recall_header(self, decoder, origin));

    bool keeps_header = awaits_headers(self->plan, batch) && !origin->header.data;
    const bool is_counted = bounds->max_records > 0 && !outcome->is_from_operator;
    const uint64_t room = is_counted ? bounds->max_records - task->earlier.read : UINT64_MAX;
    const bool is_plain = outcome->chunk_count == 1 && !self->has_operators &&
                          bounds->max_rows == 0 && !self->plan->counts_rows;
    for (uint32_t i = 0; i < batch->count && !outcome->stop_cause; i++) {
        if (LR_UNLIKELY(i == room || is_cancelled(bounds)))
            return LR_CANCELLED;
        const lr_record *record = &batch->records[i];
        self->record = i;
        LR_TRY(LR_LIKELY(is_plain) ? run_record(self, &decoder, record, true)
                                   : run_record(self, &decoder, record, false));
        if (LR_UNLIKELY(keeps_header) && !awaits_headers(self->plan, batch)) {
            keeps_header = false;
            LR_TRY(lr_origin_keep(origin, record->bytes, &origin->header));
        }
        if (!is_plain && bounds->max_rows > 0 && !outcome->stop_cause &&
            task->earlier.rows + outcome->tally.rows == bounds->max_rows)
            outcome->stop_cause = LR_STOPPED_AT_LIMIT;
    }
    return LR_OK;
}

static lr_status flush_outputs(const lr_executor *self, bool has_ended, lr_fault *fault)
{
    for (uint32_t i = 0; i < self->plan->sinks.count; i++) {
        const lr_operator front = self->task->outputs[i].front;
        if (lr_operator_is_active(front) && front.ops->flush)
            LR_TRY(front.ops->flush(front.state, has_ended, NULL, fault));
    }
    return LR_OK;
}

/* A row whose cells share one long text can be far larger than the record's memory. Its size is
 * checked once it is written, and this stops one that would never get that far. */
static void limit_chunks(const lr_executor *self)
{
    const uint64_t mebibytes = (self->cx->limits.record_memory >> 20) + (4 * LR_PIECE_BYTES >> 20);
    for (uint32_t i = 0; i < self->outcome->chunk_count; i++)
        self->outcome->chunks[i].bytes.max_mebibytes =
            mebibytes < UINT32_MAX ? (uint32_t)mebibytes : 0;
}

lr_status lr_executor_push(lr_executor *executor, const lr_task *task, const lr_batch *batch,
                           lr_outcome *outcome, lr_fault *fault)
{
    LR_TRY(lr_outcome_reset(outcome, batch, executor->plan->sinks.count));
    executor->task = task;
    executor->outcome = outcome;
    executor->cx->is_cancelled = task->bounds.is_cancelled;
    limit_chunks(executor);
    lr_status status = batch->count > 0 ? run_records(executor, batch) : LR_OK;
    if (status == LR_CANCELLED) {
        outcome->stop_cause = LR_STOPPED_BY_CANCEL;
        status = LR_OK;
    }
    if (status == LR_OK && task->flushes_outputs)
        status = flush_outputs(executor, false, &executor->cx->fault);
    if (status != LR_OK && status != LR_NOMEM)
        *fault = executor->cx->fault;
    if (batch->count > 0)
        outcome->header = batch->origin->header;
    count_bytes(outcome);
    /* The last record's memory is given back now, in case the next one is long in coming. */
    lr_context_next_record(executor->cx);
    assert(status != LR_OK || outcome->stop_cause || outcome->tally.read == batch->count);
    return status;
}

static lr_status drain_operators(lr_executor *self, const lr_task *task, bool has_ended,
                                 lr_batch *batch, lr_outcome *outcome, lr_fault *fault)
{
    assert(batch->count == 0);
    for (uint32_t i = 0; has_ended && i < self->plan->sources.count; i++)
        lr_operator_set_end_source(task->operators, i);
    lr_operator_counts counts = { 0 };
    LR_TRY(lr_outcome_reset(outcome, batch, self->plan->sinks.count));
    const lr_status flushed = lr_operator_set_flush(task->operators, batch, &counts, fault);
    if (flushed == LR_CANCELLED)
        outcome->stop_cause = LR_STOPPED_BY_CANCEL;
    if (flushed != LR_OK)
        return flushed == LR_CANCELLED ? LR_OK : flushed;
    LR_TRY(lr_executor_push(self, task, batch, outcome, fault));
    outcome->filtered_late = counts.filtered_records;
    outcome->tally.unmatched_rows += counts.unmatched_rows;
    return batch->count > 0 ? LR_OK : flush_outputs(self, has_ended, fault);
}

lr_status lr_executor_flush(lr_executor *executor, const lr_task *task, lr_batch *batch,
                            lr_outcome *outcome, lr_fault *fault)
{
    return drain_operators(executor, task, false, batch, outcome, fault);
}

lr_status lr_executor_finish(lr_executor *executor, const lr_task *task, lr_batch *batch,
                             lr_outcome *outcome, lr_fault *fault)
{
    return drain_operators(executor, task, true, batch, outcome, fault);
}
