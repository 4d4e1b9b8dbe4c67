/* The operator goes through up to three phases.
 *
 * 1. Both inputs' rows are held, each in its own table with half of the memory.
 * 2. An input ends while its table is in memory. That table is indexed, and is from then on only
 *    read, so any thread may pass a row of the other input. The other's rows that were held are
 *    joined at the next flush.
 * 3. Both have ended. If neither could be indexed, DuckDB pairs the two tables. Last come the rows
 *    of the second table that nothing has matched, which a bit for each row remembers. */
#include "runtime/engine/operators/join.h"

#include "runtime/engine/operators/join_key.h"
#include "runtime/engine/operators/results.h"
#include "runtime/formats/packed/packed.h"

#include <limits.h>

typedef struct side {
    const lr_join_settings *settings;
    const lr_join_input *input;
    lr_join_table table;
    lr_key_kinds *kinds; /* for each key column, of the rows in the table */
    lr_dropped_rows dropped;
    bool counts_unmatched;
} side;

typedef struct join {
    const lr_node *node;
    const lr_join_settings *settings;
    lr_operator_environment environment;
    lr_context *cx; /* for flushing; its lasting arena holds this struct */
    side sides[2];

    /* These are set before `is_paired`. */
    uint32_t searched;     /* the side in which matches are sought */
    atomic_uchar *matched; /* a bit for each of its rows */
    atomic_bool is_paired; /* no more rows are held */
    lr_join_pairs *pairs;  /* NULL once they have all been given */

    lr_join_reader leftovers; /* of the searched side */
    uint64_t next_leftover;
    lr_results results;
    uint64_t filtered_records;
    atomic_uint_fast64_t unmatched_rows;
} join;

/* ---- Rows ---- */

/* Where the rows of one shape have what a side needs. */
typedef struct row_layout {
    const int32_t *key_slots;
    const int32_t *column_slots;
    const lr_shape *output;
} row_layout;

static const row_layout *layout_of(const lr_join_settings *settings, const lr_join_input *input,
                                   lr_context *cx, const lr_row *row)
{
    row_layout *layout = lr_shapes_cached(&cx->shapes, row->shape->id, input);
    if (LR_LIKELY(layout))
        return layout;
    lr_row output;
    layout = LR_NEW(&cx->shapes.arena, row_layout);
    if (!layout || lr_column_list_select(cx, &settings->names, &(lr_row){ &cx->shapes.empty },
                                         &output) != LR_OK)
        return NULL;
    *layout = (row_layout){ lr_column_list_slots(cx, &input->keys, row),
                            lr_column_list_slots(cx, &input->columns, row), output.shape };
    if (!layout->key_slots || !layout->column_slots)
        return NULL;
    lr_shapes_cache(&cx->shapes, row->shape->id, input, layout);
    return layout;
}

/* The values may be lazy. NULL when memory runs out. */
static inline lr_value *gather(lr_context *cx, const lr_row *row, const int32_t *slots,
                               uint32_t count)
{
    static const lr_value missing = { LR_NULL };
    lr_value *values = lr_arena_alloc(&cx->arena, count * sizeof *values);
    for (uint32_t i = 0; values && i < count; i++)
        lr_move(&values[i], slots[i] == LR_MISSING ? &missing : &row->cells[slots[i]]);
    return values;
}

/* A row of an input, taken apart. */
typedef struct row_parts {
    lr_value *keys;
    lr_text key;
    lr_value *values; /* that the output takes */
    const lr_shape *output;
} row_parts;

static LR_ALWAYS_INLINE lr_status take_apart(const side *own, lr_context *cx, const lr_row *row,
                                             row_parts *out)
{
    const row_layout *layout = layout_of(own->settings, own->input, cx, row);
    if (!layout)
        return LR_NOMEM;
    const uint32_t count = own->input->keys.count;
    out->keys = gather(cx, row, layout->key_slots, count);
    out->values = gather(cx, row, layout->column_slots, own->input->columns.count);
    out->output = layout->output;
    if (!out->keys || !out->values)
        return LR_NOMEM;
    return own->settings->condition
               ? lr_join_operands(cx, out->keys, count, &out->key)
               : lr_join_key(cx, out->keys, count, own->settings->nulls_match, &out->key);
}

static inline lr_status values_of_entry(const lr_join_input *input, lr_context *cx, lr_text packed,
                                        lr_value **out)
{
    const uint32_t count = input->columns.count;
    *out = lr_arena_alloc(&cx->arena, count * sizeof **out);
    return *out ? lr_unpack_values(cx, packed, count, *out) : LR_NOMEM;
}

/* The values of a side that has no part in the row are NULL. */
static inline lr_status combine(const lr_join_settings *settings, lr_context *cx,
                                lr_value *const values[2], const lr_shape *shape, lr_row *out)
{
    lr_value *cells = lr_arena_alloc(&cx->arena, shape->width * sizeof *cells);
    if (!cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < shape->width; i++) {
        const int32_t *places = settings->outputs.items[i].places;
        const uint32_t from = values[0] && places[0] != LR_MISSING ? 0 : 1;
        if (values[from] && places[from] != LR_MISSING)
            lr_move(&cells[i], &values[from][places[from]]);
        else
            cells[i] = lr_null();
    }
    *out = (lr_row){ shape, cells, shape->width };
    return LR_OK;
}

lr_status lr_join_pack_columns(lr_context *cx, const lr_join_input *input, const lr_row *row,
                               lr_buffer *out)
{
    const int32_t *slots = lr_column_list_slots(cx, &input->columns, row);
    const lr_value *values = slots ? gather(cx, row, slots, input->columns.count) : NULL;
    if (!values)
        return LR_NOMEM;
    for (uint32_t i = 0; i < input->columns.count; i++)
        LR_TRY(lr_pack_value(cx, values[i], out));
    return LR_OK;
}

lr_status lr_join_pack_pair(lr_context *cx, const lr_join_settings *settings,
                            const lr_text *const columns[2], lr_buffer *out)
{
    lr_value *values[2] = { 0 };
    for (uint32_t i = 0; i < 2; i++)
        if (columns[i])
            LR_TRY(values_of_entry(&settings->inputs[i], cx, *columns[i], &values[i]));
    lr_row row = lr_row_empty(cx);
    const row_layout *layout = layout_of(settings, &settings->inputs[0], cx, &row);
    LR_TRY(layout ? combine(settings, cx, values, layout->output, &row) : LR_NOMEM);
    return lr_pack_row(cx, &row, out);
}

static bool was_matched(const join *self, uint64_t number)
{
    return atomic_load_explicit(&self->matched[number / CHAR_BIT], memory_order_relaxed) &
           1U << number % CHAR_BIT;
}

/* Looking first keeps threads from writing to memory that they share. */
static void note_match(const join *self, uint64_t number)
{
    if (!was_matched(self, number))
        self->matched[number / CHAR_BIT] |= (unsigned char)(1U << number % CHAR_BIT);
}

static lr_status check_kinds(const lr_join_settings *settings, uint32_t key,
                             const lr_key_kinds kinds[2], lr_fault *fault)
{
    if (!lr_key_kinds_clash(kinds[0], kinds[1]))
        return LR_OK;
    const lr_join_input *inputs = settings->inputs;
    return lr_fail(fault, LR_REJECT,
                   "the key `%.*s` of `%.*s` holds %s and that of `%.*s` holds %s, so they can "
                   "never be equal; convert one of them before the join",
                   LR_SHOW(inputs[1].keys.items[key]), LR_SHOW(inputs[1].name),
                   lr_key_kinds_name(kinds[1]), LR_SHOW(inputs[0].name),
                   lr_key_kinds_name(kinds[0]));
}

/* ---- Passing ---- */

static lr_status pass_unmatched(join *self, lr_context *cx, uint32_t input, const lr_value *keys)
{
    for (uint32_t i = 0; i < self->sides[input].input->keys.count; i++) {
        lr_key_kinds kinds[2] = { 0 };
        kinds[self->searched] = self->sides[self->searched].kinds[i];
        LR_TRY(lr_key_kinds_add(cx, keys[i], &kinds[input]));
        LR_TRY(check_kinds(self->settings, i, kinds, &cx->fault));
    }
    if (self->sides[input].counts_unmatched)
        self->unmatched_rows++;
    return self->sides[input].input->keeps_unmatched ? LR_OK : LR_DROP;
}

static lr_status pass(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    join *self = state;
    if (!self->is_paired)
        return LR_HOLD;
    const side *other = &self->sides[self->searched];
    row_parts parts;
    LR_TRY(take_apart(&self->sides[input], cx, rows->rows, &parts));
    const lr_join_matches *matches = lr_join_table_find(&other->table, parts.key);
    if (!matches)
        LR_TRY(pass_unmatched(self, cx, input, parts.keys));
    const uint64_t count = matches ? matches->count : 1;
    if (count > cx->limits.rows || count > UINT32_MAX)
        return lr_reject_limit(cx, rows);
    lr_value *values[2] = { 0 };
    values[input] = parts.values;
    if (count > 1)
        *rows = (lr_rows){ lr_arena_alloc(&cx->arena, count * sizeof(lr_row)), (uint32_t)count };
    if (!rows->rows)
        return LR_NOMEM;
    if (!matches)
        return combine(self->settings, cx, values, parts.output, rows->rows);
    for (uint64_t i = 0, place = matches->first; i < count; i++) {
        const lr_join_entry entry = count == 1 ? (lr_join_entry){ .row = matches->first_row,
                                                                  .number = matches->first_number }
                                               : lr_join_table_entry(&other->table, place);
        place = entry.next_match;
        note_match(self, entry.number);
        LR_TRY(values_of_entry(other->input, cx, entry.row, &values[self->searched]));
        LR_TRY(combine(self->settings, cx, values, parts.output, &rows->rows[i]));
    }
    return LR_OK;
}

static bool is_active(const void *state)
{
    return !((const join *)state)->is_paired;
}

/* ---- Holding ---- */

static lr_status make_entry(void *user, lr_context *cx, const lr_row *row, lr_join_entry *out)
{
    const side *own = user;
    row_parts parts;
    LR_TRY(take_apart(own, cx, row, &parts));
    out->key = parts.key;
    for (uint32_t i = 0; !own->settings->condition && i < own->input->keys.count; i++)
        LR_TRY(lr_key_kinds_add(cx, parts.keys[i], &own->kinds[i]));
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_join_pack_columns(cx, own->input, row, &packed));
    out->row = lr_buffer_view(&packed);
    return LR_OK;
}

static lr_status push(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    side *own = &((join *)state)->sides[from->input];
    return lr_join_table_push(&own->table, cx, from, rows, make_entry, own);
}

static lr_status start_pairs(join *self, uint32_t searched, lr_fault *fault)
{
    const lr_join_settings *settings = self->settings;
    for (uint32_t i = 0; !settings->condition && i < settings->inputs[0].keys.count; i++) {
        const lr_key_kinds kinds[2] = { self->sides[0].kinds[i], self->sides[1].kinds[i] };
        if (check_kinds(settings, i, kinds, fault) != LR_OK)
            return lr_fail(fault, LR_INVALID, "stage `%s`: %s", self->node->name, fault->message);
    }
    const lr_join_table *second = &self->sides[searched].table;
    lr_join_table *first = &self->sides[1 - searched].table;
    if (first->is_spilled || !second->is_indexed)
        LR_TRY(lr_join_table_spill(first, fault));
    self->searched = searched;
    self->leftovers.table = second;
    self->matched = LR_NEW_ARRAY(&self->cx->lasting, atomic_uchar, second->count / CHAR_BIT + 1);
    if (!self->matched)
        return LR_NOMEM;
    LR_TRY(lr_join_pairs_new(first, second, settings->condition, &self->environment, &self->pairs,
                             fault));
    self->is_paired = true;
    return LR_OK;
}

static lr_status end_input(void *state, uint32_t input, lr_fault *fault)
{
    join *self = state;
    lr_join_table *table = &self->sides[input].table;
    if (self->environment.is_fed_by_queue && table->is_spilled)
        return lr_fail(fault, LR_USAGE,
                       "stage `%s` joins a queue to `%.*s`, which must then fit in memory; raise "
                       "--max-memory",
                       self->node->name, LR_SHOW(self->sides[input].input->name));
    if (self->is_paired || self->settings->condition || table->is_spilled)
        return LR_OK;
    LR_TRY(lr_join_table_index(table, fault));
    return start_pairs(self, input, fault);
}

/* ---- Giving out the rows that were held ---- */

/* An entry is NULL for a side that has no part in the row. */
static lr_status give_row(join *self, const lr_join_entry *const entries[2], lr_batch *out)
{
    lr_context *cx = self->cx;
    lr_context_next_record(cx);
    const lr_text *const rows[2] = { entries[0] ? &entries[0]->row : NULL,
                                     entries[1] ? &entries[1]->row : NULL };
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_join_pack_pair(cx, self->settings, rows, &packed));
    return lr_results_add(&self->results, out, lr_buffer_view(&packed), NULL);
}

static lr_status give_unmatched(join *self, uint32_t input, const lr_join_entry *entry,
                                lr_batch *out)
{
    side *own = &self->sides[input];
    self->unmatched_rows += own->counts_unmatched;
    const lr_join_entry *entries[2] = { 0 };
    entries[input] = entry;
    if (own->input->keeps_unmatched)
        return give_row(self, entries, out);
    self->filtered_records += lr_join_drop(&own->dropped, entry);
    return LR_OK;
}

static lr_status give_pair(join *self, lr_batch *out, lr_fault *fault)
{
    const uint32_t first = 1 - self->searched;
    lr_join_pair pair;
    const lr_status status = lr_join_pairs_next(self->pairs, &pair, fault);
    if (status == LR_END) {
        lr_join_pairs_free(self->pairs);
        self->pairs = NULL;
        lr_join_table_release(&self->sides[first].table);
        return LR_OK;
    }
    LR_TRY(status);
    if (!pair.has[1])
        return give_unmatched(self, first, &pair.entries[0], out);
    note_match(self, pair.entries[1].number);
    return give_row(
        self, (const lr_join_entry *[]){ &pair.entries[first], &pair.entries[1 - first] }, out);
}

static lr_status give_leftover(join *self, lr_batch *out, lr_fault *fault)
{
    lr_join_entry entry;
    LR_TRY(lr_join_read(&self->leftovers, self->next_leftover, &entry, fault));
    self->next_leftover = entry.end;
    return was_matched(self, entry.number) ? LR_OK
                                           : give_unmatched(self, self->searched, &entry, out);
}

static lr_status flush(void *state, bool has_ended, lr_batch *out, lr_fault *fault)
{
    join *self = state;
    if (has_ended && !self->is_paired) {
        LR_TRY(lr_join_table_spill(&self->sides[1].table, fault));
        LR_TRY(start_pairs(self, 1, fault));
    }
    lr_status status = LR_OK;
    while (status == LR_OK && !lr_has_enough_results(out) && (self->pairs || has_ended))
        status = self->pairs ? give_pair(self, out, fault) : give_leftover(self, out, fault);
    if (status == LR_REJECT)
        return lr_fail(fault, LR_IO, "stage `%s`: %s", self->node->name, self->cx->fault.message);
    return status == LR_END ? LR_OK : status;
}

static lr_operator_counts take_counts(void *state)
{
    join *self = state;
    const lr_operator_counts counts = { self->filtered_records,
                                        atomic_exchange(&self->unmatched_rows, 0) };
    self->filtered_records = 0;
    return counts;
}

static void free_join(void *state)
{
    join *self = state;
    lr_join_pairs_free(self->pairs);
    lr_join_reader_release(&self->leftovers);
    lr_join_table_release(&self->sides[0].table);
    lr_join_table_release(&self->sides[1].table);
    lr_results_release(&self->results);
    lr_context_free(self->cx);
}

lr_status lr_join_open(const lr_node *node, const lr_operator_environment *environment,
                       lr_operator *out, lr_fault *fault)
{
    static const lr_operator_ops ops = { .push = push,
                                         .flush = flush,
                                         .is_active = is_active,
                                         .free = free_join,
                                         .pass = pass,
                                         .end_input = end_input,
                                         .take_counts = take_counts };
    (void)fault;
    const lr_join_settings *settings = node->settings;
    lr_context *cx = lr_context_new(environment->limits);
    join *self = cx ? LR_NEW(&cx->lasting, join) : NULL;
    if (!self) {
        lr_context_free(cx);
        return LR_NOMEM;
    }
    *self = (join){ node, settings, *environment, cx, .results.name = node->name };
    *out = (lr_operator){ &ops, self };
    for (uint32_t i = 0; i < 2; i++) {
        const lr_join_input *input = &settings->inputs[i];
        /* In a left join, it is no news that nothing asked for some rows of the optional input. */
        const bool is_optional = !input->keeps_unmatched && settings->inputs[1 - i].keeps_unmatched;
        self->sides[i] =
            (side){ settings, input, .table.max_memory = environment->memory / 2,
                    .kinds = LR_NEW_ARRAY(&cx->lasting, lr_key_kinds, input->keys.count),
                    .counts_unmatched = !is_optional };
    }
    return self->sides[0].kinds && self->sides[1].kinds ? LR_OK : LR_NOMEM;
}
