#include "runtime/formats/duckdb/database.h"

#include "runtime/base/buffer.h"

#include <inttypes.h>
#include <stdio.h>

const lr_duckdb *lr_duckdb_require(lr_fault *fault)
{
    const lr_duckdb *api = lr_duckdb_load(fault);
    if (!api)
        lr_fault_set(fault, LR_FAULT_FAILED,
                     "DuckDB cannot be loaded (see install.md in the manual): %s", fault->message);
    return api;
}

lr_status lr_duckdb_fail(const char *message, lr_fault *fault)
{
    return message ? lr_fail(fault, LR_IO, "%.*s", (int)strcspn(message, "\n"), message) : LR_NOMEM;
}

bool lr_duckdb_is_out_of_memory(const char *message)
{
    return strstr(message, "Out of Memory") || strstr(message, "could not allocate") ||
           strstr(message, "failed to allocate") || strstr(message, "failed to pin") ||
           strstr(message, "bad_alloc");
}

lr_status lr_duckdb_connect(const lr_duckdb *api, duckdb_database *database,
                            duckdb_connection **out)
{
    return api->duckdb_connect(database, out) == DUCKDB_SUCCESS ? LR_OK : LR_NOMEM;
}

lr_status lr_duckdb_run(const lr_duckdb *api, duckdb_connection *connection, const char *sql,
                        lr_fault *fault)
{
    duckdb_result result = { 0 };
    const lr_status status = api->duckdb_query(connection, sql, &result) == DUCKDB_SUCCESS
                                 ? LR_OK
                                 : lr_duckdb_fail(api->duckdb_result_error(&result), fault);
    api->duckdb_destroy_result(&result);
    return status;
}

/* Had it been forbidden when the database was opened, access to its temporary files would be too.
 */
static lr_status forbid_external_access(const lr_duckdb *api, duckdb_database *database,
                                        const char *allowed_file, lr_fault *fault)
{
    duckdb_connection *connection = NULL;
    LR_TRY(lr_duckdb_connect(api, database, &connection));
    lr_buffer sql = { 0 };
    if (allowed_file)
        lr_buffer_printf(&sql, "SET allowed_paths = ['%s']; ", allowed_file);
    lr_buffer_string(&sql, "SET enable_external_access = false; SET lock_configuration = true");
    lr_buffer_put(&sql, '\0');
    const lr_status status =
        sql.failed ? LR_NOMEM : lr_duckdb_run(api, connection, sql.data, fault);
    lr_buffer_release(&sql);
    api->duckdb_disconnect(&connection);
    return status;
}

lr_status lr_duckdb_open(const lr_duckdb *api, const lr_duckdb_options *options,
                         duckdb_database **out, lr_fault *fault)
{
    char limit[32];
    (void)snprintf(limit, sizeof limit, "%" PRIu64 "B", options->max_memory);
    const char *const settings[][2] = {
        { "threads", "1" },
        { "memory_limit", options->max_memory > 0 ? limit : NULL },
        { "temp_directory", options->spill_folder ? options->spill_folder : "" },
        /* With one thread, a plain scan keeps its order all the same. */
        { "preserve_insertion_order", "false" },
        { "enable_external_file_cache", "false" },
        { "autoinstall_known_extensions", "false" },
        { "autoload_known_extensions", "false" },
        { "allow_community_extensions", "false" },
    };
    duckdb_config *config = NULL;
    char *error = NULL;
    lr_status status = api->duckdb_create_config(&config) == DUCKDB_SUCCESS ? LR_OK : LR_NOMEM;
    for (size_t i = 0; status == LR_OK && i < LR_COUNT(settings); i++)
        if (settings[i][1] &&
            api->duckdb_set_config(config, settings[i][0], settings[i][1]) != DUCKDB_SUCCESS)
            status = lr_fail(fault, LR_IO, "it refused its setting %s", settings[i][0]);
    if (status == LR_OK && api->duckdb_open_ext(NULL, out, config, &error) != DUCKDB_SUCCESS)
        status = lr_duckdb_fail(error, fault);
    api->duckdb_free(error);
    api->duckdb_destroy_config(&config);
    return status == LR_OK ? forbid_external_access(api, *out, options->file, fault) : status;
}
