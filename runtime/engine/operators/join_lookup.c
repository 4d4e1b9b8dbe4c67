#include "runtime/engine/operators/join_lookup.h"

#include "runtime/engine/operators/join_pairs.h"
#include "runtime/engine/operators/results.h"
#include "runtime/formats/packed/packed.h"

/* ---- One row ---- */

lr_status lr_join_lookup_check(lr_context *cx, const lr_join_lookup *lookup, const lr_value *keys)
{
    for (uint32_t i = 0; i < lookup->keys.count; i++) {
        lr_key_kinds kinds = 0;
        LR_TRY(lr_key_kinds_add(cx, keys[i], &kinds));
        if (!lr_key_kinds_clash(kinds, lookup->kinds[i]))
            continue;
        const lr_text name = lookup->keys.items[i];
        return lr_reject(cx,
                         "column `%.*s` holds %s, which can never equal `%.*s` of `%.*s`, which "
                         "holds %s; convert `%.*s` before the join, as with `set-type`",
                         LR_SHOW(name), lr_key_kinds_name(kinds),
                         LR_SHOW(lookup->table_keys.items[i]), LR_SHOW(lookup->name),
                         lr_key_kinds_name(lookup->kinds[i]), LR_SHOW(name));
    }
    return LR_OK;
}

static const lr_shape *shape_with_free_name(lr_context *cx, const lr_join_lookup *lookup,
                                            const lr_shape *shape, lr_text text)
{
    const lr_name *name = lr_name_of(&cx->shapes, text);
    while (name && lr_shape_search(&cx->shapes, shape, name) != LR_MISSING) {
        lr_buffer longer = lr_scratch(cx);
        lr_buffer_text(&longer, lookup->name);
        lr_buffer_put(&longer, '_');
        lr_buffer_text(&longer, name->text);
        name = longer.failed ? NULL : lr_name_of(&cx->shapes, lr_buffer_view(&longer));
    }
    return name ? lr_shape_with(&cx->shapes, shape, name) : NULL;
}

static const lr_shape *extended_shape(lr_context *cx, const lr_join_lookup *lookup,
                                      const lr_shape *base)
{
    const lr_shape *shape = lr_shapes_cached(&cx->shapes, base->id, &lookup->table);
    if (LR_LIKELY(shape))
        return shape;
    shape = base;
    for (uint32_t i = 0; shape && i < lookup->columns.count; i++)
        shape = shape_with_free_name(cx, lookup, shape, lookup->columns.items[i]);
    if (shape)
        lr_shapes_cache(&cx->shapes, base->id, &lookup->table, (void *)shape);
    return shape;
}

lr_status lr_join_lookup_extend(lr_context *cx, const lr_join_lookup *lookup, lr_text packed,
                                lr_row *row)
{
    const lr_shape *shape = extended_shape(cx, lookup, row->shape);
    if (!shape)
        return LR_NOMEM;
    LR_TRY(lr_row_reserve(cx, row, shape->width));
    const uint32_t width = lr_row_width(row);
    if (shape->width > width)
        LR_TRY(lr_unpack_values(cx, packed, shape->width - width, row->cells + width));
    row->shape = shape;
    return LR_OK;
}

/* ---- The operator ---- */

typedef struct held_rows {
    const lr_join_lookup *lookup;
    lr_operator_environment environment;
    lr_context *cx; /* for flushing; its lasting arena holds this struct */
    lr_join_table table;
    lr_join_pairs *pairs;
    lr_dropped_rows dropped;
    lr_results results;
    lr_operator_counts counts;
} held_rows;

static lr_status pass(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    const held_rows *self = state;
    (void)input;
    lr_row keys;
    LR_TRY(lr_column_list_select(cx, &self->lookup->keys, rows->rows, &keys));
    LR_TRY(lr_join_lookup_check(cx, self->lookup, keys.cells));
    return LR_HOLD;
}

static lr_status make_entry(void *user, lr_context *cx, const lr_row *row, lr_join_entry *out)
{
    const lr_join_lookup *lookup = ((const held_rows *)user)->lookup;
    lr_row keys;
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_column_list_select(cx, &lookup->keys, row, &keys));
    LR_TRY(lr_join_key(cx, keys.cells, lookup->keys.count, false, &out->key));
    LR_TRY(lr_pack_row(cx, row, &packed));
    out->row = lr_buffer_view(&packed);
    return LR_OK;
}

static lr_status push(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    held_rows *self = state;
    return lr_join_table_push(&self->table, cx, from, rows, make_entry, self);
}

static lr_status pack_joined(const held_rows *self, const lr_join_pair *pair, lr_buffer *out)
{
    lr_row row;
    LR_TRY(lr_unpack_row(self->cx, pair->entries[0].row, &row));
    LR_TRY(lr_join_lookup_extend(self->cx, self->lookup, pair->entries[1].row, &row));
    return lr_pack_row(self->cx, &row, out);
}

static lr_status give_pair(held_rows *self, lr_batch *out, lr_fault *fault)
{
    lr_join_pair pair;
    LR_TRY(lr_join_pairs_next(self->pairs, &pair, fault));
    self->counts.unmatched_rows += !pair.has[1];
    if (!pair.has[1] && self->lookup->is_inner) {
        self->counts.filtered_records += lr_join_drop(&self->dropped, &pair.entries[0]);
        return LR_OK;
    }
    lr_context_next_record(self->cx);
    lr_buffer packed = lr_scratch(self->cx);
    const lr_status status = pack_joined(self, &pair, &packed);
    if (status == LR_REJECT)
        return lr_results_add(&self->results, out, pair.entries[0].row, &self->cx->fault);
    LR_TRY(status);
    return lr_results_add(&self->results, out, lr_buffer_view(&packed), NULL);
}

static lr_status flush(void *state, bool has_ended, lr_batch *out, lr_fault *fault)
{
    held_rows *self = state;
    if (has_ended && !self->pairs) {
        LR_TRY(lr_join_table_spill(&self->table, fault));
        LR_TRY(lr_join_pairs_new(&self->table, &self->lookup->table, NULL, &self->environment,
                                 &self->pairs, fault));
    }
    lr_status status = LR_OK;
    while (has_ended && status == LR_OK && !lr_has_enough_results(out))
        status = give_pair(self, out, fault);
    return status == LR_END ? LR_OK : status;
}

static lr_operator_counts take_counts(void *state)
{
    held_rows *self = state;
    const lr_operator_counts counts = self->counts;
    self->counts = (lr_operator_counts){ 0 };
    return counts;
}

static void free_held_rows(void *state)
{
    held_rows *self = state;
    lr_join_pairs_free(self->pairs);
    lr_join_table_release(&self->table);
    lr_results_release(&self->results);
    lr_context_free(self->cx);
}

lr_status lr_join_lookup_open(const lr_node *node, const lr_operator_environment *environment,
                              lr_operator *out, lr_fault *fault)
{
    static const lr_operator_ops ops = { .push = push,
                                         .flush = flush,
                                         .free = free_held_rows,
                                         .pass = pass,
                                         .take_counts = take_counts };
    const lr_join_lookup *lookup = node->settings;
    if (environment->is_fed_by_queue)
        return lr_fail(fault, LR_USAGE,
                       "a queue can only be joined to what fits in memory, and `%.*s` does not; "
                       "raise --max-memory",
                       LR_SHOW(lookup->name));
    lr_context *cx = lr_context_new(environment->limits);
    held_rows *self = cx ? LR_NEW(&cx->lasting, held_rows) : NULL;
    if (!self) {
        lr_context_free(cx);
        return LR_NOMEM;
    }
    *self = (held_rows){ lookup, *environment, cx, .results.name = node->name };
    *out = (lr_operator){ &ops, self };
    return LR_OK;
}
