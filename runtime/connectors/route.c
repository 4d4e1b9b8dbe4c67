#include "runtime/connectors/route.h"

#include "runtime/base/capacity.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"

lr_status lr_route_follow_plan(lr_route *route, lr_arena *arena, const lr_plan *plan,
                               const char *fallback)
{
    const char **outputs = LR_NEW_ARRAY(arena, const char *, plan->sinks.count);
    if (!outputs)
        return LR_NOMEM;
    for (uint32_t i = 0; i < plan->sinks.count; i++) {
        const char *address = plan->sinks.items[i]->address.text;
        outputs[i] = address ? address : fallback;
    }
    route->outputs = outputs;
    const lr_node_address *input = &lr_plan_input(plan)->address;
    if (route->input_count == 0 && input->text) {
        route->inputs = &input->text;
        route->input_count = 1;
        route->source.selection = input->selection;
    }
    if (!route->source.read_options.encoding)
        route->source.read_options.encoding = input->encoding;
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
    const uint32_t count = config->plan->sinks.count;
    for (uint32_t i = 0; i < count + OTHER_TARGETS; i++) {
        const char *address = target(route, count, i);
        if (!address || lr_scheme_of(address) != &lr_file_scheme)
            continue;
        for (uint32_t source = 0; source < config->plan->sources.count; source++)
            if (lr_source_reads_file(config->sources[source], address))
                return lr_fail(fault, LR_USAGE, "%s is also an input; write to another file",
                               lr_output_file_name(address));
        for (uint32_t j = 0; j < i; j++)
            if (target(route, count, j) && lr_is_same_output(address, target(route, count, j)))
                return lr_fail(fault, LR_USAGE, "%s cannot take two outputs",
                               lr_output_file_name(address));
    }
    return LR_OK;
}

/* From files, an output in a bucket is one object, which another output would replace. */
static lr_status check_objects(const lr_route *route, uint32_t output_count, lr_fault *fault)
{
    for (uint32_t i = 0; i <= output_count; i++) {
        const char *address = target(route, output_count, i);
        if (!address || lr_scheme_of(address) != &lr_storage_scheme)
            continue;
        for (uint32_t j = 0; j < i; j++)
            if (target(route, output_count, j) &&
                strcmp(address, target(route, output_count, j)) == 0)
                return lr_fail(fault, LR_USAGE, "%s cannot take two outputs", address);
    }
    return LR_OK;
}

/* A header is learnt once for each run. So each start would take a message for it, and if every
 * message has its own, the later ones would pass for data. */
lr_status lr_check_queue_reader(const lr_node *source, const char *address, lr_fault *fault)
{
    if (source->header_count == 0)
        return LR_OK;
    return lr_fail(fault, LR_USAGE,
                   "the recipe takes a header from the first line of a file, and %.*s is a queue; "
                   "give `parse-as-csv` `false`, name the columns with `set-headers`, and filter "
                   "out any header lines that the messages have",
                   LR_SHOW_ADDRESS(address));
}

/* The route's own inputs and options are for the first source. Any others go by the plan alone. */
static lr_status open_source(const lr_route *route, const lr_run_config *config, uint32_t number,
                             lr_fault *fault)
{
    const lr_node *node = config->plan->sources.items[number];
    lr_source_options options =
        number == 0 ? route->source
                    : (lr_source_options){ .read_options.encoding = node->address.encoding,
                                           .selection = node->address.selection };
    options.environment = route->environment;
    options.read_options.hint = node->hint;
    options.read_options.limits = config->limits;
    if (number == 0)
        return lr_source_open(route->inputs, route->input_count, &options, config->sources, fault);
    return lr_source_open(&node->address.text, 1, &options, &config->sources[number], fault);
}

static lr_status open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                           lr_fault *fault)
{
    LR_TRY(lr_sink_open(address, options, out, fault));
    (*out)->is_remote = lr_scheme_of(address) != &lr_file_scheme;
    return LR_OK;
}

static lr_status open_all(lr_route route, lr_run_config *config, lr_fault *fault)
{
    if (route.environment.memory_budget == 0)
        route.environment.memory_budget = lr_memory_budget();
    bool has_queue = false;
    for (uint32_t i = 0; i < config->plan->sources.count; i++) {
        if (!config->sources[i])
            LR_TRY(open_source(&route, config, i, fault));
        if (!config->sources[i]->is_queue)
            continue;
        has_queue = true;
        const lr_node *node = config->plan->sources.items[i];
        LR_TRY(lr_check_queue_reader(node, i == 0 ? route.inputs[0] : node->address.text, fault));
    }
    LR_TRY(check_overlaps(&route, config, fault));
    if (!has_queue)
        LR_TRY(check_objects(&route, config->plan->sinks.count, fault));

    for (uint32_t i = 0; i < config->plan->sinks.count; i++) {
        const lr_node *node = config->plan->sinks.items[i];
        lr_sink_options options = route.sink;
        options.environment = route.environment;
        options.is_fed_by_queue = has_queue;
        options.writer.limits = config->limits;
        options.writer.schema = node->schema;
        if (!options.format) {
            options.format = node->address.format;
            options.writer.omits_header = node->address.omits_header;
            options.writer.delimiter = node->address.delimiter;
        }
        options.key_column = node->address.key_column;
        if (!config->sinks[i])
            LR_TRY(open_sink(route.outputs[i], &options, &config->sinks[i], fault));
    }
    const lr_sink_options errors = { .environment = route.environment,
                                     .is_for_errors = true,
                                     .is_fed_by_queue = has_queue };
    return route.errors ? open_sink(route.errors, &errors, &config->errors, fault)
                        : lr_standard_error_sink(&config->errors);
}

lr_status lr_route_open(const lr_route *route, lr_arena *arena, lr_run_config *config,
                        lr_fault *fault)
{
    config->sources = LR_NEW_ARRAY(arena, lr_source *, config->plan->sources.count);
    config->sinks = LR_NEW_ARRAY(arena, lr_sink *, config->plan->sinks.count);
    config->errors = NULL;
    if (!config->sources || !config->sinks) {
        if (route->opened_source)
            (void)route->opened_source->ops->close(route->opened_source, fault);
        if (route->opened_sink)
            (void)route->opened_sink->ops->close(route->opened_sink, false, fault);
        return LR_NOMEM;
    }
    config->sources[0] = route->opened_source;
    config->sinks[0] = route->opened_sink;
    const lr_status status = open_all(*route, config, fault);
    if (status != LR_OK)
        lr_run_config_discard(config);
    return status;
}
