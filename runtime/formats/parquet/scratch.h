/* A scratch file without a name, and a DuckDB database that can reach that file and no other.
 * DuckDB never sees the name of a user's file or column. */
#pragma once

#include "runtime/formats/duckdb/database.h"

#include <sys/types.h>

typedef struct lr_parquet_scratch {
    const lr_duckdb *api;
    duckdb_database *database;
    duckdb_connection *connection;
    uint64_t max_memory;
    pid_t process; /* that may use it, since DuckDB knows the path by the process's number */
    int descriptor;
    char path[32]; /* for SQL; neither it nor the descriptor ever changes */
} lr_parquet_scratch;

/* The limit is as in lr_duckdb_options. Close it even if this fails. */
lr_status lr_parquet_scratch_open(lr_parquet_scratch *scratch, uint64_t max_memory,
                                  lr_fault *fault);

/* Replaces the file with an empty one: in memory, or in the folder that TMPDIR names. */
lr_status lr_parquet_scratch_renew(lr_parquet_scratch *scratch, bool is_on_disk, lr_fault *fault);

/* Explains errno after a failure to use the file. */
lr_status lr_parquet_scratch_fail(bool is_on_disk, lr_fault *fault);

/* Opening a database takes far longer than reading a small file, so the process keeps one spare for
 * the next that is opened with the same limit. This may take over one that is as it was opened and
 * has had no failure, and then zeroes it. */
void lr_parquet_scratch_pass_on(lr_parquet_scratch *scratch);

/* Does nothing to a zeroed one. */
void lr_parquet_scratch_close(lr_parquet_scratch *scratch);
