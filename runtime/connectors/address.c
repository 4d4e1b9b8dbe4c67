#include "runtime/connectors/address.h"

#include "runtime/base/capacity.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"
#include "runtime/connectors/kafka/kafka.h"
#include "runtime/connectors/throttle.h"

static const lr_scheme file_scheme = { "", lr_file_source_open, lr_file_sink_open };

/* Ends with NULL. */
static const lr_scheme *const schemes[] = {
    &lr_pubsub_scheme, &lr_bigquery_scheme, &lr_storage_scheme, &lr_kafka_scheme, NULL,
};

const lr_scheme *lr_scheme_of(const char *address)
{
    for (const lr_scheme *const *scheme = schemes; *scheme; scheme++)
        if (lr_text_starts_with(lr_text_of(address), lr_text_of((*scheme)->prefix)))
            return *scheme;
    const size_t letters = strspn(address, "abcdefghijklmnopqrstuvwxyz0123456789");
    return letters > 0 && strncmp(address + letters, "://", strlen("://")) == 0 ? NULL
                                                                                : &file_scheme;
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
    for (size_t i = 1; i < count; i++)
        if (scheme->is_queue || lr_scheme_of(addresses[i]) != scheme)
            return lr_fail(fault, LR_USAGE, "one run cannot read both %.*s and %.*s",
                           LR_SHOW_ADDRESS(addresses[0]), LR_SHOW_ADDRESS(addresses[i]));
    if (scheme->is_queue && options->records_per_second > 0)
        return lr_fail(fault, LR_USAGE, "--rate is for files, and %.*s is a queue",
                       LR_SHOW_ADDRESS(addresses[0]));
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

lr_status lr_output_for(const char *address, const lr_sink_options *options, lr_output *out,
                        lr_fault *fault)
{
    const lr_output_format *format =
        options->format ? options->format : lr_output_format_of_path(address);
    *out = (lr_output){ .encoder = options->is_raw ? &lr_raw_encoder : &lr_jsonl_encoder };
    if (options->is_raw || options->is_for_errors || !format || strcmp(format->name, "jsonl") == 0)
        return LR_OK;
    if (strcmp(format->name, "typed") == 0) {
        out->encoder = &lr_typed_encoder;
        return LR_OK;
    }
    LR_TRY(lr_writer_new(format, &options->writer, &out->writer, fault));
    out->encoder = lr_writer_encoder(out->writer);
    return LR_OK;
}

enum { OTHER_TARGETS = 2 };

/* The address of each output and then of the other targets; NULL where there is none. */
static const char *target(const lr_route *route, uint32_t output_count, uint32_t at)
{
    if (at >= output_count)
        return at == output_count ? route->errors : route->also_written;
    return route->outputs ? route->outputs[at] : NULL;
}

static lr_status check_overlaps(const lr_route *route, const lr_run_config *config, lr_fault *fault)
{
    const uint32_t count = config->transform->output_count;
    for (uint32_t i = 0; i < count + OTHER_TARGETS; i++) {
        const char *address = target(route, count, i);
        if (!address || lr_scheme_of(address) != &file_scheme)
            continue;
        if (lr_source_reads_file(config->source, address))
            return lr_fail(fault, LR_USAGE, "%s is also an input; write to another file",
                           lr_output_name(address));
        for (uint32_t j = 0; j < i; j++)
            if (target(route, count, j) && lr_is_same_output(address, target(route, count, j)))
                return lr_fail(fault, LR_USAGE, "%s cannot take two outputs",
                               lr_output_name(address));
    }
    return LR_OK;
}

static lr_status open_ends(const lr_route *route, lr_sink **sinks, lr_run_config *config,
                           lr_fault *fault)
{
    lr_connector_environment environment = route->environment;
    if (environment.memory_budget == 0)
        environment.memory_budget = lr_memory_budget();
    lr_source_options source = route->source;
    source.environment = environment;
    source.read_options.hint = config->transform->hint;
    source.read_options.limits = config->limits;
    if (!config->source)
        LR_TRY(lr_source_open(route->inputs, route->input_count, &source, &config->source, fault));
    LR_TRY(check_overlaps(route, config, fault));

    lr_sink_options sink = route->sink;
    sink.environment = environment;
    sink.is_fed_by_queue = config->source->is_queue;
    sink.writer.limits = config->limits;
    for (uint32_t i = 0; i < config->transform->output_count; i++) {
        sink.writer.schema = lr_transform_schema(config->transform, i);
        if (route->styles && !route->sink.format) {
            sink.format = route->styles[i].format;
            sink.writer.omits_header = route->styles[i].omits_header;
        }
        if (!sinks[i])
            LR_TRY(lr_sink_open(route->outputs[i], &sink, &sinks[i], fault));
    }
    const lr_sink_options errors = { .environment = environment,
                                     .is_for_errors = true,
                                     .is_fed_by_queue = sink.is_fed_by_queue };
    return route->errors ? lr_sink_open(route->errors, &errors, &config->errors, fault)
                         : lr_standard_error_sink(&config->errors);
}

lr_status lr_route_open(const lr_route *route, lr_sink **sinks, lr_run_config *config,
                        lr_fault *fault)
{
    config->source = route->opened_source;
    config->sinks = sinks;
    config->errors = NULL;
    const lr_status status = open_ends(route, sinks, config, fault);
    if (status != LR_OK)
        lr_run_config_discard(config);
    return status;
}
