#include "compiler/fusion/redirect.h"

#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

#include <stdlib.h>
#include <time.h>

/* ---- Redirecting ---- */

bool lr_is_main_output(const lr_stage_graph *pipeline, uint32_t stage)
{
    bool gets_rows[LR_MAX_STAGES] = { true };
    for (uint32_t i = 1; i <= stage; i++) {
        const lr_stage *at = &pipeline->stages[i];
        for (uint32_t input = 0; at->kind != LR_STAGE_COLLECTOR && input < at->input_count; input++)
            gets_rows[i] |= gets_rows[at->inputs[input]];
    }
    return pipeline->stages[stage].kind == LR_STAGE_SINK && gets_rows[stage];
}

/* Only the schema stays, so the address goes by the same rules as any other OUTPUT. */
static lr_status send_to(lr_stage_graph *pipeline, lr_stage *sink, const char *address)
{
    const char *copy = lr_arena_copy(&pipeline->cx->arena, lr_text_of(address));
    if (!copy)
        return LR_NOMEM;
    const lr_text schema = sink->settings[LR_SETTING_SCHEMA];
    memset(sink->settings, 0, sizeof sink->settings);
    sink->settings[LR_SETTING_SCHEMA] = schema;
    sink->settings[LR_SETTING_ADDRESS] = lr_text_of(copy);
    return LR_OK;
}

/* Gives the sink that an output names, or else 0, which is the source. */
static uint32_t sink_named_by(const lr_stage_graph *pipeline, const char *output)
{
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const lr_stage *stage = &pipeline->stages[i];
        if (stage->kind == LR_STAGE_SINK && lr_text_starts_with(lr_text_of(output), stage->name) &&
            output[stage->name.length] == '=')
            return i;
    }
    return 0;
}

static bool get_same_rows(const lr_stage *a, const lr_stage *b)
{
    return a->input_count == b->input_count &&
           memcmp(a->inputs, b->inputs, a->input_count * sizeof *a->inputs) == 0;
}

static bool is_local(const lr_stage *sink)
{
    return lr_stage_has(sink, LR_SETTING_ADDRESS) &&
           !lr_stage_has(sink, LR_SETTING_UNUSABLE_REASON) &&
           !strstr(sink->settings[LR_SETTING_ADDRESS].data, "://");
}

static lr_status replace_the_rest(lr_stage_graph *pipeline, const bool *is_named,
                                  const char *address, bool keeps_local_errors, lr_fault *fault)
{
    lr_stage *first = NULL;
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        lr_stage *sink = &pipeline->stages[i];
        if (sink->kind != LR_STAGE_SINK || is_named[i])
            continue;
        const bool is_main = lr_is_main_output(pipeline, i);
        if (is_main && first && !get_same_rows(first, sink))
            return lr_fail(fault, LR_USAGE,
                           "the sinks `%s` and `%s` get different rows; give each its own "
                           "-o 'SINK=OUTPUT', or run one stage with --stage",
                           first->name.data, sink->name.data);
        if (is_main && !first)
            first = sink;
        else if (is_main || !keeps_local_errors || !is_local(sink))
            sink->input_count = 0;
    }
    if (!first)
        return lr_fail(fault, LR_USAGE, "no sink is left for the output `%s`", address);
    return send_to(pipeline, first, address);
}

lr_status lr_stage_graph_redirect(lr_stage_graph *pipeline, const lr_redirection *redirection,
                                  lr_fault *fault)
{
    bool is_named[LR_MAX_STAGES] = { false };
    const char *plain = redirection->has_one_output ? "-" : NULL;
    for (size_t i = 0; i < redirection->output_count; i++) {
        const char *output = redirection->outputs[i];
        const uint32_t number = sink_named_by(pipeline, output);
        lr_stage *sink = &pipeline->stages[number];
        is_named[number] = true;
        if (number > 0)
            LR_TRY(send_to(pipeline, sink, output + sink->name.length + 1));
        else if (plain)
            return lr_fail(fault, LR_USAGE,
                           "neither `%s` nor `%s` names a sink; write -o 'SINK=OUTPUT'", plain,
                           output);
        else
            plain = output;
    }
    return plain ? replace_the_rest(pipeline, is_named, plain, !redirection->has_one_output, fault)
                 : LR_OK;
}

/* ---- Addresses ---- */

static const char *setting_of(const lr_stage *stage, lr_setting setting)
{
    return lr_stage_has(stage, setting) ? stage->settings[setting].data : NULL;
}

static lr_status name_project(lr_arena *arena, lr_node_address *end)
{
    const char *const unnamed = "://" LR_UNNAMED_PROJECT "/";
    const char *place = strstr(end->text, unnamed);
    const char *project = getenv("GOOGLE_CLOUD_PROJECT");
    if (!place || lr_text_starts_with(lr_text_of(end->text), LR_TEXT("gs:")))
        return LR_OK;
    if (!project || !*project) {
        end->unusable_reason = "the export does not name its project: give -D project=ID, or set "
                               "GOOGLE_CLOUD_PROJECT";
        return LR_OK;
    }
    end->text = lr_arena_printf(arena, "%.*s://%s/%s", (int)(place - end->text), end->text, project,
                                place + strlen(unnamed));
    return end->text ? LR_OK : LR_NOMEM;
}

static lr_status write_suffix(lr_context *cx, lr_text suffix, lr_buffer *path)
{
    const lr_date_pattern *pattern = NULL;
    LR_TRY(lr_date_pattern_compile(cx, suffix, LR_DATE_STRICT, &pattern));
    lr_buffer_put(path, '/');
    return lr_date_format(cx, pattern, lr_timestamp_from_epoch(time(NULL), 1), path);
}

/* A sink's path is a folder, as in Data Fusion, unless it is named as a file of its format is. */
static lr_status name_file(lr_context *cx, const lr_stage *sink, lr_node_address *end)
{
    const char *format = setting_of(sink, LR_SETTING_FORMAT);
    end->format = lr_output_format_named(strcmp(format, "json") == 0 ? "jsonl" : format);
    end->omits_header = !lr_stage_says(sink, LR_SETTING_WRITE_HEADER, "true");
    lr_text given = lr_text_of(end->text);
    const bool is_file = !lr_stage_has(sink, LR_SETTING_SUFFIX) &&
                         (lr_output_format_of_path(end->text) || lr_has_extension(given, ".json"));
    if (is_file)
        return LR_OK;
    while (given.length > 1 && given.data[given.length - 1] == '/')
        given.length--;
    lr_buffer path = lr_scratch(cx);
    lr_buffer_text(&path, given);
    if (lr_stage_has(sink, LR_SETTING_SUFFIX))
        LR_TRY(write_suffix(cx, sink->settings[LR_SETTING_SUFFIX], &path));
    const char *folder = lr_arena_copy(&cx->arena, lr_buffer_view(&path));
    if (!folder || path.failed)
        return LR_NOMEM;
    end->folder = is_local(sink) ? folder : NULL;
    end->text = lr_arena_printf(&cx->arena, "%s/part-r-00000.%s", folder, format);
    return end->text ? LR_OK : LR_NOMEM;
}

lr_status lr_stage_address(lr_stage_graph *pipeline, const lr_stage *stage, lr_node_address *out)
{
    lr_context *cx = pipeline->cx;
    *out = (lr_node_address){ setting_of(stage, LR_SETTING_ADDRESS),
                              setting_of(stage, LR_SETTING_UNUSABLE_REASON) };
    if (!lr_stage_says(stage, LR_SETTING_ENCODING, "utf-8"))
        out->encoding = setting_of(stage, LR_SETTING_ENCODING);
    if (!out->text || out->unusable_reason)
        return LR_OK;
    if (stage->kind != LR_STAGE_SINK || !lr_stage_has(stage, LR_SETTING_FORMAT))
        return name_project(&cx->arena, out);
    const lr_status status = name_file(cx, stage, out);
    if (status != LR_REJECT)
        return status;
    out->unusable_reason = lr_arena_printf(&cx->arena, "in its `suffix`, %s", cx->fault.message);
    return out->unusable_reason ? LR_OK : LR_NOMEM;
}
