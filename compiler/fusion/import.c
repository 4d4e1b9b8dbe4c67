/* Puts an export's stages in the order that records pass through them. */
#include "compiler/fusion/importer.h"
#include "runtime/base/vector.h"

enum { UNPLACED = -1 };

typedef struct graph {
    lr_export export;
    lr_importer im;
    int32_t *places; /* in the pipeline, of each of the export's stages */
} graph;

#define refuse(g, code, stage, format, ...)                                                        \
    lr_diagnose((g)->im.diagnostics, LR_CODE_##code, (stage)->name.span, "stage `%.*s`" format,    \
                LR_SHOW((stage)->name.text), ##__VA_ARGS__)

static bool is_fed(const lr_export *export, uint32_t stage)
{
    for (size_t i = 0; i < export->connection_count; i++)
        if (export->connections[i].to == stage)
            return true;
    return false;
}

/* LR_STAGE_KIND_COUNT for a plugin that lariat does not have. */
static lr_stage_kind kind_of(const lr_export_stage *stage)
{
    const lr_text type = stage->type.text;
    if (lr_is_wrangler(stage))
        return LR_STAGE_WRANGLER;
    if (lr_text_is(stage->plugin.text, "Projection"))
        return LR_STAGE_PROJECTION;
    if (lr_text_is(stage->plugin.text, "ErrorCollector"))
        return LR_STAGE_COLLECTOR;
    if (lr_text_is(type, "batchsource") || lr_text_is(type, "streamingsource"))
        return LR_STAGE_SOURCE;
    return lr_text_is(type, "batchsink") || lr_text_is(type, "sparksink") ? LR_STAGE_SINK
                                                                          : LR_STAGE_KIND_COUNT;
}

/* Makes it the stage that the importer is at. */
static void add_stage(graph *g, uint32_t number, lr_stage_kind kind)
{
    lr_importer *im = &g->im;
    g->places[number] = (int32_t)im->pipeline->stage_count;
    im->from = &g->export.stages[number];
    im->to = &im->pipeline->stages[im->pipeline->stage_count++];
    *im->to = (lr_stage){ kind, lr_import_text(im, "%s", im->from->name.text.data) };
}

static void import_stage(const lr_importer *im)
{
    if (LR_OF_ENDS >> im->to->kind & 1)
        lr_import_endpoint(im);
    else
        lr_import_settings(im);
    if (im->to->kind == LR_STAGE_WRANGLER)
        lr_import_wrangler(im);
}

/* Gives the importer's stage those of its inputs that are in the pipeline, each once. */
static lr_status connect_stage(const graph *g, uint32_t number)
{
    lr_stage *stage = g->im.to;
    bool is_taken[LR_MAX_STAGES] = { false };
    uint32_t *inputs = NULL;
    for (size_t i = 0; i < g->export.connection_count; i++) {
        const lr_export_connection connection = g->export.connections[i];
        if (connection.to != number || g->places[connection.from] == UNPLACED ||
            is_taken[connection.from])
            continue;
        is_taken[connection.from] = true;
        LR_TRY(LR_APPEND(&g->im.pipeline->cx->arena, inputs, stage->input_count,
                         stage->input_capacity, (uint32_t)g->places[connection.from]));
    }
    stage->inputs = inputs;
    return LR_OK;
}

/* ---- The whole pipeline ---- */

static void check_plugins(const graph *g)
{
    for (uint32_t i = 0; i < g->export.stage_count; i++) {
        const lr_export_stage *stage = &g->export.stages[i];
        if (kind_of(stage) == LR_STAGE_KIND_COUNT)
            refuse(g, CANNOT_RUN, stage, ": lariat does not run the `%.*s` plugin",
                   LR_SHOW(stage->plugin.text))
                ->help = "`--stage NAME` runs one Wrangler stage alone";
    }
}

static void check_connections(const graph *g)
{
    const lr_export *export = &g->export;
    bool feeds[LR_MAX_STAGES] = { false };
    for (size_t i = 0; i < export->connection_count; i++)
        feeds[export->connections[i].from] = true;
    bool has_source = false;
    for (uint32_t i = 0; i < export->stage_count; i++) {
        const lr_export_stage *stage = &export->stages[i];
        const lr_stage_kind kind = kind_of(stage);
        if (kind == LR_STAGE_SOURCE && has_source)
            refuse(g, CANNOT_RUN, stage, " is a second source, and lariat reads one");
        else if (is_fed(export, i) == (kind == LR_STAGE_SOURCE))
            refuse(g, BAD_EXPORT, stage, " %s",
                   kind == LR_STAGE_SOURCE ? "is a source but has an input" : "has no input");
        else if (feeds[i] == (kind == LR_STAGE_SINK))
            refuse(g, BAD_EXPORT, stage, " %s",
                   feeds[i] ? "is a sink but has an output" : "leads to no sink");
        has_source |= kind == LR_STAGE_SOURCE;
    }
}

/* The first stage that is yet to be placed and whose inputs all are. */
static bool find_ready(const graph *g, uint32_t *out)
{
    bool is_waiting[LR_MAX_STAGES] = { false };
    for (size_t i = 0; i < g->export.connection_count; i++)
        is_waiting[g->export.connections[i].to] |=
            g->places[g->export.connections[i].from] == UNPLACED;
    for (*out = 0; *out < g->export.stage_count; ++*out)
        if (g->places[*out] == UNPLACED && !is_waiting[*out])
            return true;
    return false;
}

static lr_status import_all(graph *g)
{
    check_plugins(g);
    LR_TRY(lr_diagnostics_status(g->im.diagnostics));
    check_connections(g);
    LR_TRY(lr_diagnostics_status(g->im.diagnostics));
    for (uint32_t number = 0; find_ready(g, &number);) {
        add_stage(g, number, kind_of(&g->export.stages[number]));
        LR_TRY(connect_stage(g, number));
        import_stage(&g->im);
    }
    for (uint32_t i = 0; i < g->export.stage_count; i++) {
        if (g->places[i] != UNPLACED)
            continue;
        refuse(g, BAD_EXPORT, &g->export.stages[i], " is on, or after, a loop of connections");
        break;
    }
    return LR_OK;
}

/* ---- One stage ---- */

/* Of the other stages, only names and schemas are kept. */
static lr_status import_one(graph *g, const char *name)
{
    for (uint32_t i = 0; i < g->export.stage_count; i++) {
        add_stage(g, i, lr_is_wrangler(&g->export.stages[i]) ? LR_STAGE_WRANGLER : LR_STAGE_SOURCE);
        lr_stage stand_in = { LR_STAGE_SOURCE };
        lr_importer tolerant = g->im;
        tolerant.scope.needs_ends = false;
        tolerant.to = &stand_in;
        lr_import_settings(&tolerant);
        g->im.to->settings[LR_SETTING_SCHEMA] = stand_in.settings[LR_SETTING_SCHEMA];
    }
    for (uint32_t i = 0; i < g->export.stage_count; i++) {
        g->im.from = &g->export.stages[i];
        g->im.to = &g->im.pipeline->stages[i];
        if (!lr_is_wrangler(g->im.from) || !lr_text_is(g->im.to->name, name))
            continue;
        LR_TRY(connect_stage(g, i));
        import_stage(&g->im);
    }
    return LR_OK;
}

static lr_status import(graph *g, lr_arena *scratch, lr_text json)
{
    const lr_environment *environment = g->im.options->environment;
    const lr_limits *limits =
        environment && environment->limits ? environment->limits : &lr_default_limits;
    if (json.length > limits->recipe_bytes) {
        lr_fault fault;
        lr_limit_describe(limits, LR_LIMIT_recipe_bytes, &fault);
        lr_diagnose(g->im.diagnostics, LR_CODE_TOO_LARGE, (lr_span){ 0 }, "%s", fault.message);
        return LR_INVALID;
    }
    LR_TRY(lr_export_read(scratch, json, g->im.diagnostics, &g->export));
    lr_stage_graph *pipeline = g->im.pipeline;
    pipeline->stages = LR_NEW_ARRAY(&pipeline->cx->arena, lr_stage, g->export.stage_count);
    g->places = LR_NEW_ARRAY(scratch, int32_t, g->export.stage_count);
    if (!pipeline->stages || !g->places)
        return LR_NOMEM;
    for (uint32_t i = 0; i < g->export.stage_count; i++)
        g->places[i] = UNPLACED;
    LR_TRY(g->im.scope.stage ? import_one(g, g->im.scope.stage) : import_all(g));
    return lr_diagnostics_status(g->im.diagnostics);
}

lr_status lr_import(const lr_source_file *source, const lr_compile_options *options,
                    lr_import_scope scope, lr_diagnostics *diagnostics, lr_stage_graph **out)
{
    lr_arena scratch = { 0 };
    graph g = { .im = { options, scope, diagnostics, lr_stage_graph_new() } };
    const lr_status status = g.im.pipeline ? import(&g, &scratch, source->text) : LR_NOMEM;
    lr_arena_release(&scratch);
    lr_diagnostics_sort(diagnostics);
    *out = status == LR_OK ? g.im.pipeline : NULL;
    if (status != LR_OK)
        lr_stage_graph_free(g.im.pipeline);
    return status;
}
