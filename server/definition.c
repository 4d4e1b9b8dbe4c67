#include "server/definition.h"

#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/output_file.h"
#include "server/definition_passwords.h"
#include "server/read_options.h"
#include "server/values.h"

#include <libgen.h>

#define PUSH_INPUT "push"

/* ---- The shape of a definition ---- */

static bool is_text(const json_t *value)
{
    return json_string_length(value) > 0;
}

static bool is_object_of_texts(const json_t *value)
{
    json_t *object = (json_t *)value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!is_text(json_object_iter_value(at)))
            return false;
    return json_is_object(value);
}

static bool is_output_format(const json_t *value)
{
    return is_text(value) && lr_output_format_named(json_string_value(value));
}

static bool is_boolean(const json_t *value)
{
    return json_is_boolean(value);
}

static bool is_worker_count(const json_t *value)
{
    return json_integer_value(value) > 0 && json_integer_value(value) <= UINT32_MAX;
}

static bool is_positive(const json_t *value)
{
    return json_number_value(value) > 0;
}

static bool read_max_rejected(const json_t *value, lr_max_rejected *out)
{
    lr_fault ignored;
    const bool is_count = json_is_integer(value) && json_integer_value(value) >= 0;
    if (is_count)
        *out = (lr_max_rejected){ LR_MAX_REJECTED_COUNT, (uint64_t)json_integer_value(value) };
    return is_count || (is_text(value) && lr_max_rejected_parse("", json_string_value(value), out,
                                                                &ignored) == LR_OK);
}

static bool is_max_rejected(const json_t *value)
{
    return read_max_rejected(value, &(lr_max_rejected){ 0 });
}

static const struct field {
    const char *key;
    bool (*accepts)(const json_t *value);
    const char *wanted;
} fields[] = {
    { "program", is_text, "a name" },
    { "input", is_text, "a path, an address or `" PUSH_INPUT "`" },
    { "inputs", is_object_of_texts, "an object with a path or an address for each source's name" },
    { "output", is_text, "a path or an address" },
    { "run_actions", is_boolean, "true or false" },
    { "errors", is_text, "a path or an address" },
    { "to", is_output_format, LR_OUTPUT_FORMAT_CHOICES },
    { "workers", is_worker_count, "a whole number above 0" },
    { "rate", is_positive, "a number above 0" },
    { "roll_after", is_positive, "a number of seconds above 0" },
    { "max_rejected", is_max_rejected, "a whole number, or a percentage such as \"2%\"" },
};

static lr_status check_field(const char *key, const json_t *value, lr_fault *fault)
{
    for (size_t i = 0; i < LR_COUNT(fields); i++)
        if (strcmp(key, fields[i].key) == 0)
            return fields[i].accepts(value)
                       ? LR_OK
                       : lr_fail(fault, LR_INVALID, "`%s` takes %s", key, fields[i].wanted);
    return lr_is_read_option_key(key) ? LR_OK
                                      : lr_fail(fault, LR_INVALID, "a pipeline has no `%s`", key);
}

lr_status lr_definition_check(json_t *definition, lr_fault *fault)
{
    for (void *at = json_object_iter(definition); at; at = json_object_iter_next(definition, at))
        LR_TRY(check_field(json_object_iter_key(at), json_object_iter_value(at), fault));
    if (!json_object_get(definition, "program"))
        return lr_fail(fault, LR_INVALID, "a pipeline needs a `program`");
    lr_arena arena = { 0 };
    const lr_status status =
        lr_read_options_from_object(definition, &arena, &(lr_read_options){ 0 }, fault);
    lr_arena_release(&arena);
    return status == LR_USAGE ? LR_INVALID : status;
}

bool lr_definition_is_pushed(const json_t *definition)
{
    const char *input = lr_member_text(definition, "input");
    return input && strcmp(input, PUSH_INPUT) == 0;
}

/* ---- Resolving ---- */

static lr_status read_options(lr_ends *ends, const json_t *definition, lr_fault *fault)
{
    const char *format = lr_member_text(definition, "to");
    ends->route.source.records_per_second = json_number_value(json_object_get(definition, "rate"));
    ends->route.sink.format = format ? lr_output_format_named(format) : NULL;
    ends->route.sink.roll_seconds = json_number_value(json_object_get(definition, "roll_after"));
    (void)read_max_rejected(json_object_get(definition, "max_rejected"),
                            &ends->config.max_rejected);
    ends->route.errors = lr_member_text(definition, "errors");
    ends->config.max_workers = (uint32_t)lr_member_count(definition, "workers");
    ends->route.sink.max_threads = ends->config.max_workers;
    return lr_read_options_from_object((json_t *)definition, &ends->arena,
                                       &ends->route.source.read_options, fault);
}

static lr_status check_usable(const lr_node *node, const char *key, lr_fault *fault)
{
    if (!node->address.unusable_reason)
        return LR_OK;
    return lr_fail(fault, LR_INVALID, "stage `%s`: %s; `%s` takes the place of this stage",
                   node->name, node->address.unusable_reason, key);
}

/* Spells each of `inputs` as -i takes it. */
static lr_status list_named_inputs(lr_arena *arena, json_t *named, lr_redirection *out)
{
    const char **inputs = LR_NEW_ARRAY(arena, const char *, json_object_size(named));
    if (!inputs)
        return LR_NOMEM;
    out->inputs = inputs;
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at)) {
        inputs[out->input_count] = lr_arena_printf(arena, "%s=%s", json_object_iter_key(at),
                                                   json_string_value(json_object_iter_value(at)));
        if (!inputs[out->input_count++])
            return LR_NOMEM;
    }
    return LR_OK;
}

static lr_status check_ends_usable(const lr_plan *plan, lr_fault *fault)
{
    for (uint32_t i = 0; i < plan->sources.count; i++)
        LR_TRY(check_usable(plan->sources.items[i], plan->sources.count > 1 ? "inputs" : "input",
                            fault));
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        LR_TRY(check_usable(plan->sinks.items[i], "output", fault));
    return LR_OK;
}

static lr_status name_export_ends(lr_ends *ends, const json_t *definition,
                                  const lr_version *program, lr_fault *fault)
{
    lr_redirection redirection = { ends->route.outputs, ends->route.outputs[0] ? 1 : 0,
                                   .has_plain_input = ends->route.input_count > 0 };
    LR_TRY(list_named_inputs(&ends->arena, json_object_get(definition, "inputs"), &redirection));
    const bool wants_actions = json_is_true(json_object_get(definition, "run_actions"));
    ends->loading =
        (lr_load_options){ &program->loader->options, .redirection = redirection, .uses_ends = true,
                           .control = lr_choose_control(&redirection, wants_actions) };
    LR_TRY(lr_version_reload(program, ends->loading, &ends->export, fault));
    ends->config.plan = ends->export.plan;
    ends->has_steps = lr_loaded_has_steps(&ends->export, &ends->loading);
    LR_TRY(check_ends_usable(ends->config.plan, fault));
    return ends->has_steps
               ? LR_OK
               : lr_route_follow_plan(&ends->route, &ends->arena, ends->config.plan, "-");
}

static lr_status name_ends(lr_ends *ends, const json_t *definition, const lr_version *program,
                           lr_fault *fault)
{
    lr_route *route = &ends->route;
    const char **input = LR_NEW(&ends->arena, const char *);
    const char **output = LR_NEW(&ends->arena, const char *);
    if (!input || !output)
        return LR_NOMEM;
    *input = lr_member_text(definition, "input");
    *output = lr_member_text(definition, "output");
    route->inputs = input;
    route->input_count = *input ? 1 : 0;
    route->outputs = output;
    if (program->loaded.stages)
        LR_TRY(name_export_ends(ends, definition, program, fault));
    else if (json_object_get(definition, "inputs"))
        return lr_fail(fault, LR_INVALID,
                       "`inputs` is for an export's sources; give a recipe an `input`");
    else if (!*output)
        return lr_fail(fault, LR_INVALID, "a pipeline needs an `output`");
    return route->input_count > 0 || ends->has_steps
               ? LR_OK
               : lr_fail(fault, LR_INVALID, "a pipeline needs an `input`");
}

static lr_status confine_all(lr_ends *ends, const lr_permissions *permissions,
                             const char *const **addresses, size_t count, bool are_outputs,
                             lr_fault *fault)
{
    const char **confined = LR_NEW_ARRAY(&ends->arena, const char *, count);
    if (!confined)
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_confine(permissions, &ends->arena, (*addresses)[i], are_outputs, &confined[i],
                          fault));
    *addresses = confined;
    return LR_OK;
}

static lr_sink_options sink_options(const lr_ends *ends, uint32_t at)
{
    lr_sink_options options = ends->route.sink;
    if (!options.format)
        options.format = ends->config.plan->sinks.items[at]->address.format;
    return options;
}

/* A file with a header cannot be added to, so such a pipeline could never start again. */
static lr_status check_resumable(const lr_ends *ends, uint32_t at, lr_fault *fault)
{
    const char *address = ends->route.outputs[at];
    if (!lr_is_path(address))
        return LR_OK;
    const lr_sink_options options = sink_options(ends, at);
    lr_output_choice choice;
    LR_TRY(lr_choose_output(address, &options, &choice, fault));
    if (choice.format->line_encoder || lr_must_roll(choice.format))
        return LR_OK;
    return lr_fail(fault, LR_INVALID,
                   "a queue's rows are added to their file at every start, so it must be jsonl, "
                   "or parquet for a series of files");
}

static lr_status check_queue(const lr_ends *ends, const lr_node *source, const char *address,
                             lr_fault *fault)
{
    const lr_route *route = &ends->route;
    if (route->source.records_per_second > 0)
        return lr_fail(fault, LR_INVALID, "`rate` is for files, and the input is a queue");
    LR_TRY(lr_check_queue_reader(source, address, fault));
    lr_origin *origin = NULL;
    const lr_read_options read_options =
        lr_plan_read_options(ends->config.plan, source, route->source.read_options);
    LR_TRY(lr_queue_origin(&read_options, address, &origin, fault));
    lr_origin_drop(origin);
    for (uint32_t i = 0; i < ends->config.plan->sinks.count; i++)
        LR_TRY(check_resumable(ends, i, fault));
    return LR_OK;
}

static lr_status confine_outputs(lr_ends *ends, const lr_permissions *permissions, lr_fault *fault)
{
    lr_route *route = &ends->route;
    const uint32_t count = ends->config.plan->sinks.count;
    LR_TRY(confine_all(ends, permissions, &route->outputs, count, true, fault));
    for (uint32_t i = 0; i < count; i++) {
        const lr_sink_options options = sink_options(ends, i);
        LR_TRY(lr_check_output_name(route->outputs[i], &options, fault));
    }
    if (!route->errors)
        return LR_OK;
    LR_TRY(lr_check_output_name(route->errors, &(lr_sink_options){ .is_for_errors = true }, fault));
    LR_TRY(lr_confine(permissions, &ends->arena, route->errors, true, &route->errors, fault));
    for (uint32_t i = 0; i < count; i++)
        if (lr_is_path(route->errors) && lr_is_same_output(route->errors, route->outputs[i]))
            return lr_fail(fault, LR_INVALID, "rows and error records need a file each");
    return LR_OK;
}

static lr_status confine_source(lr_ends *ends, const lr_permissions *permissions, uint32_t number,
                                lr_route_input *input, lr_fault *fault)
{
    const lr_node *source = ends->config.plan->sources.items[number];
    *input = lr_route_input_of(&ends->route, ends->config.plan, number);
    if (input->count == 0)
        return lr_fail(fault, LR_INVALID, "the source `%s` needs an input", source->name);
    if (number == 0 && ends->is_pushed)
        return check_queue(ends, source, input->addresses[0], fault);
    LR_TRY(confine_all(ends, permissions, &input->addresses, input->count, false, fault));
    if (lr_is_path(input->addresses[0]))
        return lr_confine_files(permissions, &ends->arena, &source->address.selection.files,
                                &input->addresses, &input->count, fault);
    return lr_is_queue(input->addresses[0]) ? check_queue(ends, source, input->addresses[0], fault)
                                            : LR_OK;
}

/* Files that are not there yet must not hide that a later source is out of bounds. */
static lr_status confine_sources(lr_ends *ends, const lr_permissions *permissions, lr_fault *fault)
{
    const uint32_t count = ends->config.plan->sources.count;
    lr_route_input *inputs = LR_NEW_ARRAY(&ends->arena, lr_route_input, count);
    bool *are_queues = LR_NEW_ARRAY(&ends->arena, bool, count);
    if (!inputs || !are_queues)
        return LR_NOMEM;
    lr_status result = LR_OK;
    for (uint32_t i = 0; i < count && (result == LR_OK || result == LR_IO); i++) {
        const lr_status status = confine_source(ends, permissions, i, &inputs[i], fault);
        result = status == LR_OK ? result : status;
        are_queues[i] =
            status == LR_OK && ((i == 0 && ends->is_pushed) || lr_is_queue(inputs[i].addresses[0]));
    }
    ends->route.inputs = inputs[0].addresses;
    ends->route.input_count = inputs[0].count;
    ends->route.later_inputs = inputs + 1;
    return result == LR_OK ? lr_windowing_check(ends->config.plan, are_queues, true, fault)
                           : result;
}

/* Refuses at the start what would only be refused after some steps had run. Each flow is resolved
 * again when its turn comes, since more of its addresses may be known by then. */
static lr_status check_steps(lr_ends *ends, const lr_permissions *permissions, lr_fault *fault)
{
    const lr_plan *plan = ends->config.plan;
    const char *ignored = NULL;
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        const lr_node *node = &plan->nodes.items[i];
        if (node->is_live && node->address.text)
            LR_TRY(lr_confine(permissions, &ends->arena, node->address.text,
                              node->kind == LR_NODE_SINK, &ignored, fault));
    }
    if (ends->route.input_count > 0 && !ends->is_pushed)
        LR_TRY(
            lr_confine(permissions, &ends->arena, ends->route.inputs[0], false, &ignored, fault));
    if (ends->route.errors)
        LR_TRY(lr_confine(permissions, &ends->arena, ends->route.errors, true, &ignored, fault));
    const lr_guard guard = lr_guard_of(permissions);
    return lr_check_actions(ends->export.stages, &guard, fault);
}

lr_status lr_ends_resolve_flow(lr_ends *ends, const lr_ends *whole, const lr_flow *flow,
                               const lr_permissions *permissions, lr_fault *fault)
{
    ends->route = whole->route;
    ends->config = whole->config;
    ends->config.plan = flow->plan;
    lr_flow_adapt_route(flow, &ends->route);
    ends->is_pushed = whole->is_pushed && ends->route.input_count > 0;
    LR_TRY(check_ends_usable(flow->plan, fault));
    LR_TRY(lr_route_follow_plan(&ends->route, &ends->arena, flow->plan, "-"));
    LR_TRY(confine_outputs(ends, permissions, fault));
    return confine_sources(ends, permissions, fault);
}

lr_status lr_ends_resolve(lr_ends *ends, const json_t *definition, const lr_version *program,
                          const lr_permissions *permissions, lr_fault *fault)
{
    ends->is_pushed = lr_definition_is_pushed(definition);
    ends->config.plan = program->loaded.plan;
    ends->config.limits = &program->loader->limits;
    LR_TRY(lr_definition_keep_secret(&ends->arena, definition));
    LR_TRY(read_options(ends, definition, fault));
    LR_TRY(name_ends(ends, definition, program, fault));
    if (ends->has_steps)
        return check_steps(ends, permissions, fault);
    LR_TRY(confine_outputs(ends, permissions, fault));
    return confine_sources(ends, permissions, fault);
}

lr_status lr_ends_check(const json_t *definition, const lr_version *program,
                        const lr_permissions *permissions, lr_fault *fault)
{
    lr_ends ends = { 0 };
    const lr_status status = lr_ends_resolve(&ends, definition, program, permissions, fault);
    lr_ends_release(&ends);
    return status == LR_IO ? LR_OK : status == LR_USAGE ? LR_INVALID : status;
}

/* Files and objects, unlike these, appear only when a run ends well. */
static bool is_topic_or_table(const char *address)
{
    const lr_scheme *scheme = lr_scheme_of(address);
    return scheme && (scheme->is_queue || scheme->needs_columns);
}

bool lr_ends_would_repeat(const lr_ends *ends)
{
    const lr_route *route = &ends->route;
    bool stores_at_once = route->errors && is_topic_or_table(route->errors);
    for (uint32_t i = 0; i < ends->config.plan->sinks.count; i++)
        stores_at_once |= is_topic_or_table(route->outputs[i]);
    return stores_at_once && !ends->is_pushed && !lr_route_reads_queue(route, ends->config.plan);
}

void lr_ends_release(lr_ends *ends)
{
    lr_loaded_release(&ends->export);
    lr_arena_release(&ends->arena);
}

/* ---- Opening ---- */

/* Goes by the confined addresses, not by the export's own. */
static lr_status make_folders(lr_ends *ends)
{
    for (uint32_t i = 0; i < ends->config.plan->sinks.count; i++) {
        if (!ends->config.plan->sinks.items[i]->address.folder)
            continue;
        char *path = lr_arena_copy(&ends->arena, lr_text_of(ends->route.outputs[i]));
        LR_TRY(path ? lr_make_folders(&ends->arena, dirname(path)) : LR_NOMEM);
    }
    return LR_OK;
}

lr_status lr_ends_open(lr_ends *ends, lr_push_source *push_source, lr_fault *fault)
{
    LR_TRY(make_folders(ends));
    if (ends->is_pushed) {
        const lr_plan *plan = ends->config.plan;
        lr_read_options read_options =
            lr_plan_read_options(plan, lr_plan_input(plan), ends->route.source.read_options);
        if (!read_options.encoding)
            read_options.encoding = lr_plan_input(plan)->address.encoding;
        LR_TRY(lr_push_source_open(push_source, &read_options, PUSH_INPUT,
                                   &ends->route.opened_source, fault));
    }
    return lr_route_open(&ends->route, &ends->arena, &ends->config, fault);
}
