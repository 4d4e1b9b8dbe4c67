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
#include "runtime/engine/executor_parts.h"

#include <assert.h>
#include <inttypes.h>

#include "runtime/data/schema/fit.h"
#include "runtime/engine/input_columns.h"
#include "runtime/formats/decode.h"

/* A record that has taken this much is to blame if its output then finds no memory. */
enum { HUGE_RECORD_BYTES = 2 * LR_PIECE_BYTES };

/* ---- Building ---- */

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

static void count_rows(const lr_executor *self)
{
    self->start->row_total += self->start->rows.count;
    for (node_state **next = self->route; *next; next++)
        (*next)->row_total += (*next)->rows.count;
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
            LR_TRY(state->held ? lr_pass_inputs(self, state) : lr_take_inputs(self, state));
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
        LR_TRY(lr_schema_fit(cx, schema, LR_FIT_OUTPUT, &rows->rows[i], &fitted[i]));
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
        LR_TRY(lr_note_rejection(self, NULL, REJECTED));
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
    if (LR_LIKELY(status == LR_OK && self->severity == NOT_REJECTED)) {
        tally->emitted++;
    } else if (status == LR_DROP && self->severity == NOT_REJECTED) {
        tally->filtered++;
        tally->skipped += !was_routed;
    } else {
        LR_TRY(count_rejected_record(self, status, was_routed));
    }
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

/* Columns may only be left out as a record is read if nothing but one program sees them. */
static lr_pruner *input_pruner(const lr_executor *self, const lr_decoder *decoder)
{
    const node_state *next = self->route[0];
    const bool is_alone = next && next->sole_input == self->start && next->machine_count > 0 &&
                          self->start->machine_count == 0 && decoder->is_plain_text;
    return is_alone ? lr_machine_input_pruner(next->machines[0]) : NULL;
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
    decoder.pruner = input_pruner(self, &decoder);
    decoder.adds_offset = start->hint.has_offset && decoder.format == LR_FROM_LINES;
    if (awaits_headers(self->plan, batch))
        LR_TRY(recall_header(self, decoder, origin));
    LR_TRY(lr_expect_input(self->plan, task->outputs, batch, NULL));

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
            /* A record that has rows as well as the header is not among the filtered. */
            outcome->tally.skipped += outcome->tally.skipped < outcome->tally.filtered;
            LR_TRY(lr_origin_keep(origin, record->bytes, &origin->header));
            LR_TRY(lr_expect_input(self->plan, task->outputs, batch, NULL));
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
    lr_status status = batch->count > 0
                           ? run_records(executor, batch)
                           : lr_expect_input(executor->plan, task->outputs, batch, NULL);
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
