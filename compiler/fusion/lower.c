#include "compiler/fusion/lower.h"

#include "compiler/fusion/redirect.h"
#include "compiler/fusion/steps.h"
#include "compiler/input_hint.h"

typedef struct lowering {
    lr_stage_graph *stages;
    bool never_stops;
    lr_plan *plan;
    lr_fault *fault;
} lowering;

/* The input is read as the first Wrangler stage that takes the source's rows wants it. */
static lr_status lower_source(const lowering *l, const lr_stage *stage, lr_node *node)
{
    lr_input_hint wanted = { 0 };
    bool wants_body = false;
    for (uint32_t i = 0; i < l->stages->stage_count; i++) {
        const lr_stage *reader = &l->stages->stages[i];
        if (!reader->recipe || reader->inputs[0] != 0)
            continue;
        LR_TRY(lr_choose_input_hint(reader->recipe, &wanted));
        wants_body = lr_text_is(lr_wrangler_field(reader), "body");
        break;
    }
    node->kind = LR_NODE_SOURCE;
    LR_TRY(lr_stage_address(l->stages, stage, &node->address));
    return lr_add_source_step(l->plan, stage, wanted, wants_body, node, l->fault);
}

static lr_status lower_wrangler(const lowering *l, const lr_stage *stage, lr_node *node)
{
    const bool stops = !lr_stage_has(stage, LR_SETTING_ON_ERROR) ||
                       lr_stage_says(stage, LR_SETTING_ON_ERROR, "fail-pipeline");
    if (lr_stage_says(stage, LR_SETTING_ON_ERROR, "send-to-error-port"))
        node->on_error = LR_ON_ERROR_USE_PORT;
    else if (stops && !l->never_stops)
        node->on_error = LR_ON_ERROR_STOP;
    node->parts[LR_PART_PRECONDITION] = stage->precondition;
    node->parts[LR_PART_RECIPE] = stage->recipe;
    return lr_add_wrangler_steps(l->plan, stage, l->plan->nodes.items[stage->inputs[0]].schema,
                                 node);
}

static lr_status lower_collector(const lowering *l, const lr_stage *stage, lr_node *node)
{
    (void)l;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        node->inputs.items[i].port = LR_PORT_ERRORS;
    node->error_columns = (lr_error_columns){ stage->settings[LR_SETTING_MESSAGE_FIELD],
                                              stage->settings[LR_SETTING_CODE_FIELD],
                                              stage->settings[LR_SETTING_STAGE_FIELD] };
    return LR_OK;
}

static lr_status lower_projection(const lowering *l, const lr_stage *stage, lr_node *node)
{
    return lr_add_projection_step(l->plan, stage, node, l->fault);
}

/* A sink without a schema has that of its one Wrangler stage, to name and type its columns. */
static lr_status lower_sink(const lowering *l, const lr_stage *stage, lr_node *node)
{
    node->kind = LR_NODE_SINK;
    const lr_stage *input = stage->input_count == 1 ? &l->stages->stages[stage->inputs[0]] : NULL;
    if (!node->schema && input && input->recipe) {
        node->schema = l->plan->nodes.items[stage->inputs[0]].schema;
        node->is_fitted = !lr_wrangler_nests_record(input);
    }
    return stage->input_count > 0 ? lr_stage_address(l->stages, stage, &node->address) : LR_OK;
}

static lr_status lower_stage(const lowering *l, const lr_stage *stage)
{
    static lr_status (*const by_kind[LR_STAGE_KIND_COUNT])(const lowering *, const lr_stage *,
                                                           lr_node *) = {
        [LR_STAGE_SOURCE] = lower_source,
        [LR_STAGE_WRANGLER] = lower_wrangler,
        [LR_STAGE_PROJECTION] = lower_projection,
        [LR_STAGE_COLLECTOR] = lower_collector,
        [LR_STAGE_SINK] = lower_sink,
    };
    lr_arena *arena = &l->plan->cx->arena;
    lr_node node = { LR_NODE_STEPS, stage->name.data };
    for (uint32_t i = 0; i < stage->input_count; i++)
        LR_TRY(LR_PUSH(arena, node.inputs, (lr_edge){ stage->inputs[i] }));
    if (lr_stage_has(stage, LR_SETTING_SCHEMA))
        LR_TRY(lr_schema_parse(arena, stage->settings[LR_SETTING_SCHEMA], &node.schema, l->fault));
    LR_TRY(by_kind[stage->kind](l, stage, &node));
    return LR_PUSH(arena, l->plan->nodes, node);
}

lr_status lr_lower_stages(lr_stage_graph *stages, bool never_stops, lr_plan *plan, lr_fault *fault)
{
    const lowering l = { stages, never_stops, plan, fault };
    plan->has_stages = true;
    for (uint32_t i = 0; i < stages->stage_count; i++) {
        const lr_status status = lower_stage(&l, &stages->stages[i]);
        if (status == LR_INVALID)
            return lr_fail(fault, status, "stage `%.*s`: %s", LR_SHOW(stages->stages[i].name),
                           fault->message);
        LR_TRY(status);
    }
    return lr_plan_complete(plan, fault);
}
