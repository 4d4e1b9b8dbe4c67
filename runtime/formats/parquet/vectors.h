/* Moving stored values (column.h) into and out of DuckDB's vectors, through the vectors' own arrays
 * and so without a call to DuckDB for each value. */
#pragma once

#include "runtime/formats/parquet/column.h"

/* One of DuckDB's vectors, with its children, for as long as its chunk lasts. */
typedef struct lr_parquet_vector {
    const lr_parquet_column *column;
    duckdb_vector *handle;
    char *data;
    uint64_t *validity;
    struct lr_parquet_vector *children;
    uint64_t item_count; /* these two are of all the lists together */
    uint64_t item_capacity;
} lr_parquet_vector;

/* LR_MISMATCH: the vector has another type than the column's. */
lr_status lr_parquet_view_vector(const lr_duckdb *api, duckdb_vector *handle,
                                 const lr_parquet_column *column, lr_arena *arena,
                                 lr_parquet_vector *out);

/* Appends the value of each vector. Gives false if a list's items are not all there. */
bool lr_parquet_read_row(const lr_parquet_vector *vectors, uint32_t count, uint64_t row,
                         lr_buffer *out);

/* How many bytes past the end of the rows the next two functions may look at. */
enum { LR_PARQUET_PADDING = sizeof(duckdb_string) };

/* Gives the end of a stored length and text. Those start as DuckDB's short strings do, which
 * must however end in zeros. A long string borrows the text. */
static inline const char *lr_parquet_take_string(const char *at, duckdb_string *out)
{
    static const uint64_t masks[] = { UINT64_MAX, UINT64_MAX, 0, 0 };
    const uint32_t length = lr_load32(at);
    uint64_t words[] = { lr_load64(at), (uintptr_t)(at + sizeof length) };
    if (length <= DUCKDB_MAX_INLINE_LENGTH) {
        const char *mask = (const char *)masks + DUCKDB_MAX_INLINE_LENGTH - length;
        words[0] &= lr_load64(mask);
        words[1] = lr_load64(at + sizeof *words) & lr_load64(mask + sizeof *words);
    }
    memcpy(out, words, sizeof words);
    return at + sizeof length + length;
}

/* Fills an empty vector with the next value of each row, and moves each row's pointer past it.
 * The vector borrows the rows' text. */
lr_status lr_parquet_fill_vector(const lr_duckdb *api, lr_parquet_vector *vector, const char **rows,
                                 uint64_t row_count);

/* The caller destroys it. NULL when memory runs out. */
duckdb_logical_type *lr_parquet_vector_type(const lr_duckdb *api, const lr_parquet_column *column);
