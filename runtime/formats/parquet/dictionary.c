#include "runtime/formats/parquet/dictionary.h"

#include "runtime/base/hash.h"
#include "runtime/formats/parquet/vectors.h"

#include <stdlib.h>

/* The first two are DuckDB's own rules. The last keeps a hash table within a core's cache. */
enum { MIN_REPEATS = 5, MAX_DICTIONARY_BYTES = 1 << 20, MAX_ENTRIES = 16384 };

/* So many rows are taken a column at a time, and stay in the cache meanwhile. */
enum { BLOCK_ROWS = 512 };

uint32_t lr_parquet_max_entries(uint64_t row_count)
{
    const uint64_t count = row_count / MIN_REPEATS;
    return count < MAX_ENTRIES ? (uint32_t)count : MAX_ENTRIES;
}

/* ---- Finding ---- */

static const char *skip_value(const lr_parquet_column *column, const char *at)
{
    if (!*at++)
        return at;
    if (column->width > 0)
        return at + column->width;
    const bool is_struct = column->storage == DUCKDB_STRUCT;
    const uint32_t count = is_struct ? column->child_count : lr_parquet_take_count(&at);
    if (column->child_count == 0)
        return at + count;
    for (uint32_t i = 0; i < count; i++)
        at = skip_value(&column->children[is_struct ? i : 0], at);
    return at;
}

/* Gives 0 if the dictionary cannot take it. The name of an enum's value ends at a NUL. */
static uint16_t add_entry(lr_parquet_dictionary *self, duckdb_string string)
{
    const lr_text text = lr_duckdb_text(&string);
    self->size += text.length;
    if (self->count == self->max_count || self->size > MAX_DICTIONARY_BYTES ||
        memchr(text.data, '\0', text.length))
        return 0;
    self->entries[self->count] = string;
    return (uint16_t)++self->count;
}

static inline uint16_t code_of(lr_parquet_dictionary *self, const duckdb_string *string,
                               uint64_t seed)
{
    const bool is_short = string->length <= DUCKDB_MAX_INLINE_LENGTH;
    const uint64_t head = lr_load64(string);
    const uint64_t tail = lr_load64(&string->data);
    uint64_t slot = is_short ? lr_hash_mix(head ^ seed, tail + seed)
                             : lr_hash_text(lr_duckdb_text(string), seed);
    for (; self->slots[slot &= self->slot_mask] != 0; slot++) {
        const duckdb_string *entry = &self->entries[self->slots[slot] - 1];
        if (lr_load64(entry) == head &&
            (is_short ? lr_load64(&entry->data) == tail
                      : memcmp(entry->data, string->data, string->length) == 0))
            return self->slots[slot];
    }
    return self->slots[slot] = add_entry(self, *string);
}

/* Moves each row's pointer past the column. */
static void scan_column(lr_parquet_dictionary *self, const lr_parquet_column *column,
                        uint64_t first_row, const char **rows, uint64_t row_count, uint64_t seed)
{
    uint64_t row = 0;
    for (; row < row_count && self->is_used; row++) {
        uint16_t code = 0;
        if (*rows[row]++) {
            duckdb_string string;
            rows[row] = lr_parquet_take_string(rows[row], &string);
            code = code_of(self, &string, seed);
            self->is_used = code != 0;
        }
        self->codes[first_row + row] = code;
    }
    for (; row < row_count; row++)
        rows[row] = skip_value(column, rows[row]);
}

static lr_status start_dictionary(uint64_t row_count, lr_arena *arena, lr_parquet_dictionary *out)
{
    out->is_used = true;
    out->max_count = lr_parquet_max_entries(row_count);
    while (out->slot_mask + 1 < 4 * (uint64_t)out->max_count)
        out->slot_mask = 2 * out->slot_mask + 1;
    out->entries = lr_arena_alloc(arena, out->max_count * sizeof *out->entries);
    out->codes = lr_arena_alloc(arena, row_count * sizeof *out->codes);
    out->slots = LR_NEW_ARRAY(arena, uint16_t, out->slot_mask + 1);
    return out->entries && out->codes && out->slots ? LR_OK : LR_NOMEM;
}

lr_status lr_parquet_find_dictionaries(const lr_parquet_column *columns, uint32_t column_count,
                                       const char *const *rows, uint64_t row_count, lr_arena *arena,
                                       lr_parquet_dictionary **out)
{
    lr_parquet_dictionary *found = LR_NEW_ARRAY(arena, lr_parquet_dictionary, column_count);
    if (!(*out = found))
        return LR_NOMEM;
    for (uint32_t i = 0; i < column_count; i++)
        if (columns[i].storage == DUCKDB_VARCHAR)
            LR_TRY(start_dictionary(row_count, arena, &found[i]));
    uint64_t seed = 0;
    arc4random_buf(&seed, sizeof seed);
    uint32_t end = column_count;
    for (uint64_t first = 0; first < row_count && end > 0; first += BLOCK_ROWS) {
        const char *block[BLOCK_ROWS];
        const uint64_t count = row_count - first < BLOCK_ROWS ? row_count - first : BLOCK_ROWS;
        memcpy((void *)block, (const void *)(rows + first), count * sizeof *block);
        while (end > 0 && !found[end - 1].is_used)
            end--;
        for (uint32_t i = 0; i < end; i++)
            scan_column(&found[i], &columns[i], first, block, count, seed);
    }
    for (uint32_t i = 0; i < column_count; i++)
        found[i].is_used &= found[i].count > 0;
    return LR_OK;
}

/* ---- Giving ---- */

duckdb_logical_type *lr_parquet_enum_type(const lr_duckdb *api,
                                          const lr_parquet_dictionary *dictionary)
{
    lr_arena arena = { 0 };
    const char **names = LR_NEW_ARRAY(&arena, const char *, dictionary->count);
    uint32_t count = 0;
    while (names && count < dictionary->count &&
           (names[count] = lr_arena_copy(&arena, lr_duckdb_text(&dictionary->entries[count]))))
        count++;
    duckdb_logical_type *type =
        count == dictionary->count ? api->duckdb_create_enum_type(names, count) : NULL;
    lr_arena_release(&arena);
    return type;
}

void lr_parquet_fill_enum(const lr_duckdb *api, const lr_parquet_dictionary *dictionary,
                          uint64_t first_row, duckdb_vector *vector, const char **rows,
                          uint64_t row_count)
{
    const bool is_narrow = dictionary->count <= UINT8_MAX;
    const uint16_t *codes = dictionary->codes + first_row;
    void *data = api->duckdb_vector_get_data(vector);
    uint64_t *validity = NULL;
    for (uint64_t row = 0; row < row_count; row++) {
        if (codes[row] == 0) {
            if (!validity) {
                api->duckdb_vector_ensure_validity_writable(vector);
                validity = api->duckdb_vector_get_validity(vector);
            }
            lr_duckdb_set_null(validity, row);
            rows[row]++;
            continue;
        }
        if (is_narrow)
            ((uint8_t *)data)[row] = (uint8_t)(codes[row] - 1);
        else
            ((uint16_t *)data)[row] = (uint16_t)(codes[row] - 1);
        rows[row] += 1 + sizeof(uint32_t) + lr_load32(rows[row] + 1);
    }
}
