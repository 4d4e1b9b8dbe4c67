#include "compiler/fusion/import.h"

enum { UNPLACED = -1 };

typedef struct importer {
    lr_export export;
    lr_stage_graph *pipeline;
    lr_diagnostics *diagnostics;
    int32_t places[LR_MAX_STAGES]; /* in the pipeline, of each of the export's stages */
} importer;

static void refuse(const importer *im, uint32_t stage, const char *fault)
{
    const lr_export_text *name = &im->export.stages[stage].name;
    lr_diagnose(im->diagnostics, LR_CODE_BAD_EXPORT, name->span, "stage `%.*s` %s",
                LR_SHOW(name->text), fault);
}

/* ---- Checking ---- */

static lr_role role_of(const importer *im, uint32_t stage)
{
    return lr_role_of(im->export.stages[stage].type.text);
}

static bool has_rows(lr_role role)
{
    return role == LR_ROLE_SOURCE || role == LR_ROLE_TRANSFORM || role == LR_ROLE_SINK;
}

/* A connection to or from an action only orders the two, and one with a condition may. */
static void check_stage(const importer *im, uint32_t stage)
{
    const lr_role role = role_of(im, stage);
    bool is_fed = false;
    bool feeds = false;
    for (size_t i = 0; i < im->export.connection_count; i++) {
        const lr_export_connection *link = &im->export.connections[i];
        const lr_role other = role_of(im, link->to == stage ? link->from : link->to);
        const bool passes_rows = has_rows(other) || other == LR_ROLE_CONDITION;
        is_fed |= link->to == stage && (role == LR_ROLE_SOURCE ? has_rows(other) : passes_rows);
        feeds |= link->from == stage && (role == LR_ROLE_SINK ? has_rows(other) : passes_rows);
    }
    if (is_fed == (role == LR_ROLE_SOURCE))
        refuse(im, stage, is_fed ? "is a source but has an input" : "has no input");
    else if (feeds == (role == LR_ROLE_SINK))
        refuse(im, stage, feeds ? "is a sink but has an output" : "leads to no sink");
}

/* ---- Ordering ---- */

static lr_status place(importer *im, uint32_t stage)
{
    im->places[stage] = (int32_t)im->pipeline->stages.count;
    return lr_stage_graph_add(im->pipeline, &im->export.stages[stage]);
}

/* The first stage that is yet to be placed and whose inputs all are. */
static bool find_ready(const importer *im, uint32_t *out)
{
    bool is_waiting[LR_MAX_STAGES] = { false };
    for (size_t i = 0; i < im->export.connection_count; i++)
        is_waiting[im->export.connections[i].to] |=
            im->places[im->export.connections[i].from] == UNPLACED;
    for (*out = 0; *out < im->export.stage_count; ++*out)
        if (im->places[*out] == UNPLACED && !is_waiting[*out])
            return true;
    return false;
}

static lr_status place_in_order(importer *im)
{
    const uint32_t count = im->export.stage_count;
    for (uint32_t i = 0; i < count; i++) {
        im->places[i] = UNPLACED;
        if (has_rows(role_of(im, i)))
            check_stage(im, i);
    }
    LR_TRY(lr_diagnostics_status(im->diagnostics));
    for (uint32_t stage = 0; find_ready(im, &stage);)
        LR_TRY(place(im, stage));
    for (uint32_t i = 0; i < count && im->diagnostics->error_count == 0; i++)
        if (im->places[i] == UNPLACED)
            refuse(im, i, "is on, or after, a loop of connections");
    return lr_diagnostics_status(im->diagnostics);
}

/* A connection that is listed twice counts once. */
static lr_status add_connection(const importer *im, const lr_export_connection *link)
{
    lr_stage *stage = &im->pipeline->stages.items[im->places[link->to]];
    const lr_stage_input input = { (uint32_t)im->places[link->from], link->port.text };
    for (uint32_t i = 0; i < stage->inputs.count; i++)
        if (stage->inputs.items[i].stage == input.stage &&
            lr_text_equal(stage->inputs.items[i].port, input.port))
            return LR_OK;
    return LR_PUSH(&im->pipeline->cx->arena, stage->inputs, input);
}

static lr_status import(importer *im, lr_text json, const lr_limits *limits, bool is_whole)
{
    if (json.length > limits->recipe_bytes) {
        lr_fault fault;
        lr_limit_describe(limits, LR_LIMIT_recipe_bytes, &fault);
        lr_diagnose(im->diagnostics, LR_CODE_TOO_LARGE, (lr_span){ 0 }, "%s", fault.message);
        return LR_INVALID;
    }
    LR_TRY(lr_export_read(&im->pipeline->cx->arena, json, im->diagnostics, &im->export));
    im->pipeline->name = im->export.name.text;
    im->pipeline->batch_interval = im->export.batch_interval;
    if (is_whole)
        LR_TRY(place_in_order(im));
    for (uint32_t i = 0; !is_whole && i < im->export.stage_count; i++)
        LR_TRY(place(im, i));
    for (size_t i = 0; i < im->export.connection_count; i++)
        LR_TRY(add_connection(im, &im->export.connections[i]));
    return LR_OK;
}

lr_status lr_import(lr_text json, const lr_limits *limits, bool is_whole,
                    lr_diagnostics *diagnostics, lr_stage_graph **out)
{
    importer im = { .pipeline = lr_stage_graph_new(), .diagnostics = diagnostics };
    const lr_status status = im.pipeline ? import(&im, json, limits, is_whole) : LR_NOMEM;
    lr_diagnostics_sort(diagnostics);
    *out = status == LR_OK ? im.pipeline : NULL;
    if (status != LR_OK)
        lr_stage_graph_free(im.pipeline);
    return status;
}
