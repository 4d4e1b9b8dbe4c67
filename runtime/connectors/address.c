#include "runtime/connectors/address.h"

#include "runtime/connectors/database/database.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"
#include "runtime/connectors/held_rows.h"
#include "runtime/connectors/kafka/kafka.h"
#include "runtime/connectors/throttle.h"

const lr_scheme lr_file_scheme = { "", lr_file_source_open, lr_file_sink_open };

/* Ends with NULL. */
static const lr_scheme *const schemes[] = {
    &lr_pubsub_scheme,
    &lr_bigquery_scheme,
    &lr_storage_scheme,
    &lr_kafka_scheme,
    &lr_kafka_range_scheme,
    &lr_trash_scheme,
    &lr_held_scheme,
    &lr_postgresql_scheme,
    &lr_postgres_scheme,
    &lr_mysql_scheme,
    &lr_mariadb_scheme,
    &lr_odbc_scheme,
    NULL,
};

const lr_scheme *lr_scheme_of(const char *address)
{
    for (const lr_scheme *const *scheme = schemes; *scheme; scheme++)
        if (lr_text_starts_with(lr_text_of(address), lr_text_of((*scheme)->prefix)))
            return *scheme;
    const size_t letters = strspn(address, "abcdefghijklmnopqrstuvwxyz0123456789");
    return letters > 0 && strncmp(address + letters, "://", strlen("://")) == 0 ? NULL
                                                                                : &lr_file_scheme;
}

bool lr_is_queue(const char *address)
{
    const lr_scheme *scheme = lr_scheme_of(address);
    return scheme && scheme->is_queue;
}

bool lr_names_file(const char *address)
{
    const lr_scheme *scheme = lr_scheme_of(address);
    return scheme == &lr_file_scheme || scheme == &lr_storage_scheme;
}

lr_status lr_check_output_name(const char *address, const lr_sink_options *options, lr_fault *fault)
{
    lr_output_choice choice;
    return address && lr_names_file(address) ? lr_choose_output(address, options, &choice, fault)
                                             : LR_OK;
}

static lr_status unusable(const char *address, const char *use, lr_fault *fault)
{
    return lr_fail(fault, LR_USAGE, "cannot %s addresses that start with `%.*s://`", use,
                   (int)strcspn(address, ":"), address);
}

lr_status lr_source_open(const char *const *addresses, size_t count,
                         const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    static const char *const standard_input[] = { "-" };
    if (count == 0)
        return lr_source_open(standard_input, 1, options, out, fault);
    *out = NULL;
    const lr_scheme *scheme = lr_scheme_of(addresses[0]);
    if (!scheme || !scheme->open_source)
        return unusable(addresses[0], "read", fault);
    if (scheme->gives_rows && count > 1)
        return lr_fail(fault, LR_USAGE, "%s is a table, which must be a run's only input",
                       lr_redact_address(addresses[0]).text);
    if (scheme->gives_rows && lr_is_option_given(&options->read_options, LR_READ_SOURCE_COLUMN))
        return lr_fail(fault, LR_USAGE, "--source-column is for files, and %s is a table",
                       lr_redact_address(addresses[0]).text);
    for (size_t i = 1; i < count; i++)
        if (scheme->is_queue || lr_scheme_of(addresses[i]) != scheme)
            return lr_fail(fault, LR_USAGE, "one run cannot read both %s and %s",
                           lr_redact_address(addresses[0]).text,
                           lr_redact_address(addresses[i]).text);
    if (scheme->is_queue && options->records_per_second > 0)
        return lr_fail(fault, LR_USAGE, "--rate is for files, and %s is a queue",
                       lr_redact_address(addresses[0]).text);
    LR_TRY(scheme->open_source(addresses, count, options, out, fault));
    if (options->records_per_second > 0)
        *out = lr_throttle(*out, options->records_per_second);
    return *out ? LR_OK : LR_NOMEM;
}

lr_status lr_sink_open(const char *address, const lr_sink_options *options, lr_sink **out,
                       lr_fault *fault)
{
    *out = NULL;
    const lr_scheme *scheme = lr_scheme_of(address);
    if (!scheme || !scheme->open_sink)
        return unusable(address, "write to", fault);
    return scheme->open_sink(address, options, out, fault);
}
