/* In memory and in the file alike, an entry is a header, its key and its row. So a place means the
 * same in both, and spilling is one copy. */
#include "runtime/engine/operators/join_table.h"

enum {
    INDEX_BYTES_PER_KEY = 120, /* besides the key itself, while the index is growing */
    SMALL_TABLE_BYTES = 1 << 20,
    SHORT_READ_BYTES = 512,
    LONG_READ_BYTES = 128 << 10,
};

typedef struct header {
    uint64_t number : 62;
    uint64_t starts_record : 1;
    uint64_t ends_record : 1;
    uint64_t next_match;
    uint32_t key_length;
    uint32_t row_length;
} header;

static uint64_t size_of(const lr_join_table *table)
{
    return table->is_spilled ? table->file.size : table->memory.length;
}

static lr_status move_to_file(lr_join_table *table, lr_fault *fault)
{
    table->is_spilled = true;
    const lr_status status =
        lr_spill_buffer_add(&table->file, lr_buffer_view(&table->memory), fault);
    lr_buffer_release(&table->memory);
    return status;
}

lr_status lr_join_table_add(lr_join_table *table, const lr_join_entry *entry, lr_fault *fault)
{
    if (entry->key.length > UINT32_MAX || entry->row.length > UINT32_MAX)
        return LR_NOMEM;
    const header head = { table->count++, entry->starts_record, entry->ends_record,
                          .key_length = (uint32_t)entry->key.length,
                          .row_length = (uint32_t)entry->row.length };
    const lr_text parts[] = { { (const char *)&head, sizeof head }, entry->key, entry->row };
    for (size_t i = 0; i < LR_COUNT(parts); i++) {
        if (table->is_spilled)
            LR_TRY(lr_spill_buffer_add(&table->file, parts[i], fault));
        else
            lr_buffer_text(&table->memory, parts[i]);
    }
    LR_TRY(lr_buffer_status(&table->memory));
    table->index_memory += INDEX_BYTES_PER_KEY + entry->key.length;
    if (!table->is_spilled && table->memory.length + table->index_memory > table->max_memory)
        return move_to_file(table, fault);
    return LR_OK;
}

lr_status lr_join_table_push(lr_join_table *table, lr_context *cx, const lr_provenance *from,
                             lr_rows rows, lr_join_entry_maker *make, void *user)
{
    lr_join_entry *entries = LR_NEW_ARRAY(&cx->arena, lr_join_entry, rows.count);
    if (!entries)
        return LR_NOMEM;
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(make(user, cx, &rows.rows[i], &entries[i]));
    entries[0].starts_record = entries[rows.count - 1].ends_record = from->is_only_use;
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(lr_join_table_add(table, &entries[i], &cx->fault));
    return LR_OK;
}

static lr_join_entry entry_at(const char *bytes, uint64_t place)
{
    header head;
    memcpy(&head, bytes, sizeof head);
    const char *key = bytes + sizeof head;
    return (lr_join_entry){ .key = { key, head.key_length },
                            .row = { key + head.key_length, head.row_length },
                            .number = head.number,
                            .place = place,
                            .end = place + sizeof head + head.key_length + head.row_length,
                            .next_match = head.next_match,
                            .starts_record = head.starts_record,
                            .ends_record = head.ends_record };
}

lr_join_entry lr_join_table_entry(const lr_join_table *table, uint64_t place)
{
    return entry_at(table->memory.data + place, place);
}

/* A small table keeps a copy of each row just after its key, which spares a search a cache miss. */
static lr_join_matches *add_key(lr_join_table *table, const lr_join_entry *entry)
{
    lr_join_matches *matches = lr_key_table_add(&table->index, entry->key);
    const char *row = table->memory.length <= SMALL_TABLE_BYTES
                          ? lr_arena_copy(&table->index.arena, entry->row)
                          : entry->row.data;
    if (!matches || !row)
        return NULL;
    *matches = (lr_join_matches){ .first = entry->place,
                                  .first_number = entry->number,
                                  .first_row = { row, entry->row.length } };
    return matches;
}

lr_status lr_join_table_index(lr_join_table *table, lr_fault *fault)
{
    if (table->is_spilled)
        return lr_join_table_spill(table, fault);
    table->index.value_size = sizeof(lr_join_matches);
    for (lr_join_entry entry = { 0 }; entry.end < table->memory.length;) {
        entry = lr_join_table_entry(table, entry.end);
        if (entry.key.length == 0)
            continue;
        lr_join_matches *matches = lr_key_table_find(&table->index, entry.key);
        if (matches)
            memcpy(table->memory.data + matches->last + offsetof(header, next_match), &entry.place,
                   sizeof entry.place);
        else if (!(matches = add_key(table, &entry)))
            return LR_NOMEM;
        matches->last = entry.place;
        matches->count++;
    }
    table->is_indexed = true;
    return LR_OK;
}

lr_status lr_join_table_spill(lr_join_table *table, lr_fault *fault)
{
    if (!table->is_spilled)
        LR_TRY(move_to_file(table, fault));
    return lr_spill_buffer_seal(&table->file, fault);
}

void lr_join_table_release(lr_join_table *table)
{
    lr_buffer_release(&table->memory);
    lr_spill_buffer_release(&table->file);
    lr_key_table_release(&table->index);
    *table = (lr_join_table){ table->max_memory };
}

/* ---- Reading ---- */

/* Brings those bytes of the file into the window. A reader that goes on from where it was is given
 * much more, since it will want that next. */
static lr_status fetch(lr_join_reader *reader, uint64_t place, size_t size, lr_fault *fault)
{
    lr_buffer *window = &reader->window;
    const bool is_near =
        place >= reader->window_start && place <= reader->window_start + window->length;
    if (is_near && place + size <= reader->window_start + window->length)
        return LR_OK;
    const size_t ahead = is_near ? 2 * window->length + SHORT_READ_BYTES : SHORT_READ_BYTES;
    const uint64_t wanted = size + (ahead < LONG_READ_BYTES ? ahead : LONG_READ_BYTES);
    const uint64_t left = reader->table->file.size - place;
    const size_t length = wanted < left ? wanted : left;
    lr_buffer_clear(window);
    char *bytes = lr_buffer_reserve(window, length);
    if (!bytes)
        return LR_NOMEM;
    LR_TRY(lr_spill_buffer_read(&reader->table->file, place, bytes, length, fault));
    window->length = length;
    reader->window_start = place;
    return LR_OK;
}

lr_status lr_join_read(lr_join_reader *reader, uint64_t place, lr_join_entry *out, lr_fault *fault)
{
    const lr_join_table *table = reader->table;
    if (place == size_of(table))
        return LR_END;
    if (!table->is_spilled) {
        *out = lr_join_table_entry(table, place);
        return LR_OK;
    }
    header head;
    LR_TRY(fetch(reader, place, sizeof head, fault));
    memcpy(&head, reader->window.data + (place - reader->window_start), sizeof head);
    LR_TRY(fetch(reader, place, sizeof head + head.key_length + head.row_length, fault));
    *out = entry_at(reader->window.data + (place - reader->window_start), place);
    return LR_OK;
}

void lr_join_reader_release(lr_join_reader *reader)
{
    lr_buffer_release(&reader->window);
}

bool lr_join_drop(lr_dropped_rows *dropped, const lr_join_entry *entry)
{
    const bool is_whole =
        entry->starts_record || (dropped->is_whole && dropped->end == entry->place);
    *dropped = (lr_dropped_rows){ entry->end, is_whole && !entry->ends_record };
    return is_whole && entry->ends_record;
}
