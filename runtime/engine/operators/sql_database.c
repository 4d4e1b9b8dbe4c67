/* Rows go in and come out a chunk at a time: a chunk has an array and a bitmap of nulls for each
 * column. Each table and each query has a connection of its own, because a connection can stream
 * only one result. A query runs as small tasks, and a cancellation is noticed between them. */
#include "runtime/engine/operators/sql_database.h"

#include "runtime/base/buffer.h"
#include "runtime/engine/operators/spill_folder.h"
#include "runtime/formats/duckdb/database.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* An appender holds rows outside the memory limit until it is flushed. */
enum { MAX_CHUNK_BYTES = 1 << 20, MAX_UNFLUSHED_BYTES = 4 << 20 };

static const struct {
    const char *name;
    duckdb_type id;
} types[] = {
    [LR_SQL_INTEGER] = { "BIGINT", DUCKDB_BIGINT },
    [LR_SQL_WIDE] = { "HUGEINT", DUCKDB_HUGEINT },
    [LR_SQL_REAL] = { "DOUBLE", DUCKDB_DOUBLE },
    [LR_SQL_BYTES] = { "BLOB", DUCKDB_BLOB },
};

typedef struct chunk_column {
    lr_sql_type type;
    void *data;
    uint64_t *validity; /* a clear bit for each null; NULL if there are none */
} chunk_column;

typedef struct cursor {
    lr_sql_database *database;
    duckdb_connection *connection;
    duckdb_chunk *chunk;
    chunk_column *columns;
    uint32_t column_count;
    uint64_t row;
    uint64_t row_count; /* that the chunk has, or has room for */
} cursor;

struct lr_sql_table {
    cursor at;
    duckdb_appender *appender;
    lr_arena strings; /* of the chunk */
    uint64_t unflushed_bytes;
    lr_sql_table *next;
};

struct lr_sql_query {
    cursor at;
    duckdb_statement *statement;
    duckdb_pending *pending;
    duckdb_result result;
    bool has_ended;
    lr_sql_value *values;
};

struct lr_sql_database {
    const lr_duckdb *api;
    lr_arena arena; /* releasing it closes the tables and queries */
    duckdb_database *handle;
    const atomic_bool *is_cancelled;
    lr_spill_folder *folder;
    lr_fault folder_fault; /* why there is no folder, which matters only if memory runs out */
    lr_sql_table *tables;
};

static bool was_cancelled(const lr_sql_database *database)
{
    return database->is_cancelled && *database->is_cancelled;
}

/* DuckDB's kinds of error are of no use here, since a failed commit hides the kind of its cause. */
static lr_status explain(const lr_sql_database *database, const char *message, lr_fault *fault)
{
    if (!message)
        return LR_NOMEM;
    if (strstr(message, "failed to offload") || strstr(message, "No space left"))
        return lr_fail(fault, LR_IO, "the folder that TMPDIR names has no room for more rows");
    if (lr_duckdb_is_out_of_memory(message)) {
        if (!database->folder)
            return lr_fail(fault, LR_IO, "%s", database->folder_fault.message);
        return lr_fail(fault, LR_IO,
                       "--max-memory is too small for these rows, even with the "
                       "help of temporary files");
    }
    const int length = (int)strcspn(message, "\n");
    if (database->folder && strstr(message, lr_spill_folder_path(database->folder)))
        return lr_fail(fault, LR_IO,
                       "cannot use a temporary file in the folder that TMPDIR "
                       "names: %.*s",
                       length, message);
    return lr_fail(fault, LR_IO, "DuckDB failed: %.*s", length, message);
}

static lr_status run_statements(const lr_sql_database *database, duckdb_connection *connection,
                                const char *sql, lr_fault *fault)
{
    const lr_status status = lr_duckdb_run(database->api, connection, sql, fault);
    return status == LR_IO ? explain(database, fault->message, fault) : status;
}

static lr_status open_connection(const lr_sql_database *database, duckdb_connection **out)
{
    return lr_duckdb_connect(database->api, database->handle, out);
}

static lr_status open_database(lr_sql_database *database, uint64_t max_memory, lr_fault *fault)
{
    const lr_duckdb_options options = {
        .max_memory = max_memory > LR_SQL_MIN_MEMORY ? max_memory : LR_SQL_MIN_MEMORY,
        .spill_folder = database->folder ? lr_spill_folder_path(database->folder) : NULL,
    };
    const lr_status status = lr_duckdb_open(database->api, &options, &database->handle, fault);
    return status == LR_IO ? explain(database, fault->message, fault) : status;
}

lr_status lr_sql_database_load(lr_fault *fault)
{
    return lr_duckdb_require(fault) ? LR_OK : LR_IO;
}

lr_status lr_sql_database_new(uint64_t max_memory, const atomic_bool *is_cancelled,
                              lr_sql_database **out, lr_fault *fault)
{
    *out = NULL;
    LR_TRY(lr_sql_database_load(fault));
    lr_sql_database *database = calloc(1, sizeof *database);
    if (!database)
        return LR_NOMEM;
    database->api = lr_duckdb_load(fault);
    database->is_cancelled = is_cancelled;
    lr_status status = lr_spill_folder_new(&database->folder, &database->folder_fault);
    if (status != LR_NOMEM)
        status = open_database(database, max_memory, fault);
    if (status == LR_OK)
        *out = database;
    else
        lr_sql_database_free(database);
    return status;
}

void lr_sql_database_free(lr_sql_database *database)
{
    if (!database)
        return;
    lr_arena_release(&database->arena);
    database->api->duckdb_close(&database->handle);
    lr_spill_folder_free(database->folder);
    free(database);
}

static void start_chunk(cursor *at, uint64_t row_count, bool is_for_writing)
{
    const lr_duckdb *api = at->database->api;
    for (uint32_t i = 0; i < at->column_count; i++) {
        duckdb_vector *vector = api->duckdb_data_chunk_get_vector(at->chunk, i);
        if (is_for_writing)
            api->duckdb_vector_ensure_validity_writable(vector);
        at->columns[i].data = api->duckdb_vector_get_data(vector);
        at->columns[i].validity = api->duckdb_vector_get_validity(vector);
    }
    at->row = 0;
    at->row_count = row_count;
}

/* Tables */

static void close_table(void *object)
{
    lr_sql_table *table = object;
    const lr_duckdb *api = table->at.database->api;
    if (table->appender) {
        (void)api->duckdb_appender_clear(table->appender);
        (void)api->duckdb_appender_destroy(&table->appender);
    }
    api->duckdb_destroy_data_chunk(&table->at.chunk);
    api->duckdb_disconnect(&table->at.connection);
    lr_arena_release(&table->strings);
}

static lr_status create_table(const cursor *at, const char *name, const lr_sql_column *columns,
                              lr_fault *fault)
{
    lr_buffer sql = { .arena = &at->database->arena };
    lr_buffer_printf(&sql, "CREATE TABLE \"%s\" (", name);
    for (uint32_t i = 0; i < at->column_count; i++)
        lr_buffer_printf(&sql, "%s\"%s\" %s", i > 0 ? ", " : "", columns[i].name,
                         types[columns[i].type].name);
    lr_buffer_append(&sql, ")", sizeof ")");
    LR_TRY(lr_buffer_status(&sql));
    return run_statements(at->database, at->connection, sql.data, fault);
}

static lr_status create_chunk(cursor *at, const lr_sql_column *columns)
{
    const lr_duckdb *api = at->database->api;
    lr_arena *arena = &at->database->arena;
    duckdb_logical_type **logical = LR_NEW_ARRAY(arena, duckdb_logical_type *, at->column_count);
    if (!logical || !(at->columns = LR_NEW_ARRAY(arena, chunk_column, at->column_count)))
        return LR_NOMEM;
    for (uint32_t i = 0; i < at->column_count; i++) {
        at->columns[i].type = columns[i].type;
        logical[i] = api->duckdb_create_logical_type(types[columns[i].type].id);
    }
    at->chunk = api->duckdb_create_data_chunk(logical, at->column_count);
    for (uint32_t i = 0; i < at->column_count; i++)
        api->duckdb_destroy_logical_type(&logical[i]);
    if (!at->chunk)
        return LR_NOMEM;
    start_chunk(at, api->duckdb_vector_size(), true);
    return LR_OK;
}

lr_status lr_sql_database_add_table(lr_sql_database *database, const char *name,
                                    const lr_sql_column *columns, uint32_t column_count,
                                    lr_sql_table **out, lr_fault *fault)
{
    const lr_duckdb *api = database->api;
    lr_sql_table *table = LR_NEW(&database->arena, lr_sql_table);
    if (!table)
        return LR_NOMEM;
    table->at = (cursor){ .database = database, .column_count = column_count };
    LR_TRY(lr_arena_defer(&database->arena, close_table, table));
    LR_TRY(open_connection(database, &table->at.connection));
    LR_TRY(create_table(&table->at, name, columns, fault));
    LR_TRY(create_chunk(&table->at, columns));
    if (api->duckdb_appender_create(table->at.connection, NULL, name, &table->appender) !=
        DUCKDB_SUCCESS)
        return explain(database, api->duckdb_appender_error(table->appender), fault);
    table->next = database->tables;
    *out = database->tables = table;
    return LR_OK;
}

static lr_status append_chunk(lr_sql_table *table, bool must_flush, lr_fault *fault)
{
    cursor *at = &table->at;
    const lr_duckdb *api = at->database->api;
    if (was_cancelled(at->database))
        return LR_CANCELLED;
    api->duckdb_data_chunk_set_size(at->chunk, at->row);
    duckdb_state state =
        at->row > 0 ? api->duckdb_append_data_chunk(table->appender, at->chunk) : DUCKDB_SUCCESS;
    table->unflushed_bytes +=
        lr_arena_used(&table->strings) + at->row * at->column_count * sizeof(duckdb_string);
    if (state == DUCKDB_SUCCESS && (must_flush || table->unflushed_bytes > MAX_UNFLUSHED_BYTES)) {
        state = api->duckdb_appender_flush(table->appender);
        table->unflushed_bytes = 0;
    }
    api->duckdb_data_chunk_reset(at->chunk);
    lr_arena_reset(&table->strings);
    start_chunk(at, at->row_count, true);
    if (state != DUCKDB_SUCCESS)
        return explain(at->database, api->duckdb_appender_error(table->appender), fault);
    return LR_OK;
}

static lr_status write_string(lr_arena *strings, lr_text bytes, duckdb_string *out)
{
    if (bytes.length > UINT32_MAX)
        return LR_NOMEM;
    *out = (duckdb_string){ .length = (uint32_t)bytes.length };
    if (bytes.length > DUCKDB_MAX_INLINE_LENGTH) {
        memcpy(out->prefix, bytes.data, sizeof out->prefix);
        return (out->data = lr_arena_copy(strings, bytes)) ? LR_OK : LR_NOMEM;
    }
    if (bytes.length > 0)
        memcpy((char *)out + offsetof(duckdb_string, prefix), bytes.data, bytes.length);
    return LR_OK;
}

static duckdb_hugeint to_hugeint(__int128_t wide)
{
    return (duckdb_hugeint){ (uint64_t)wide, (int64_t)(wide >> 64) };
}

lr_status lr_sql_table_append(lr_sql_table *table, const lr_sql_value *values, lr_fault *fault)
{
    cursor *at = &table->at;
    for (uint32_t i = 0; i < at->column_count; i++) {
        const chunk_column *column = &at->columns[i];
        assert(values[i].type == column->type || values[i].type == LR_SQL_NULL);
        switch (values[i].type) {
        case LR_SQL_INTEGER:
            ((int64_t *)column->data)[at->row] = values[i].integer;
            break;
        case LR_SQL_WIDE:
            ((duckdb_hugeint *)column->data)[at->row] = to_hugeint(values[i].wide);
            break;
        case LR_SQL_REAL:
            ((double *)column->data)[at->row] = values[i].real;
            break;
        case LR_SQL_BYTES:
            LR_TRY(write_string(&table->strings, values[i].bytes,
                                (duckdb_string *)column->data + at->row));
            break;
        case LR_SQL_NULL:
            lr_duckdb_set_null(column->validity, at->row);
            break;
        }
    }
    if (++at->row == at->row_count || lr_arena_used(&table->strings) > MAX_CHUNK_BYTES)
        return append_chunk(table, false, fault);
    return LR_OK;
}

/* Queries */

static void close_query(void *object)
{
    lr_sql_query *query = object;
    const lr_duckdb *api = query->at.database->api;
    api->duckdb_destroy_data_chunk(&query->at.chunk);
    api->duckdb_destroy_result(&query->result);
    api->duckdb_destroy_pending(&query->pending);
    api->duckdb_destroy_prepare(&query->statement);
    api->duckdb_disconnect(&query->at.connection);
    query->has_ended = true;
}

static duckdb_state bind_value(const lr_sql_query *query, uint64_t number, lr_sql_value value)
{
    const lr_duckdb *api = query->at.database->api;
    switch (value.type) {
    case LR_SQL_INTEGER:
        return api->duckdb_bind_int64(query->statement, number, value.integer);
    case LR_SQL_WIDE:
        return api->duckdb_bind_hugeint(query->statement, number, to_hugeint(value.wide));
    case LR_SQL_REAL:
        return api->duckdb_bind_double(query->statement, number, value.real);
    case LR_SQL_BYTES:
        return api->duckdb_bind_blob(query->statement, number, value.bytes.data,
                                     value.bytes.length);
    case LR_SQL_NULL:
        break;
    }
    return api->duckdb_bind_null(query->statement, number);
}

/* Runs the query until it has its first rows. */
static lr_status execute(lr_sql_query *query, lr_fault *fault)
{
    const lr_sql_database *database = query->at.database;
    const lr_duckdb *api = database->api;
    duckdb_pending_state state =
        api->duckdb_pending_prepared_streaming(query->statement, &query->pending) == DUCKDB_SUCCESS
            ? DUCKDB_PENDING_NOT_READY
            : DUCKDB_PENDING_ERROR;
    while (state == DUCKDB_PENDING_NOT_READY) {
        if (was_cancelled(database))
            return LR_CANCELLED;
        state = api->duckdb_pending_execute_task(query->pending);
    }
    if (state == DUCKDB_PENDING_ERROR)
        return explain(database, api->duckdb_pending_error(query->pending), fault);
    if (api->duckdb_execute_pending(query->pending, &query->result) != DUCKDB_SUCCESS)
        return explain(database, api->duckdb_result_error(&query->result), fault);
    return LR_OK;
}

static lr_status describe_result(lr_sql_query *query, lr_fault *fault)
{
    cursor *at = &query->at;
    const lr_duckdb *api = at->database->api;
    at->column_count = (uint32_t)api->duckdb_column_count(&query->result);
    at->columns = LR_NEW_ARRAY(&at->database->arena, chunk_column, at->column_count);
    query->values = LR_NEW_ARRAY(&at->database->arena, lr_sql_value, at->column_count);
    if (!at->columns || !query->values)
        return LR_NOMEM;
    for (uint32_t i = 0; i < at->column_count; i++) {
        const duckdb_type id = api->duckdb_column_type(&query->result, i);
        lr_sql_type type = LR_SQL_INTEGER;
        while (type < LR_SQL_NULL && types[type].id != id)
            type++;
        if (type == LR_SQL_NULL)
            return lr_fail(fault, LR_IO, "column %" PRIu32 " of a query has an unknown type",
                           i + 1);
        at->columns[i].type = type;
    }
    return LR_OK;
}

lr_status lr_sql_database_query(lr_sql_database *database, const char *sql,
                                const lr_sql_value *parameters, uint32_t parameter_count,
                                lr_sql_query **out, lr_fault *fault)
{
    const lr_duckdb *api = database->api;
    for (lr_sql_table *table = database->tables; table; table = table->next)
        LR_TRY(append_chunk(table, true, fault));
    lr_sql_query *query = LR_NEW(&database->arena, lr_sql_query);
    if (!query)
        return LR_NOMEM;
    query->at.database = database;
    LR_TRY(lr_arena_defer(&database->arena, close_query, query));
    LR_TRY(open_connection(database, &query->at.connection));
    /* A sort holds a part of its result in memory whole. This makes a part 2,048 rows and not
     * 122,880, without which rows of a kilobyte need hundreds of megabytes. */
    LR_TRY(run_statements(database, query->at.connection, "PRAGMA verify_parallelism", fault));
    duckdb_state state = api->duckdb_prepare(query->at.connection, sql, &query->statement);
    for (uint32_t i = 0; state == DUCKDB_SUCCESS && i < parameter_count; i++)
        state = bind_value(query, i + 1, parameters[i]);
    if (state != DUCKDB_SUCCESS)
        return explain(database, api->duckdb_prepare_error(query->statement), fault);
    LR_TRY(execute(query, fault));
    LR_TRY(describe_result(query, fault));
    *out = query;
    return LR_OK;
}

static lr_status fetch_chunk(lr_sql_query *query, lr_fault *fault)
{
    cursor *at = &query->at;
    const lr_duckdb *api = at->database->api;
    if (query->has_ended)
        return LR_END;
    if (was_cancelled(at->database))
        return LR_CANCELLED;
    api->duckdb_destroy_data_chunk(&at->chunk);
    if ((at->chunk = api->duckdb_fetch_chunk(query->result))) {
        start_chunk(at, api->duckdb_data_chunk_get_size(at->chunk), false);
        return LR_OK;
    }
    const char *error = api->duckdb_result_error(&query->result);
    const lr_status status = error ? explain(at->database, error, fault) : LR_END;
    close_query(query);
    return status;
}

static lr_sql_value read_value(const chunk_column *column, uint64_t row)
{
    if (lr_duckdb_is_null(column->validity, row))
        return lr_sql_null();
    if (column->type == LR_SQL_INTEGER)
        return lr_sql_integer(((const int64_t *)column->data)[row]);
    if (column->type == LR_SQL_REAL)
        return lr_sql_real(((const double *)column->data)[row]);
    if (column->type == LR_SQL_WIDE) {
        const duckdb_hugeint halves = ((const duckdb_hugeint *)column->data)[row];
        return lr_sql_wide((__int128_t)((__uint128_t)halves.upper << 64 | halves.lower));
    }
    return lr_sql_bytes(lr_duckdb_text((const duckdb_string *)column->data + row));
}

lr_status lr_sql_query_next(lr_sql_query *query, const lr_sql_value **values, lr_fault *fault)
{
    cursor *at = &query->at;
    while (at->row == at->row_count)
        LR_TRY(fetch_chunk(query, fault));
    for (uint32_t i = 0; i < at->column_count; i++)
        query->values[i] = read_value(&at->columns[i], at->row);
    at->row++;
    *values = query->values;
    return LR_OK;
}
