#include "runtime/connectors/route.h"

#include "runtime/base/capacity.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"
#include "runtime/connectors/survey.h"
#include "runtime/data/schema/infer.h"
#include "runtime/engine/column_finder.h"

#include <stdlib.h>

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
    return LR_OK;
}

lr_route_input lr_route_input_of(const lr_route *route, const lr_plan *plan, uint32_t source)
{
    if (source == 0)
        return (lr_route_input){ route->inputs, route->input_count };
    const lr_node_address *own = &plan->sources.items[source]->address;
    return route->later_inputs ? route->later_inputs[source - 1]
                               : (lr_route_input){ &own->text, own->text ? 1 : 0 };
}

bool lr_route_reads_queue(const lr_route *route, const lr_plan *plan)
{
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        const lr_route_input input = lr_route_input_of(route, plan, i);
        if (input.count > 0 && lr_is_queue(input.addresses[0]))
            return true;
    }
    return false;
}

static lr_status check_standard_input(const lr_route *route, const lr_plan *plan, lr_fault *fault)
{
    uint32_t readers = 0;
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        const lr_route_input input = lr_route_input_of(route, plan, i);
        bool reads = input.count == 0;
        for (size_t at = 0; at < input.count; at++)
            reads |= lr_is_standard_stream(input.addresses[at]);
        readers += reads;
    }
    return readers <= 1 ? LR_OK
                        : lr_fail(fault, LR_USAGE, "only one source can read standard input");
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
                   "the recipe takes a header from the first line of a file, and %s is a queue; "
                   "give `parse-as-csv` `false`, name the columns with `set-headers`, and filter "
                   "out any header lines that the messages have",
                   lr_redact_address(address).text);
}

/* The options for reading describe the inputs that the user gave. If there are none, they are for
 * every source. */
static bool takes_read_options(const lr_plan *plan, const lr_node *source)
{
    for (uint32_t i = 0; i < plan->sources.count; i++)
        if (plan->sources.items[i]->address.is_replaced)
            return source->address.is_replaced;
    return true;
}

static lr_source_request request_for(const lr_route *route, const lr_run_config *config,
                                     uint32_t number)
{
    const lr_column_finder *finder = config->plan->finder;
    const lr_node *node = config->plan->sources.items[number];
    lr_source_options options = route->source;
    if (number > 0)
        options.selection = node->address.selection;
    options.read_options = takes_read_options(config->plan, node)
                               ? lr_plan_read_options(config->plan, node, options.read_options)
                               : (lr_read_options){ .hint = node->hint };
    if (!options.read_options.encoding)
        options.read_options.encoding = node->address.encoding;
    options.environment = route->environment;
    options.held_rows = node->address.held_rows;
    options.needs = (lr_column_needs){ finder ? finder->narrow : NULL, config->plan,
                                       lr_node_number(config->plan, node) };
    options.name = node->name;
    options.checkpoint = route->checkpoint;
    options.read_options.limits = config->limits;
    const lr_route_input input = lr_route_input_of(route, config->plan, number);
    return (lr_source_request){ input.addresses, input.count, options };
}

static lr_status open_source(const lr_route *route, const lr_run_config *config, uint32_t number,
                             lr_fault *fault)
{
    const lr_source_request request = request_for(route, config, number);
    return lr_source_open(request.addresses, request.count, &request.options,
                          &config->sources[number], fault);
}

/* ---- Columns ---- */

static bool may_survey(const lr_route *route, const lr_run_config *config, uint32_t source)
{
    return config->plan->finder && !(source == 0 && route->opened_source) &&
           !config->sources[source]->is_queue &&
           config->plan->sources.items[source]->header_count == 0;
}

static bool is_table_without_schema(const lr_route *route, const lr_run_config *config,
                                    uint32_t sink)
{
    const lr_scheme *scheme = config->sinks[sink] ? NULL : lr_scheme_of(route->outputs[sink]);
    return scheme && scheme->needs_columns && !config->plan->sinks.items[sink]->schema;
}

/* Gives each sink its `known_columns`. Files are surveyed only for a table, which is made before
 * the first row is read. */
static lr_status find_known_columns(const lr_route *route, const lr_run_config *config,
                                    lr_arena *arena, const lr_schema **out, lr_fault *fault)
{
    const lr_plan *plan = config->plan;
    const lr_schema **inputs = LR_NEW_ARRAY(arena, const lr_schema *, plan->sources.count);
    const lr_schema **surveyed = LR_NEW_ARRAY(arena, const lr_schema *, plan->sinks.count);
    if (!inputs || !surveyed)
        return LR_NOMEM;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        inputs[i] = config->sources[i]->schema;
    LR_TRY(plan->finder->find_columns(plan, inputs, arena, out));
    bool is_wanted = false;
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        is_wanted |= !out[i] && is_table_without_schema(route, config, i);
    if (!is_wanted)
        return LR_OK;
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        const lr_source_request request = request_for(route, config, i);
        if (!inputs[i] && may_survey(route, config, i))
            LR_TRY(lr_survey_types(&request, arena, &inputs[i], fault));
    }
    LR_TRY(plan->finder->find_columns(plan, inputs, arena, surveyed));
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        if (is_table_without_schema(route, config, i))
            out[i] = surveyed[i];
    return LR_OK;
}

static lr_status survey_for_writers(const lr_route *route, const lr_run_config *config,
                                    lr_arena *arena)
{
    const lr_plan *plan = config->plan;
    lr_output *outputs = LR_NEW_ARRAY(arena, lr_output, plan->sinks.count);
    if (!outputs)
        return LR_NOMEM;
    bool is_wanted = false;
    bool needs_types = false;
    for (uint32_t i = 0; i < plan->sinks.count; i++) {
        outputs[i] = config->sinks[i]->output;
        const bool takes_sample = outputs[i].writer && outputs[i].inference;
        is_wanted |= takes_sample;
        needs_types |= takes_sample && outputs[i].stores_types;
    }
    if (!is_wanted || (config->max_rows > 0 && config->max_rows < LR_SAMPLE_ROWS))
        return LR_OK;
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        const lr_source_request request = request_for(route, config, i);
        if (may_survey(route, config, i))
            LR_TRY(lr_survey_for_outputs(&request, outputs, needs_types));
    }
    return LR_OK;
}

/* ---- Opening ---- */

static lr_status open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                           lr_fault *fault)
{
    LR_TRY(lr_sink_open(address, options, out, fault));
    (*out)->is_remote = lr_scheme_of(address) != &lr_file_scheme;
    return LR_OK;
}

static lr_status open_windowing(const lr_route *route, lr_run_config *config, lr_fault *fault)
{
    bool *is_queue = calloc(config->plan->sources.count, sizeof *is_queue);
    if (!is_queue)
        return LR_NOMEM;
    for (uint32_t i = 0; i < config->plan->sources.count; i++)
        is_queue[i] = config->sources[i]->is_queue;
    const lr_status status =
        lr_windowing_open(config->plan, is_queue, route->checkpoint, &config->windowing, fault);
    free(is_queue);
    return status;
}

static lr_status open_all(lr_route route, lr_arena *arena, lr_run_config *config, lr_fault *fault)
{
    if (route.environment.memory_budget == 0)
        route.environment.memory_budget = lr_memory_budget();
    LR_TRY(check_standard_input(&route, config->plan, fault));
    bool has_queue = false;
    bool has_only_files = true;
    for (uint32_t i = 0; i < config->plan->sources.count; i++) {
        if (!config->sources[i])
            LR_TRY(open_source(&route, config, i, fault));
        has_only_files &= config->sources[i]->total_bytes > 0;
        if (!config->sources[i]->is_queue)
            continue;
        has_queue = true;
        LR_TRY(lr_check_queue_reader(config->plan->sources.items[i],
                                     lr_route_input_of(&route, config->plan, i).addresses[0],
                                     fault));
    }
    LR_TRY(check_overlaps(&route, config, fault));
    LR_TRY(has_queue ? open_windowing(&route, config, fault)
                     : check_objects(&route, config->plan->sinks.count, fault));

    const lr_schema **known = LR_NEW_ARRAY(arena, const lr_schema *, config->plan->sinks.count);
    if (!known)
        return LR_NOMEM;
    if (config->plan->finder)
        LR_TRY(find_known_columns(&route, config, arena, known, fault));
    const lr_read_options reading =
        lr_plan_read_options(config->plan, lr_plan_input(config->plan), route.source.read_options);
    for (uint32_t i = 0; i < config->plan->sinks.count; i++) {
        const lr_node *node = config->plan->sinks.items[i];
        lr_sink_options options = route.sink;
        options.environment = route.environment;
        options.is_fed_by_queue = has_queue;
        options.is_fed_by_files = has_only_files && route.source.records_per_second == 0;
        options.writer.limits = config->limits;
        options.writer.schema = node->schema;
        options.writer.null_text = lr_null_text(&reading);
        options.writer.notice = route.environment.notice;
        options.writer.notice_user = route.environment.user;
        options.known_columns = node->schema ? NULL : known[i];
        /* A recipe's columns are known, but not their order. */
        options.writer.columns = route.keeps_columns ? options.known_columns : NULL;
        if (!options.format) {
            options.format = node->address.format;
            options.writer.codec = node->address.codec;
            options.writer.omits_header = node->address.omits_header;
            options.writer.delimiter = node->address.delimiter;
        }
        options.held_rows = node->address.held_rows;
        options.key_column = node->address.key_column;
        options.content_type = node->address.content_type;
        if (!config->sinks[i])
            LR_TRY(open_sink(route.outputs[i], &options, &config->sinks[i], fault));
    }
    LR_TRY(survey_for_writers(&route, config, arena));
    const lr_sink_options errors = { .environment = route.environment,
                                     .is_for_errors = true,
                                     .is_fed_by_queue = has_queue || route.appends_errors };
    return route.errors ? open_sink(route.errors, &errors, &config->errors, fault)
                        : lr_standard_error_sink(&config->errors);
}

lr_status lr_route_open(const lr_route *route, lr_arena *arena, lr_run_config *config,
                        lr_fault *fault)
{
    config->sources = LR_NEW_ARRAY(arena, lr_source *, config->plan->sources.count);
    config->sinks = LR_NEW_ARRAY(arena, lr_sink *, config->plan->sinks.count);
    config->errors = NULL;
    config->windowing = NULL;
    if (!config->sources || !config->sinks) {
        if (route->opened_source)
            (void)route->opened_source->ops->close(route->opened_source, fault);
        if (route->opened_sink)
            (void)route->opened_sink->ops->close(route->opened_sink, false, fault);
        return LR_NOMEM;
    }
    config->sources[0] = route->opened_source;
    config->sinks[0] = route->opened_sink;
    const lr_status status = open_all(*route, arena, config, fault);
    if (status != LR_OK)
        lr_run_config_discard(config);
    return status;
}
