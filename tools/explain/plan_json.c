#include "tools/explain/plan_json.h"

#include "compiler/fusion/schedule.h"
#include "compiler/infer/analysis.h"
#include "runtime/json/dump.h"

/* Null stands for any type at all. */
static json_t *types_json(lr_types types)
{
    if (lr_usual_types(types) == 0 && (types & LR_A(STRING)))
        return json_null();
    json_t *names = json_array();
    for (lr_type type = 0; type < LR_OBJECT; type++)
        if (lr_value_types(types) >> type & 1)
            lr_json_push(&names, json_string(lr_type_name(type)));
    return names;
}

static json_t *recipe_json(const lr_analysis *analysis)
{
    json_t *steps = json_array();
    for (uint32_t i = analysis->program->steps_before; i < analysis->steps.count; i++) {
        const lr_step *step = &analysis->program->steps[i];
        const lr_step_facts *facts = &analysis->steps.items[i];
        lr_json_push(&steps,
                     json_pack("{sI ss sb sb sb}", "line", (json_int_t)step->line, "directive",
                               step->directive->name, "may_reject", facts->may_reject, "may_filter",
                               facts->may_filter, "may_multiply", facts->may_multiply));
    }
    json_t *columns = json_array();
    for (uint32_t i = 0; i < analysis->columns.count; i++) {
        const lr_column_type *column = &analysis->columns.items[i];
        if (lr_may_exist(column))
            lr_json_push(&columns,
                         json_pack("{ss% so sb}", "name", column->name->text.data,
                                   column->name->text.length, "types", types_json(column->types),
                                   "may_be_absent", (column->types & LR_ABSENT) != 0));
    }
    return json_pack("{so so sb so*}", "steps", steps, "columns", columns, "may_have_other_columns",
                     analysis->row.wildcards != NULL, "strict",
                     analysis->program->is_strict ? json_true() : NULL);
}

/* A recipe or a stage may have become several nodes, which edges must be able to tell apart. */
static json_t *name_json(const lr_plan *plan, const lr_node *node)
{
    unsigned int namesakes = 0;
    for (const lr_node *earlier = plan->nodes.items; earlier < node; earlier++)
        namesakes += strcmp(earlier->name, node->name) == 0;
    return namesakes > 0 ? json_sprintf("%s (%u)", node->name, namesakes + 1)
                         : json_string(node->name);
}

static json_t *slice_json(const lr_program *slice)
{
    lr_analysis *analysis = lr_analysis_new(slice, (lr_analysis_options){ 0 });
    const lr_step_facts *facts = NULL;
    lr_status status = analysis ? LR_OK : LR_NOMEM;
    while (status == LR_OK && analysis->steps.count < lr_program_end(slice))
        status = lr_analyse_step(analysis, &facts);
    json_t *json = status == LR_OK ? recipe_json(analysis) : NULL;
    lr_analysis_free(analysis);
    return json;
}

static json_t *node_json(const lr_plan *plan, const lr_node *node)
{
    static const char *const kinds[] = { [LR_NODE_SOURCE] = "source",
                                         [LR_NODE_STEPS] = "steps",
                                         [LR_NODE_OPERATOR] = "operator",
                                         [LR_NODE_SINK] = "sink" };
    json_t *json = json_pack("{so ss ss*}", "name", name_json(plan, node), "kind",
                             kinds[node->kind], "operation", node->operation);
    const lr_program *recipe = node->parts[LR_PART_RECIPE];
    if ((recipe && json_object_set_new(json, "recipe", slice_json(recipe)) != 0) ||
        (node->step && json_object_set_new(json, "line", json_integer(node->step->line)) != 0)) {
        json_decref(json);
        return NULL;
    }
    return json;
}

/* A connection that only orders two stages has the port `order`. */
static void add_control_stages(const lr_stage_graph *pipeline, json_t **nodes, json_t **edges)
{
    for (uint32_t i = 0; pipeline && i < pipeline->stages.count; i++) {
        const lr_stage *stage = &pipeline->stages.items[i];
        if (lr_is_control_stage(stage))
            lr_json_push(nodes, json_pack("{ss ss ss ss}", "name", lr_stage_name(stage), "kind",
                                          lr_is_action(stage) ? "action" : "condition", "plugin",
                                          stage->written.plugin.text.data, "type",
                                          stage->written.type.text.data));
        for (uint32_t at = 0; at < stage->inputs.count; at++) {
            const lr_stage_input input = stage->inputs.items[at];
            const lr_stage *from = &pipeline->stages.items[input.stage];
            const bool is_branch = from->role == LR_ROLE_CONDITION;
            if (is_branch || !lr_passes_rows(from, stage))
                lr_json_push(edges, json_pack("{ss ss ss}", "from", lr_stage_name(from), "to",
                                              lr_stage_name(stage), "port",
                                              is_branch ? input.port.data : "order"));
        }
    }
}

lr_status lr_write_plan_json(const lr_plan *plan, const lr_stage_graph *pipeline, lr_buffer *out)
{
    json_t *nodes = json_array();
    json_t *edges = json_array();
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        const lr_node *node = &plan->nodes.items[i];
        if (!node->address.held_rows)
            lr_json_push(&nodes, node_json(plan, node));
        for (uint32_t input = 0; input < node->inputs.count; input++) {
            const lr_edge edge = node->inputs.items[input];
            if (plan->nodes.items[edge.from].address.held_rows)
                continue;
            lr_json_push(&edges, json_pack("{so so ss}", "from",
                                           name_json(plan, &plan->nodes.items[edge.from]), "to",
                                           name_json(plan, node), "port",
                                           edge.port == LR_PORT_ROWS ? "rows" : "errors"));
        }
    }
    add_control_stages(pipeline, &nodes, &edges);
    json_t *json = json_pack("{so so}", "nodes", nodes, "edges", edges);
    const lr_status status = lr_json_dump(json, JSON_INDENT(2), out);
    json_decref(json);
    lr_buffer_put(out, '\n');
    return status == LR_OK ? lr_buffer_status(out) : status;
}
