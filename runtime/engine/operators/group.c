/* Groups are kept in a hash table, each with an accumulator for every aggregate. Once they have
 * taken half of the operator's memory, no group is added. The rows of any other key then go to a
 * sorter, which has the other half and spills to disk. If an aggregate grows with its values, so do
 * the rows of the keys that the table has.
 *
 * At the end the table is sorted and merged with what the sorter gives, a group at a time. So the
 * same accumulators see each group's rows in input order, whether or not they were spilled.
 *
 * One group may have more distinct values than memory holds. So each value that is spilled for
 * `CountDistinct` is an entry of its own, and the sorter brings equal ones together:
 *
 *     the group's key, ROW_ENTRY                                       the packed row
 *     the group's key, VALUE_ENTRY, the aggregate's number, its key    nothing
 */
#include "runtime/engine/operators/group.h"

#include "runtime/engine/operators/key.h"
#include "runtime/engine/operators/recent_keys.h"
#include "runtime/engine/operators/results.h"
#include "runtime/engine/operators/sorter.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/json/print.h"

#include <stdlib.h>

enum { ROW_ENTRY, VALUE_ENTRY };

typedef struct group {
    lr_text key_values; /* packed, as its first row had them */
    lr_accumulator sums[];
} group;

typedef struct grouper {
    const lr_group_settings *settings;
    lr_operator_environment environment;
    lr_key_table groups;
    lr_key_table seen_values;
    uint64_t last_id; /* of an accumulator */
    bool grows;
    lr_buffer key;
    lr_recent_keys recent; /* groups of the table, if there is one key and no aggregate grows */
    lr_sorter *sorter;     /* NULL until memory is full */

    /* For giving out the results. */
    lr_context *cx; /* NULL until that starts */
    lr_buffer header;
    size_t given;   /* of the table's groups */
    bool has_entry; /* the sorter has given one that is yet to be used: */
    lr_text entry_key;
    lr_text entry_row;
    lr_key_table merged; /* the values and the memory of the one group that is being merged */
    lr_results results;
} grouper;

/* ---- Settings ---- */

static lr_status place_column(lr_group_settings *settings, lr_arena *arena, lr_text name,
                              int32_t *place)
{
    *place = LR_MISSING;
    if (!name.data || name.length == 0)
        return LR_OK;
    for (*place = 0; (uint32_t)*place < settings->columns.count; ++*place)
        if (lr_text_equal(settings->columns.items[*place], name))
            return LR_OK;
    return LR_PUSH(arena, settings->columns, name);
}

lr_status lr_group_settings_complete(lr_group_settings *settings, lr_arena *arena)
{
    for (uint32_t i = 0; i < settings->keys.count; i++)
        LR_TRY(LR_PUSH(arena, settings->columns, settings->keys.items[i]));
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        lr_aggregate *each = &settings->aggregates.items[i];
        LR_TRY(place_column(settings, arena, each->column, &each->column_place));
        LR_TRY(place_column(settings, arena, each->condition, &each->condition_place));
    }
    lr_types *types = LR_NEW_ARRAY(arena, lr_types, settings->columns.count);
    if (!(settings->plain_types = types))
        return LR_NOMEM;
    for (uint32_t i = 0; i < settings->columns.count; i++)
        types[i] = LR_A(JSON) - 1;
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        const lr_aggregate *each = &settings->aggregates.items[i];
        if (each->column_place != LR_MISSING)
            types[each->column_place] &=
                lr_aggregate_declarations[each->function].takes | LR_A(NULL);
        if (each->condition_place != LR_MISSING)
            types[each->condition_place] &= LR_A(BOOLEAN) | LR_A(NULL);
    }
    return LR_OK;
}

/* ---- Taking rows. From here on, a row has just the settings' `columns`. ---- */

static lr_status check_aggregate(lr_context *cx, const lr_aggregate *aggregate,
                                 const lr_value *cells)
{
    const lr_aggregate_declaration *declared = &lr_aggregate_declarations[aggregate->function];
    if (aggregate->condition_place != LR_MISSING &&
        !lr_is(cells[aggregate->condition_place], LR_A(BOOLEAN) | LR_A(NULL)))
        return lr_reject(cx, "the condition of `%.*s` is not a boolean but %s",
                         LR_SHOW(aggregate->name),
                         lr_value_describe(cx, cells[aggregate->condition_place]));
    const lr_value value = lr_aggregate_value(aggregate, cells);
    if (LR_LIKELY(lr_is(value, declared->takes | LR_A(NULL))) ||
        !lr_aggregate_counts_row(aggregate, cells))
        return LR_OK;
    return lr_reject(cx, "`%s` cannot take %s of column `%.*s`%s", declared->name,
                     lr_value_describe(cx, value), LR_SHOW(aggregate->column),
                     value.type == LR_STRING ? "; convert it first, with `set-type`" : "");
}

/* A scalar of JSON becomes a plain one. A nested value is tried out here, where a fault in it can
 * still reject its row before any accumulator has changed. */
static lr_status settle_value(lr_context *cx, lr_value *value)
{
    if (lr_is_json(*value, LR_JSON_NULL))
        *value = lr_null();
    if (value->type == LR_JSON)
        LR_TRY(lr_json_unwrap(cx, value->json, value));
    lr_buffer key = lr_scratch(cx);
    return lr_is(*value, LR_CONTAINERS | LR_A(JSON)) ? lr_key_add(cx, *value, &key) : LR_OK;
}

lr_status lr_group_check_row(lr_context *cx, const lr_group_settings *settings, lr_row *row)
{
    LR_TRY(lr_column_list_select(cx, &settings->columns, row, row));
    uint32_t plain_count = 0;
    while (plain_count < settings->columns.count &&
           lr_is(row->cells[plain_count], settings->plain_types[plain_count]))
        plain_count++;
    if (LR_LIKELY(plain_count == settings->columns.count))
        return LR_OK;
    for (uint32_t i = 0; i < settings->columns.count; i++)
        if (LR_UNLIKELY(row->cells[i].type >= LR_JSON))
            LR_TRY(settle_value(cx, &row->cells[i]));
    for (uint32_t i = 0; i < settings->aggregates.count; i++)
        LR_TRY(check_aggregate(cx, &settings->aggregates.items[i], row->cells));
    return LR_OK;
}

static lr_status check_row(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    (void)input;
    LR_TRY(lr_group_check_row(cx, ((const grouper *)state)->settings, rows->rows));
    return LR_HOLD;
}

static lr_status start_group(grouper *self, lr_context *cx, const lr_value *cells, lr_arena *arena,
                             group *out)
{
    lr_buffer packed = lr_scratch(cx);
    for (uint32_t i = 0; cells && i < self->settings->keys.count; i++)
        LR_TRY(lr_pack_value(cx, cells[i], &packed));
    out->key_values = (lr_text){ lr_arena_copy(arena, lr_buffer_view(&packed)), packed.length };
    for (uint32_t i = 0; i < self->settings->aggregates.count; i++)
        out->sums[i] = (lr_accumulator){ ++self->last_id, .kept.arena = arena };
    return out->key_values.data ? LR_OK : LR_NOMEM;
}

/* In a merge, `seen` has an earlier table, and distinct values are counted apart. */
static lr_status add_to_group(const grouper *self, lr_context *cx, group *into,
                              const lr_value *cells, lr_seen_values seen)
{
    for (uint32_t i = 0; i < self->settings->aggregates.count; i++) {
        const lr_aggregate *each = &self->settings->aggregates.items[i];
        if (lr_aggregate_counts_row(each, cells) &&
            !(seen.earlier && each->function == LR_AGGREGATE_COUNT_DISTINCT))
            LR_TRY(lr_accumulate(cx, each->function, &into->sums[i],
                                 lr_aggregate_value(each, cells), seen));
    }
    return LR_OK;
}

static lr_status spill_row(grouper *self, lr_context *cx, const lr_row *row)
{
    const size_t key_length = self->key.length;
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_pack_row(cx, row, &packed));
    lr_buffer_put(&self->key, ROW_ENTRY);
    LR_TRY(lr_buffer_status(&self->key));
    LR_TRY(lr_sorter_add(self->sorter, lr_buffer_view(&self->key), lr_buffer_view(&packed),
                         &cx->fault));
    for (uint32_t i = 0; i < self->settings->aggregates.count; i++) {
        const lr_aggregate *each = &self->settings->aggregates.items[i];
        if (each->function != LR_AGGREGATE_COUNT_DISTINCT ||
            !lr_aggregate_counts_row(each, row->cells))
            continue;
        self->key.length = key_length;
        lr_buffer_put(&self->key, VALUE_ENTRY);
        lr_buffer_append(&self->key, &i, sizeof i);
        LR_TRY(lr_key_add(cx, lr_aggregate_value(each, row->cells), &self->key));
        LR_TRY(lr_sorter_add(self->sorter, lr_buffer_view(&self->key), LR_TEXT(""), &cx->fault));
    }
    return LR_OK;
}

static lr_status take_row(grouper *self, lr_context *cx, const lr_row *row)
{
    const lr_seen_values seen = { &self->seen_values };
    void **recent = self->settings->keys.count == 1 && !self->grows
                        ? lr_recent_keys_place(&self->recent, row->cells[0])
                        : NULL;
    if (recent && *recent)
        return add_to_group(self, cx, *recent, row->cells, seen);
    lr_buffer_clear(&self->key);
    for (uint32_t i = 0; i < self->settings->keys.count; i++)
        LR_TRY(lr_key_add(cx, row->cells[i], &self->key));
    group *found = lr_key_table_find(&self->groups, lr_buffer_view(&self->key));
    if (!found || self->grows) {
        if (!self->sorter &&
            lr_key_table_memory(&self->groups) + lr_key_table_memory(&self->seen_values) >
                self->environment.memory)
            LR_TRY(lr_sorter_new(&self->environment, &self->sorter, &cx->fault));
        if (self->sorter)
            return spill_row(self, cx, row);
    }
    if (!found) {
        found = lr_key_table_add(&self->groups, lr_buffer_view(&self->key));
        LR_TRY(found ? start_group(self, cx, row->cells, &self->groups.arena, found) : LR_NOMEM);
    }
    if (recent)
        *recent = found;
    return add_to_group(self, cx, found, row->cells, seen);
}

/* The rows have been checked, so only a limit can reject one. Part of it may have been added by
 * then, which must not pass for a clean rejection. */
static lr_status take_rows(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    (void)from;
    for (uint32_t i = 0; i < rows.count; i++) {
        const lr_status status = take_row(state, cx, &rows.rows[i]);
        if (LR_UNLIKELY(status != LR_OK))
            return status == LR_REJECT ? LR_IO : status;
    }
    return LR_OK;
}

/* ---- Giving out the results ---- */

static lr_status next_entry(grouper *self)
{
    const lr_status status =
        lr_sorter_next(self->sorter, &self->entry_key, &self->entry_row, &self->cx->fault);
    self->has_entry = status == LR_OK;
    return status == LR_END ? LR_OK : status;
}

lr_status lr_group_pack_header(lr_context *cx, const lr_group_settings *settings, lr_buffer *out)
{
    const uint32_t width = settings->keys.count + settings->aggregates.count;
    lr_text *names = LR_NEW_ARRAY(&cx->arena, lr_text, width);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < width; i++)
        names[i] = i < settings->keys.count
                       ? settings->keys.items[i]
                       : settings->aggregates.items[i - settings->keys.count].name;
    lr_pack_header(names, width, out);
    return lr_buffer_status(out);
}

static lr_status start_results(grouper *self)
{
    const lr_group_settings *settings = self->settings;
    lr_limits limits = *self->environment.limits;
    limits.steps = UINT64_MAX;
    lr_context *cx = self->cx = lr_context_new(&limits);
    LR_TRY(cx ? lr_group_pack_header(cx, settings, &self->header) : LR_NOMEM);
    if (settings->keys.count == 0 && self->groups.count == 0) {
        group *only = lr_key_table_add(&self->groups, LR_TEXT(""));
        LR_TRY(only ? start_group(self, cx, NULL, &self->groups.arena, only) : LR_NOMEM);
    }
    lr_key_table_sort(&self->groups);
    return self->sorter ? next_entry(self) : LR_OK;
}

static lr_status merge_value_entry(grouper *self, group *into, size_t key_length)
{
    if (lr_text_equal(self->entry_key, lr_buffer_view(&self->key)))
        return LR_OK;
    lr_buffer_clear(&self->key);
    lr_buffer_text(&self->key, self->entry_key);
    LR_TRY(lr_buffer_status(&self->key));
    const size_t number_at = key_length + 1;
    return lr_count_unless_seen(
        self->cx, &into->sums[lr_load32(self->entry_key.data + number_at)],
        lr_text_slice(self->entry_key, number_at + sizeof(uint32_t), self->entry_key.length),
        &self->seen_values);
}

static lr_text key_of_row_entry(const grouper *self)
{
    return lr_text_slice(self->entry_key, 0, self->entry_key.length - 1);
}

/* Adds the sorter's next group to `*into`, or makes a new group of it if that is NULL. */
static lr_status merge_group(grouper *self, group **into)
{
    lr_context *cx = self->cx;
    lr_arena *arena = &self->merged.arena;
    const lr_text key = { lr_arena_copy(arena, key_of_row_entry(self)),
                          self->entry_key.length - 1 };
    if (!key.data)
        return LR_NOMEM;
    for (uint32_t i = 0; *into && i < self->settings->aggregates.count; i++)
        (*into)->sums[i].kept.arena = arena;
    lr_buffer_clear(&self->key);
    do {
        lr_context_next_record(cx);
        lr_row row;
        if (*into && self->entry_key.data[key.length] == VALUE_ENTRY) {
            LR_TRY(merge_value_entry(self, *into, key.length));
        } else {
            LR_TRY(lr_unpack_row(cx, self->entry_row, &row));
            if (!*into) {
                *into = lr_arena_alloc(arena, self->groups.value_size);
                LR_TRY(*into ? start_group(self, cx, row.cells, arena, *into) : LR_NOMEM);
            }
            LR_TRY(add_to_group(self, cx, *into, row.cells,
                                (lr_seen_values){ &self->merged, &self->seen_values }));
        }
        LR_TRY(next_entry(self));
    } while (self->has_entry && lr_text_starts_with(self->entry_key, key));
    return LR_OK;
}

lr_status lr_group_pack_totals(lr_context *cx, const lr_group_settings *settings,
                               const lr_accumulator *sums, lr_buffer *out)
{
    lr_fault failure;
    bool has_failed = false;
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        const lr_aggregate *each = &settings->aggregates.items[i];
        lr_value value = lr_null();
        lr_status status = lr_aggregate_result(cx, each->function, &sums[i], &value);
        if (status == LR_OK && each->gives_int && value.type == LR_LONG) {
            if (value.integer == (int32_t)value.integer)
                value.type = LR_INT;
            else
                status = lr_reject(cx, "the sum is too large for an int; make the field a long");
        }
        if (status == LR_REJECT)
            lr_fault_set(&failure, cx->fault.code, "in `%.*s`, %s", LR_SHOW(each->name),
                         cx->fault.message);
        else
            LR_TRY(status);
        has_failed |= status == LR_REJECT;
        LR_TRY(lr_pack_value(cx, value, out));
    }
    if (has_failed)
        cx->fault = failure;
    return has_failed ? LR_REJECT : LR_OK;
}

static lr_status give_group(grouper *self, const group *done, lr_batch *out)
{
    lr_context *cx = self->cx;
    lr_context_next_record(cx);
    lr_buffer row = lr_scratch(cx);
    lr_buffer_text(&row, lr_buffer_view(&self->header));
    lr_buffer_text(&row, done->key_values);
    const lr_status status = lr_group_pack_totals(cx, self->settings, done->sums, &row);
    LR_TRY(status == LR_OK || status == LR_REJECT ? lr_buffer_status(&row) : status);
    return lr_results_add(&self->results, out, lr_buffer_view(&row),
                          status == LR_REJECT ? &cx->fault : NULL);
}

static lr_status give_groups(grouper *self, lr_batch *out)
{
    if (!self->cx)
        LR_TRY(start_results(self));
    while (!lr_has_enough_results(out) && (self->has_entry || self->given < self->groups.count)) {
        group *next = self->given < self->groups.count
                          ? lr_key_table_sorted_value(&self->groups, self->given)
                          : NULL;
        const int32_t order = !self->has_entry ? -1
                              : !next          ? 1
                                      : lr_key_compare(lr_key_table_key_of(&self->groups, next),
                                                       key_of_row_entry(self));
        if (order > 0)
            next = NULL;
        else
            self->given++;
        if (order >= 0)
            LR_TRY(merge_group(self, &next));
        LR_TRY(give_group(self, next, out));
        if (self->merged.count > 0)
            lr_key_table_release(&self->merged);
        lr_arena_reset(&self->merged.arena);
    }
    return LR_OK;
}

static lr_status flush_groups(void *state, bool has_ended, lr_batch *out, lr_fault *fault)
{
    grouper *self = state;
    const lr_status status = has_ended ? give_groups(self, out) : LR_OK;
    if (status != LR_OK && self->cx)
        *fault = self->cx->fault;
    return status == LR_REJECT ? LR_IO : status;
}

static void free_grouper(void *state)
{
    grouper *self = state;
    lr_sorter_free(self->sorter);
    lr_key_table_release(&self->groups);
    lr_key_table_release(&self->seen_values);
    lr_key_table_release(&self->merged);
    lr_buffer_release(&self->key);
    lr_buffer_release(&self->header);
    lr_results_release(&self->results);
    lr_context_free(self->cx);
    free(self);
}

lr_status lr_group_open(const lr_node *node, const lr_operator_environment *environment,
                        lr_operator *out, lr_fault *fault)
{
    (void)fault;
    static const lr_operator_ops ops = { take_rows, flush_groups, .free = free_grouper,
                                         .pass = check_row };
    const lr_group_settings *settings = node->settings;
    grouper *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (grouper){ settings,
                       *environment,
                       { sizeof(group) + settings->aggregates.count * sizeof(lr_accumulator) },
                       .results.name = node->name };
    self->environment.memory /= 2;
    for (uint32_t i = 0; i < settings->aggregates.count; i++)
        self->grows |= lr_aggregate_grows(settings->aggregates.items[i].function);
    *out = (lr_operator){ &ops, self };
    return LR_OK;
}
