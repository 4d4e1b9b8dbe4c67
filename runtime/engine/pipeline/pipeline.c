/* Makes a node of each stage. */
#include "runtime/engine/pipeline/graph.h"

#include <stdlib.h>

const lr_node_kind *lr_node_kind_of(const lr_node *node)
{
    static const lr_node_kind *const kinds[LR_STAGE_KIND_COUNT] = {
        [LR_STAGE_SOURCE] = &lr_source_node,
        [LR_STAGE_WRANGLER] = &lr_wrangler_node,
        [LR_STAGE_PROJECTION] = &lr_projection_node,
    };
    return kinds[node->stage->kind];
}

static void free_graph(lr_transform *transform)
{
    lr_graph *graph = (lr_graph *)transform;
    for (uint32_t i = 0; i < graph->count; i++) {
        lr_transform_free(graph->nodes[i].recipe);
        lr_transform_free(graph->nodes[i].precondition);
    }
    lr_arena_release(&graph->arena);
    free(graph);
}

static const lr_transform_ops ops = { lr_graph_start, lr_graph_finish,     lr_graph_apply,
                                      lr_graph_enter, lr_graph_has_learnt, free_graph };

static lr_status prepare_node(lr_graph *graph, lr_node *node, lr_fault *fault)
{
    const lr_stage *stage = node->stage;
    const lr_text no_schema = { 0 };
    if (stage->input_count > 0)
        node->input = &graph->nodes[stage->inputs[0]];
    if (lr_stage_has(stage, LR_SETTING_SCHEMA))
        LR_TRY(lr_schema_parse(&graph->arena, stage->settings[LR_SETTING_SCHEMA], &node->schema,
                               fault));
    if (stage->recipe)
        LR_TRY(lr_recipe_transform_new(stage->recipe, no_schema, graph->options.is_profiled,
                                       &node->recipe, fault));
    if (stage->precondition)
        LR_TRY(lr_recipe_transform_new(stage->precondition, no_schema, false, &node->precondition,
                                       fault));
    const lr_node_kind *kind = lr_node_kind_of(node);
    return kind && kind->prepare ? kind->prepare(node, &graph->arena, fault) : LR_OK;
}

static void count_consumers(lr_graph *graph)
{
    for (uint32_t i = graph->count; i-- > 0;) {
        const lr_node *node = &graph->nodes[i];
        if (!lr_node_is_live(node))
            continue;
        graph->learns |= node->recipe && node->recipe->ops->has_learnt;
        for (uint32_t input = 0; input < node->stage->input_count; input++) {
            lr_node *producer = &graph->nodes[node->stage->inputs[input]];
            if (node->stage->kind == LR_STAGE_COLLECTOR)
                producer->is_collected = true;
            else
                producer->consumers++;
        }
    }
}

/* A sink without a schema has that of its one Wrangler stage, to name and type its columns. */
static const lr_schema *schema_of_output(const lr_node *sink)
{
    const bool inherits = !sink->schema && sink->stage->input_count == 1 && sink->input->recipe;
    return inherits ? sink->input->schema : sink->schema;
}

static lr_status describe_outputs(lr_graph *graph, lr_fault *fault)
{
    const lr_schema **schemas = LR_NEW_ARRAY(&graph->arena, const lr_schema *, graph->count);
    if (!schemas)
        return LR_NOMEM;
    for (uint32_t i = 0; i < graph->count; i++)
        if (lr_stage_is_output(graph->nodes[i].stage))
            schemas[graph->transform.output_count++] = schema_of_output(&graph->nodes[i]);
    graph->transform.schemas = schemas;
    return graph->transform.output_count > 0
               ? LR_OK
               : lr_fail(fault, LR_INVALID, "the pipeline has no sink");
}

static const lr_node *first_reader(const lr_graph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].recipe && graph->nodes[i].input == graph->nodes)
            return &graph->nodes[i];
    return NULL;
}

static lr_status build(lr_graph *graph, const lr_stage_graph *pipeline, lr_fault *fault)
{
    graph->nodes = LR_NEW_ARRAY(&graph->arena, lr_node, pipeline->stage_count);
    if (!graph->nodes)
        return LR_NOMEM;
    graph->count = pipeline->stage_count;
    for (uint32_t i = 0; i < graph->count; i++) {
        graph->nodes[i].stage = &pipeline->stages[i];
        const lr_status status = prepare_node(graph, &graph->nodes[i], fault);
        if (status == LR_INVALID)
            return lr_fail(fault, status, "stage `%.*s`: %s", LR_SHOW(pipeline->stages[i].name),
                           fault->message);
        LR_TRY(status);
    }
    count_consumers(graph);
    graph->transform.hint = lr_source_hint(graph->nodes, first_reader(graph));
    return describe_outputs(graph, fault);
}

lr_status lr_pipeline_transform_new(const lr_stage_graph *pipeline, lr_pipeline_options options,
                                    lr_transform **out, lr_fault *fault)
{
    *out = NULL;
    lr_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return LR_NOMEM;
    *graph = (lr_graph){ .transform.ops = &ops, .options = options };
    const lr_status status = build(graph, pipeline, fault);
    if (status == LR_OK)
        *out = &graph->transform;
    else
        free_graph(&graph->transform);
    return status;
}

bool lr_next_stage_findings(const lr_transform *transform, uint32_t *at, lr_stage_findings *out)
{
    const lr_graph *graph = transform->ops == &ops ? (const lr_graph *)transform : NULL;
    while (graph && *at < graph->count) {
        const lr_node *node = &graph->nodes[(*at)++];
        if (!node->recipe || !lr_node_is_live(node))
            continue;
        *out = (lr_stage_findings){ node->stage->name, lr_recipe_findings_of(node->recipe) };
        const lr_recipe_findings *test =
            node->precondition ? lr_recipe_findings_of(node->precondition) : NULL;
        for (uint32_t step = 0; test && step < test->program->step_count; step++)
            out->skipped += test->steps[step].filtered;
        return true;
    }
    return false;
}
