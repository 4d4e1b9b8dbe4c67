/* Opening a DuckDB database that is confined: it is in memory, works in its caller's thread, never
 * installs or loads an extension, and can reach no file but those that its options name. */
#pragma once

#include "runtime/formats/duckdb/library.h"

typedef struct lr_duckdb_options {
    uint64_t max_memory;      /* 0 for DuckDB's own limit, which is most of the machine's */
    const char *spill_folder; /* for what passes that limit; may be NULL */
    const char *file;         /* that its SQL may read and write; may be NULL, and has no quote */
} lr_duckdb_options;

/* Loads the library, or gives NULL with a fault that says where to read about getting it. */
const lr_duckdb *lr_duckdb_require(lr_fault *fault);

/* With LR_IO from these two, the fault has the first line of DuckDB's own message. The caller
 * closes the database even if opening it failed. */
lr_status lr_duckdb_open(const lr_duckdb *api, const lr_duckdb_options *options,
                         duckdb_database **out, lr_fault *fault);
lr_status lr_duckdb_run(const lr_duckdb *api, duckdb_connection *connection, const char *sql,
                        lr_fault *fault);

/* Fails in the same way. DuckDB has no message if it had no memory for one. */
lr_status lr_duckdb_fail(const char *message, lr_fault *fault);

lr_status lr_duckdb_connect(const lr_duckdb *api, duckdb_database *database,
                            duckdb_connection **out);

bool lr_duckdb_is_out_of_memory(const char *message);
