/* Text columns whose values repeat, as DuckDB's enums.
 *
 * Finding a dictionary takes DuckDB a third of its time for a table of short strings, because it
 * hashes each value twice. An enum it writes as a dictionary as it stands. So the dictionaries are
 * found here, in one pass over the stored rows (column.h), and the file is the same in kind. */
#pragma once

#include "runtime/formats/parquet/column.h"

typedef struct lr_parquet_dictionary {
    bool is_used; /* if not, the column is given to DuckDB as it is, and the rest means nothing */
    uint32_t count;
    uint32_t max_count;
    size_t size; /* of all the entries' text */
    duckdb_string *entries;
    uint16_t *codes; /* for each row: 0 for null, or else its entry's place from 1 */
    uint16_t *slots; /* a hash table of codes */
    uint64_t slot_mask;
} lr_parquet_dictionary;

/* The most entries for which a column of that many rows is worth a dictionary. */
uint32_t lr_parquet_max_entries(uint64_t row_count);

/* Gives an array with one for each column. Each row's pointer is at its value of the first. */
lr_status lr_parquet_find_dictionaries(const lr_parquet_column *columns, uint32_t column_count,
                                       const char *const *rows, uint64_t row_count, lr_arena *arena,
                                       lr_parquet_dictionary **out);

/* These two stand in for their like in vectors.h. `first_row` is that of `rows` in the codes. */
duckdb_logical_type *lr_parquet_enum_type(const lr_duckdb *api,
                                          const lr_parquet_dictionary *dictionary);
void lr_parquet_fill_enum(const lr_duckdb *api, const lr_parquet_dictionary *dictionary,
                          uint64_t first_row, duckdb_vector *vector, const char **rows,
                          uint64_t row_count);
