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

/* Gives an array with a vector for each column. LR_MISMATCH: the chunk has other types. */
lr_status lr_parquet_view_chunk(const lr_duckdb *api, duckdb_chunk *chunk,
                                const lr_parquet_column *columns, uint32_t count, lr_arena *arena,
                                lr_parquet_vector **out);

/* Appends the value of each vector. Gives false if a list's items are not all there. */
bool lr_parquet_read_row(const lr_parquet_vector *vectors, uint32_t count, uint64_t row,
                         lr_buffer *out);

/* How many bytes past the end of the rows the next function may look at. */
enum { LR_PARQUET_PADDING = sizeof(duckdb_string) };

/* Fills an empty vector with the next value of each row, and moves each row's pointer past it.
 * The vector borrows the rows' text. */
lr_status lr_parquet_fill_vector(const lr_duckdb *api, lr_parquet_vector *vector, const char **rows,
                                 uint64_t row_count);

/* The caller destroys it. NULL when memory runs out. */
duckdb_logical_type *lr_parquet_vector_type(const lr_duckdb *api, const lr_parquet_column *column);
