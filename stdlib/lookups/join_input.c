/* The table's columns are all those that any row has, but the keys, in the order in which they
 * first came. So an entry's row ends early if a later row brought more columns. */
#include "stdlib/lookups/join_input.h"

#include "runtime/base/capacity.h"
#include "runtime/connectors/address.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/framer.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/packed/packed.h"

#include <inttypes.h>

enum { READ_TIMEOUT_MS = 1000 };

typedef struct reader {
    lr_context *owner; /* of the resource */
    lr_context *cx;    /* for its records */
    lr_join_resource *resource;
    lr_key_table numbers; /* of the columns, by name */
    bool *has_key;        /* for each key column: some row had it */
} reader;

static lr_status number_of(reader *self, lr_text name, int32_t *out)
{
    lr_arena *arena = &self->owner->arena;
    lr_column_list *columns = &self->resource->lookup.columns;
    int32_t *number = lr_key_table_find(&self->numbers, name);
    if (!number) {
        if (columns->count >= self->cx->limits.columns)
            return lr_reject_limit(self->cx, columns);
        const lr_text copy = { lr_arena_copy(arena, name), name.length };
        if (!copy.data || !(number = lr_key_table_add(&self->numbers, name)))
            return LR_NOMEM;
        *number = (int32_t)columns->count;
        LR_TRY(LR_PUSH(arena, *columns, copy));
        LR_TRY(LR_PUSH(arena, self->resource->types, 0));
    }
    *out = *number;
    return LR_OK;
}

/* For each of the row's slots, the number of its column in the table, or LR_MISSING for a key. */
static lr_status find_numbers(reader *self, const lr_row *row, const int32_t **out)
{
    lr_shapes *shapes = &self->cx->shapes;
    const lr_column_list *keys = &self->resource->lookup.table_keys;
    if ((*out = lr_shapes_cached(shapes, row->shape->id, self)))
        return LR_OK;
    const int32_t *key_slots = lr_column_list_slots(self->cx, keys, row);
    int32_t *numbers = LR_NEW_ARRAY(&shapes->arena, int32_t, lr_row_width(row));
    if (!key_slots || !numbers)
        return LR_NOMEM;
    for (uint32_t i = 0; i < keys->count; i++) {
        self->has_key[i] |= key_slots[i] != LR_MISSING;
        if (key_slots[i] != LR_MISSING)
            numbers[key_slots[i]] = LR_MISSING;
    }
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++)
        if (numbers[slot] != LR_MISSING)
            LR_TRY(number_of(self, lr_row_name(row, slot), &numbers[slot]));
    lr_shapes_cache(shapes, row->shape->id, self, numbers);
    *out = numbers;
    return LR_OK;
}

static lr_status pack_columns(reader *self, const lr_row *row, lr_buffer *out)
{
    lr_context *cx = self->cx;
    const int32_t *numbers = NULL;
    LR_TRY(find_numbers(self, row, &numbers));
    const uint32_t count = self->resource->lookup.columns.count;
    const lr_value **cells = LR_NEW_ARRAY(&cx->arena, const lr_value *, count);
    if (!cells)
        return LR_NOMEM;
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        if (numbers[slot] == LR_MISSING)
            continue;
        if (cells[numbers[slot]])
            return lr_reject(cx, "two columns are named `%.*s`", LR_SHOW(lr_row_name(row, slot)));
        cells[numbers[slot]] = &row->cells[slot];
    }
    for (uint32_t i = 0; i < count; i++) {
        lr_value value = cells[i] ? *cells[i] : lr_null();
        LR_TRY(lr_pack_value(cx, value, out));
        if (value.type == LR_LAZY_SCALAR)
            LR_TRY(lr_value_resolve(cx, &value));
        self->resource->types.items[i] |=
            value.type == LR_LAZY_CONTAINER ? LR_A(JSON) : (lr_types)1 << value.type;
    }
    return LR_OK;
}

static lr_status add_record(reader *self, lr_decoder *decoder, const lr_record *record)
{
    lr_context *cx = self->cx;
    lr_join_lookup *lookup = &self->resource->lookup;
    lr_context_next_record(cx);
    lr_row row;
    lr_row keys;
    lr_join_entry entry = { 0 };
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_decode(decoder, record, &row));
    LR_TRY(lr_column_list_select(cx, &lookup->table_keys, &row, &keys));
    for (uint32_t i = 0; i < lookup->table_keys.count; i++)
        LR_TRY(lr_key_kinds_add(cx, keys.cells[i], &lookup->kinds[i]));
    LR_TRY(lr_join_key(cx, keys.cells, lookup->table_keys.count, false, &entry.key));
    LR_TRY(pack_columns(self, &row, &packed));
    entry.row = lr_buffer_view(&packed);
    return entry.key.length > 0 ? lr_join_table_add(&lookup->table, &entry, &cx->fault) : LR_OK;
}

/* A file that has only its header still gives the columns. */
static lr_status add_header(reader *self, const lr_origin *origin)
{
    lr_context_next_record(self->cx);
    lr_row row = lr_row_empty(self->cx);
    for (uint32_t i = 0; i < origin->column_count; i++)
        LR_TRY(lr_row_add_named(self->cx, &row, origin->columns[i], lr_null()));
    const int32_t *numbers = NULL;
    return find_numbers(self, &row, &numbers);
}

static lr_status add_batch(reader *self, const lr_batch *batch)
{
    lr_decoder decoder = lr_decoder_for(self->cx, batch, false);
    LR_TRY(add_header(self, batch->origin));
    for (size_t i = 0; i < batch->count; i++) {
        const lr_status status = add_record(self, &decoder, &batch->records[i]);
        if (status == LR_REJECT)
            return lr_reject(self->cx, "record %" PRIu64 " of %s: %s", batch->first_record + i,
                             batch->origin->name, self->cx->fault.message);
        if (status != LR_DROP)
            LR_TRY(status);
    }
    return LR_OK;
}

static lr_status add_source(reader *self, lr_source *source)
{
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK) {
        lr_batch_clear(&batch);
        status = source->ops->read(source, &batch, READ_TIMEOUT_MS, &self->cx->fault);
        if (status == LR_OK && batch.count > 0)
            status = add_batch(self, &batch);
    }
    lr_batch_release(&batch);
    return status == LR_END ? LR_OK : status;
}

static lr_status check_keys(const reader *self)
{
    const lr_join_lookup *lookup = &self->resource->lookup;
    lr_buffer names = lr_scratch(self->cx);
    for (uint32_t i = 0; i < lookup->columns.count && names.length < LR_FAULT_SIZE; i++)
        lr_buffer_printf(&names, "%s`%.*s`", i > 0 ? ", " : "", LR_SHOW(lookup->columns.items[i]));
    for (uint32_t i = 0; names.length > 0 && i < lookup->table_keys.count; i++)
        if (!self->has_key[i])
            return lr_reject(self->cx, "it has no column `%.*s`, but has %.*s",
                             LR_SHOW(lookup->table_keys.items[i]), (int)names.length, names.data);
    return LR_OK;
}

static lr_status add_contents(reader *self, const lr_resource *file)
{
    lr_fault *fault = &self->cx->fault;
    lr_framer *framer = NULL;
    lr_batch batch = { 0 };
    lr_text rest = file->contents;
    lr_status status = lr_framer_new(&(lr_read_options){ .limits = &self->cx->limits }, file->path,
                                     &framer, fault);
    while (status == LR_OK) {
        lr_batch_clear(&batch);
        if (!lr_framer_needs_input(framer))
            status = lr_framer_next(framer, &batch, fault);
        else if (rest.length > 0)
            status = lr_framer_push(framer, &rest);
        else
            lr_framer_end(framer);
        if (status == LR_OK && batch.count > 0)
            status = add_batch(self, &batch);
    }
    lr_batch_release(&batch);
    lr_framer_free(framer);
    return status == LR_END ? LR_OK : status;
}

static lr_status add_address(reader *self, const char *address)
{
    lr_fault *fault = &self->cx->fault;
    if (lr_is_queue(address))
        return lr_fail(fault, LR_USAGE, "a queue has no end; `lariat copy` it to a file first");
    const lr_source_options options = { .environment.memory_budget = lr_memory_budget(),
                                        .read_options.limits = &self->cx->limits };
    lr_source *source = NULL;
    LR_TRY(lr_source_open(&address, 1, &options, &source, fault));
    const lr_status status = add_source(self, source);
    lr_fault ignored;
    (void)source->ops->close(source, &ignored);
    return status;
}

/* A failed export leaves an empty file, with which no row would find a match. */
static lr_status check_header(const reader *self, const char *name)
{
    const bool needs_header =
        lr_is_delimited(lr_input_format_for(&(lr_read_options){ 0 }, name, false));
    if (needs_header && self->resource->lookup.columns.count == 0 && !self->has_key[0])
        return lr_reject(self->cx, "it is empty, and has not even a header");
    return LR_OK;
}

static lr_status read_input(reader *self, const lr_resource *input)
{
    lr_fault *fault = &self->cx->fault;
    const lr_status status =
        input->contents.data ? add_contents(self, input) : add_address(self, input->path);
    const bool advises_option = (status == LR_IO || status == LR_REJECT) &&
                                strstr(fault->message, " --") && !strstr(fault->message, " --max-");
    if (advises_option)
        return lr_fail(
            fault, status,
            "%s. Such options do not reach a resource, so `lariat copy` it with them first",
            fault->message);
    LR_TRY(status);
    LR_TRY(check_header(self, input->path));
    LR_TRY(check_keys(self));
    return lr_join_table_index(&self->resource->lookup.table, fault);
}

static void release_table(void *table)
{
    lr_join_table_release(table);
}

lr_status lr_join_resource_read(lr_context *cx, const lr_resource *input,
                                lr_join_resource *resource)
{
    lr_join_lookup *lookup = &resource->lookup;
    lookup->table.max_memory = lr_operator_memory(&cx->limits);
    lookup->kinds = LR_NEW_ARRAY(&cx->arena, lr_key_kinds, lookup->table_keys.count);
    LR_TRY(lr_arena_defer(&cx->arena, release_table, &lookup->table));
    reader self = { cx,
                    lr_context_new(&cx->limits),
                    resource,
                    { sizeof(int32_t) },
                    LR_NEW_ARRAY(&cx->arena, bool, lookup->table_keys.count) };
    const lr_status status =
        self.cx && self.has_key && lookup->kinds ? read_input(&self, input) : LR_NOMEM;
    if (self.cx)
        cx->fault = self.cx->fault;
    lr_key_table_release(&self.numbers);
    lr_context_free(self.cx);
    return status;
}
