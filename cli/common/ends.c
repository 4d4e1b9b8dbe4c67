#include "cli/common/ends.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_blocked(const lr_pipeline_end *end, const char *remedy)
{
    if (end->unusable_reason)
        fprintf(stderr, "lariat: stage `%s`: %s\n  %s takes the place of this stage\n", end->stage,
                end->unusable_reason, remedy);
    return end->unusable_reason != NULL;
}

lr_status lr_make_folders(lr_arena *arena, const char *folder)
{
    char *path = lr_arena_printf(arena, "%s/", folder);
    if (!path)
        return LR_NOMEM;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    return LR_OK;
}

static void note_unused_sinks(const lr_stage_graph *pipeline)
{
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const lr_stage *stage = &pipeline->stages[i];
        if (stage->kind == LR_STAGE_SINK && !lr_stage_is_output(stage))
            fprintf(stderr, "lariat: with -o, nothing is written to the sink `%s`\n",
                    stage->name.data);
    }
}

lr_status lr_route_pipeline_ends(lr_arena *arena, const lr_loaded *loaded, lr_route *route)
{
    const uint32_t count = loaded->transform->output_count;
    const char **addresses = LR_NEW_ARRAY(arena, const char *, count);
    lr_output_style *styles = LR_NEW_ARRAY(arena, lr_output_style, count);
    if (!addresses || !styles)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        const lr_pipeline_end *sink = &loaded->outputs[i];
        addresses[i] = sink->address ? sink->address : "-";
        styles[i] = sink->style;
    }
    route->outputs = addresses;
    route->styles = styles;
    if (route->input_count == 0 && loaded->source.address) {
        route->inputs = &loaded->source.address;
        route->input_count = 1;
    }
    if (!route->source.read_options.encoding)
        route->source.read_options.encoding = loaded->source.encoding;
    return LR_OK;
}

lr_exit lr_route_pipeline(lr_arena *arena, const lr_loaded *loaded, lr_route *route)
{
    const lr_pipeline_end *source = &loaded->source;
    bool is_refused = route->input_count == 0 && is_blocked(source, "an INPUT");
    for (uint32_t i = 0; i < loaded->transform->output_count; i++)
        is_refused |= is_blocked(&loaded->outputs[i], "-o OUTPUT");
    if (is_refused)
        return LR_EXIT_BAD_PROGRAM;
    /* Otherwise standard error holds error records only. */
    if (route->errors || isatty(STDERR_FILENO))
        note_unused_sinks(loaded->pipeline);
    lr_status status = lr_route_pipeline_ends(arena, loaded, route);
    for (uint32_t i = 0; status == LR_OK && i < loaded->transform->output_count; i++)
        if (loaded->outputs[i].folder)
            status = lr_make_folders(arena, loaded->outputs[i].folder);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, NULL);
}
