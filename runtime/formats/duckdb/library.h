/* The part of DuckDB's C API that lariat uses. The package that has the library has no header, so
 * it is declared here. */
#pragma once

#include "runtime/base/library.h"
#include "runtime/base/slice.h"

typedef struct duckdb_appender duckdb_appender;
typedef struct duckdb_bind_info duckdb_bind_info;
typedef struct duckdb_chunk duckdb_chunk;
typedef struct duckdb_config duckdb_config;
typedef struct duckdb_connection duckdb_connection;
typedef struct duckdb_database duckdb_database;
typedef struct duckdb_function_info duckdb_function_info;
typedef struct duckdb_init_info duckdb_init_info;
typedef struct duckdb_logical_type duckdb_logical_type;
typedef struct duckdb_pending duckdb_pending;
typedef struct duckdb_statement duckdb_statement;
typedef struct duckdb_table_function duckdb_table_function;
typedef struct duckdb_vector duckdb_vector;

typedef enum duckdb_state { DUCKDB_SUCCESS, DUCKDB_ERROR } duckdb_state;

typedef enum duckdb_pending_state {
    DUCKDB_PENDING_READY,
    DUCKDB_PENDING_NOT_READY,
    DUCKDB_PENDING_ERROR,
    DUCKDB_PENDING_NO_TASKS,
} duckdb_pending_state;

typedef enum duckdb_type {
    DUCKDB_BOOLEAN = 1,
    DUCKDB_INTEGER = 4,
    DUCKDB_BIGINT = 5,
    DUCKDB_FLOAT = 10,
    DUCKDB_DOUBLE = 11,
    DUCKDB_HUGEINT = 16,
    DUCKDB_VARCHAR = 17,
    DUCKDB_BLOB = 18,
    DUCKDB_DECIMAL = 19,
    DUCKDB_LIST = 24,
    DUCKDB_STRUCT = 25,
    DUCKDB_MAP = 26,
} duckdb_type;

typedef struct duckdb_result {
    uint64_t unused_counts[3];
    void *unused_pointers[2];
    void *internal;
} duckdb_result;

typedef struct duckdb_hugeint {
    uint64_t lower;
    int64_t upper;
} duckdb_hugeint;

/* A short string is held in place, starting at `prefix`. */
enum { DUCKDB_MAX_INLINE_LENGTH = 12 };
typedef struct duckdb_string {
    uint32_t length;
    char prefix[4];
    const char *data;
} duckdb_string;

static inline lr_text lr_duckdb_text(const duckdb_string *string)
{
    const char *data = string->length > DUCKDB_MAX_INLINE_LENGTH
                           ? string->data
                           : (const char *)string + offsetof(duckdb_string, prefix);
    return (lr_text){ data, string->length };
}

/* The items of one list, among those of its vector's child. */
typedef struct duckdb_list_entry {
    uint64_t offset;
    uint64_t length;
} duckdb_list_entry;

/* A vector's validity has a clear bit for each null, and is NULL if there are none. */
static inline bool lr_duckdb_is_null(const uint64_t *validity, uint64_t row)
{
    return validity && !(validity[row / 64] >> row % 64 & 1);
}

static inline void lr_duckdb_set_null(uint64_t *validity, uint64_t row)
{
    validity[row / 64] &= ~(UINT64_C(1) << row % 64);
}

duckdb_state duckdb_create_config(duckdb_config **out);
duckdb_state duckdb_set_config(duckdb_config *config, const char *name, const char *value);
void duckdb_destroy_config(duckdb_config **config);
duckdb_state duckdb_open_ext(const char *path, duckdb_database **out, duckdb_config *config,
                             char **error);
void duckdb_close(duckdb_database **database);
duckdb_state duckdb_connect(duckdb_database *database, duckdb_connection **out);
void duckdb_disconnect(duckdb_connection **connection);
void duckdb_free(void *memory);

duckdb_state duckdb_query(duckdb_connection *connection, const char *sql, duckdb_result *out);
duckdb_state duckdb_prepare(duckdb_connection *connection, const char *sql, duckdb_statement **out);
const char *duckdb_prepare_error(duckdb_statement *statement);
void duckdb_destroy_prepare(duckdb_statement **statement);
duckdb_state duckdb_bind_null(duckdb_statement *statement, uint64_t number);
duckdb_state duckdb_bind_int64(duckdb_statement *statement, uint64_t number, int64_t value);
duckdb_state duckdb_bind_hugeint(duckdb_statement *statement, uint64_t number,
                                 duckdb_hugeint value);
duckdb_state duckdb_bind_double(duckdb_statement *statement, uint64_t number, double value);
duckdb_state duckdb_bind_blob(duckdb_statement *statement, uint64_t number, const void *data,
                              uint64_t length);
duckdb_state duckdb_pending_prepared_streaming(duckdb_statement *statement, duckdb_pending **out);
duckdb_state duckdb_execute_prepared_streaming(duckdb_statement *statement, duckdb_result *out);
duckdb_pending_state duckdb_pending_execute_task(duckdb_pending *pending);
const char *duckdb_pending_error(duckdb_pending *pending);
duckdb_state duckdb_execute_pending(duckdb_pending *pending, duckdb_result *out);
void duckdb_destroy_pending(duckdb_pending **pending);

const char *duckdb_result_error(duckdb_result *result);
uint64_t duckdb_column_count(duckdb_result *result);
duckdb_type duckdb_column_type(duckdb_result *result, uint64_t column);
duckdb_chunk *duckdb_fetch_chunk(duckdb_result result);
void duckdb_destroy_result(duckdb_result *result);

duckdb_logical_type *duckdb_create_logical_type(duckdb_type type);
duckdb_logical_type *duckdb_create_decimal_type(uint8_t precision, uint8_t scale);
duckdb_logical_type *duckdb_create_enum_type(const char **names, uint64_t count);
duckdb_logical_type *duckdb_create_list_type(duckdb_logical_type *items);
duckdb_logical_type *duckdb_create_map_type(duckdb_logical_type *keys, duckdb_logical_type *values);
duckdb_logical_type *duckdb_create_struct_type(duckdb_logical_type **types, const char **names,
                                               uint64_t count);
duckdb_type duckdb_get_type_id(duckdb_logical_type *type);
void duckdb_destroy_logical_type(duckdb_logical_type **type);
uint64_t duckdb_vector_size(void);
duckdb_chunk *duckdb_create_data_chunk(duckdb_logical_type **types, uint64_t count);
uint64_t duckdb_data_chunk_get_size(duckdb_chunk *chunk);
void duckdb_data_chunk_set_size(duckdb_chunk *chunk, uint64_t size);
duckdb_vector *duckdb_data_chunk_get_vector(duckdb_chunk *chunk, uint64_t column);
void duckdb_data_chunk_reset(duckdb_chunk *chunk);
void duckdb_destroy_data_chunk(duckdb_chunk **chunk);
void *duckdb_vector_get_data(duckdb_vector *vector);
uint64_t *duckdb_vector_get_validity(duckdb_vector *vector);
void duckdb_vector_ensure_validity_writable(duckdb_vector *vector);
duckdb_logical_type *duckdb_vector_get_column_type(duckdb_vector *vector);
duckdb_vector *duckdb_struct_vector_get_child(duckdb_vector *vector, uint64_t field);
duckdb_vector *duckdb_list_vector_get_child(duckdb_vector *vector);
uint64_t duckdb_list_vector_get_size(duckdb_vector *vector);
duckdb_state duckdb_list_vector_set_size(duckdb_vector *vector, uint64_t size);
duckdb_state duckdb_list_vector_reserve(duckdb_vector *vector, uint64_t capacity);

duckdb_table_function *duckdb_create_table_function(void);
void duckdb_destroy_table_function(duckdb_table_function **function);
void duckdb_table_function_set_name(duckdb_table_function *function, const char *name);
void duckdb_table_function_set_extra_info(duckdb_table_function *function, void *data,
                                          void (*destroy)(void *));
void duckdb_table_function_set_bind(duckdb_table_function *function,
                                    void (*bind)(duckdb_bind_info *));
void duckdb_table_function_set_init(duckdb_table_function *function,
                                    void (*init)(duckdb_init_info *));
void duckdb_table_function_set_function(duckdb_table_function *function,
                                        void (*fill)(duckdb_function_info *, duckdb_chunk *));
duckdb_state duckdb_register_table_function(duckdb_connection *connection,
                                            duckdb_table_function *function);
void *duckdb_bind_get_extra_info(duckdb_bind_info *info);
void duckdb_bind_add_result_column(duckdb_bind_info *info, const char *name,
                                   duckdb_logical_type *type);
void duckdb_bind_set_error(duckdb_bind_info *info, const char *message);
void *duckdb_function_get_extra_info(duckdb_function_info *info);
void duckdb_function_set_error(duckdb_function_info *info, const char *message);

duckdb_state duckdb_appender_create(duckdb_connection *connection, const char *schema,
                                    const char *table, duckdb_appender **out);
duckdb_state duckdb_append_data_chunk(duckdb_appender *appender, duckdb_chunk *chunk);
duckdb_state duckdb_appender_flush(duckdb_appender *appender);
duckdb_state duckdb_appender_clear(duckdb_appender *appender);
const char *duckdb_appender_error(duckdb_appender *appender);
duckdb_state duckdb_appender_destroy(duckdb_appender **appender);

/* clang-format off */
#define LR_DUCKDB_FUNCTIONS(X)                                                                     \
    X(duckdb_create_config) X(duckdb_set_config) X(duckdb_destroy_config) X(duckdb_open_ext)       \
    X(duckdb_close) X(duckdb_connect) X(duckdb_disconnect) X(duckdb_free) X(duckdb_query)          \
    X(duckdb_prepare) X(duckdb_prepare_error) X(duckdb_destroy_prepare) X(duckdb_bind_null)        \
    X(duckdb_bind_int64) X(duckdb_bind_hugeint) X(duckdb_bind_double) X(duckdb_bind_blob)          \
    X(duckdb_pending_prepared_streaming) X(duckdb_execute_prepared_streaming)                      \
    X(duckdb_pending_execute_task) X(duckdb_pending_error) X(duckdb_execute_pending)               \
    X(duckdb_destroy_pending) X(duckdb_result_error) X(duckdb_column_count) X(duckdb_column_type)  \
    X(duckdb_fetch_chunk) X(duckdb_destroy_result) X(duckdb_create_logical_type)                   \
    X(duckdb_create_decimal_type) X(duckdb_create_enum_type) X(duckdb_create_list_type)            \
    X(duckdb_create_map_type) X(duckdb_create_struct_type) X(duckdb_get_type_id)                   \
    X(duckdb_destroy_logical_type) X(duckdb_vector_size) X(duckdb_create_data_chunk)               \
    X(duckdb_data_chunk_get_size) X(duckdb_data_chunk_set_size) X(duckdb_data_chunk_get_vector)    \
    X(duckdb_data_chunk_reset) X(duckdb_destroy_data_chunk) X(duckdb_vector_get_data)              \
    X(duckdb_vector_get_validity) X(duckdb_vector_ensure_validity_writable)                        \
    X(duckdb_vector_get_column_type) X(duckdb_struct_vector_get_child)                             \
    X(duckdb_list_vector_get_child) X(duckdb_list_vector_get_size) X(duckdb_list_vector_set_size)  \
    X(duckdb_list_vector_reserve) X(duckdb_create_table_function) X(duckdb_destroy_table_function) \
    X(duckdb_table_function_set_name) X(duckdb_table_function_set_extra_info)                      \
    X(duckdb_table_function_set_bind) X(duckdb_table_function_set_init)                            \
    X(duckdb_table_function_set_function) X(duckdb_register_table_function)                        \
    X(duckdb_bind_get_extra_info) X(duckdb_bind_add_result_column) X(duckdb_bind_set_error)        \
    X(duckdb_function_get_extra_info) X(duckdb_function_set_error) X(duckdb_appender_create)       \
    X(duckdb_append_data_chunk) X(duckdb_appender_flush) X(duckdb_appender_clear)                  \
    X(duckdb_appender_error) X(duckdb_appender_destroy)
/* clang-format on */

LR_LIBRARY_DECLARE(lr_duckdb, LR_DUCKDB_FUNCTIONS);
