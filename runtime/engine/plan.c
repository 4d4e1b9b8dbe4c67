#include "runtime/engine/plan.h"

#include <assert.h>

lr_plan *lr_plan_new(void)
{
    static atomic_uint_fast64_t last_id;
    lr_context *cx = lr_context_new(NULL);
    lr_plan *plan = cx ? LR_NEW(&cx->arena, lr_plan) : NULL;
    if (plan)
        *plan = (lr_plan){ cx, ++last_id };
    else
        lr_context_free(cx);
    return plan;
}

void lr_plan_free(lr_plan *plan)
{
    if (plan)
        lr_context_free(plan->cx);
}

lr_status lr_plan_adopt(lr_plan *plan, lr_program *program)
{
    return lr_program_free_with(program, &plan->cx->arena);
}

lr_status lr_plan_append(lr_plan *plan, lr_node node)
{
    if (node.kind != LR_NODE_SOURCE)
        LR_TRY(LR_PUSH(&plan->cx->arena, node.inputs, (lr_edge){ plan->nodes.count - 1 }));
    return LR_PUSH(&plan->cx->arena, plan->nodes, node);
}

lr_status lr_plan_built_in(lr_plan *plan, const lr_directive *directive, const void *prepared,
                           const lr_program **out)
{
    lr_program *program = LR_NEW(&plan->cx->arena, lr_program);
    lr_step *step = LR_NEW(&plan->cx->arena, lr_step);
    if (!program || !step)
        return LR_NOMEM;
    *step = (lr_step){ lr_text_of(directive->name), .directive = directive, .prepared = prepared };
    *program = (lr_program){ plan->cx, step, 1 };
    *out = program;
    return lr_program_emit_steps(program);
}

/* Goes backwards, so that a node's consumers have all been counted before it is looked at. */
static void find_live_nodes(lr_plan *plan)
{
    for (uint32_t i = plan->nodes.count; i-- > 0;) {
        lr_node *node = &plan->nodes.items[i];
        node->is_live |= node->kind == LR_NODE_SINK && node->inputs.count > 0;
        for (uint32_t input = 0; node->is_live && input < node->inputs.count; input++) {
            const lr_edge edge = node->inputs.items[input];
            assert(edge.from < i && plan->nodes.items[edge.from].kind != LR_NODE_SINK);
            lr_node *producer = &plan->nodes.items[edge.from];
            producer->is_live = true;
            producer->is_read_first |= edge.is_read_first || node->is_read_first;
            producer->has_error_edge |= edge.port == LR_PORT_ERRORS;
            producer->row_edges += edge.port == LR_PORT_ROWS;
        }
    }
}

/* A record goes no further than an operator that holds every row, whose own are new records. */
static lr_status follow_records(const lr_plan *plan, lr_node *start)
{
    start->reaches = LR_NEW_ARRAY(&plan->cx->arena, bool, plan->nodes.count);
    if (!start->reaches)
        return LR_NOMEM;
    for (uint32_t i = lr_node_number(plan, start) + 1; i < plan->nodes.count; i++) {
        const lr_node *node = &plan->nodes.items[i];
        for (uint32_t input = 0; node->is_live && input < node->inputs.count; input++) {
            const uint32_t from = node->inputs.items[input].from;
            const lr_node *producer = &plan->nodes.items[from];
            start->reaches[i] |=
                producer == start || (start->reaches[from] &&
                                      (producer->kind == LR_NODE_STEPS || producer->passes_rows));
        }
        if (start->reaches[i] && node->parts[LR_PART_RECIPE])
            start->header_count += lr_program_header_count(node->parts[LR_PART_RECIPE]);
    }
    return LR_OK;
}

lr_status lr_plan_complete(lr_plan *plan, lr_fault *fault)
{
    lr_node_list *const lists[] = { [LR_NODE_SOURCE] = &plan->sources,
                                    [LR_NODE_OPERATOR] = &plan->operators,
                                    [LR_NODE_SINK] = &plan->sinks };
    find_live_nodes(plan);
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        lr_node *node = &plan->nodes.items[i];
        if (!node->is_live || node->kind == LR_NODE_STEPS)
            continue;
        LR_TRY(LR_PUSH(&plan->cx->arena, *lists[node->kind], node));
        plan->has_join |= node->joins_inputs;
        if (node->kind != LR_NODE_SINK)
            LR_TRY(follow_records(plan, node));
    }
    return plan->sinks.count > 0 ? LR_OK : lr_fail(fault, LR_INVALID, "the pipeline has no sink");
}

lr_read_options lr_plan_read_options(const lr_plan *plan, const lr_node *source,
                                     lr_read_options given)
{
    lr_read_options options = given;
    lr_fault ignored;
    /* An error record says how its record was read, so a replay takes nothing that is stored. */
    if (given.format != LR_FROM_ERRORS)
        (void)lr_read_options_fill(&options, plan->read_settings, &ignored);
    /* A stored option is a default, which a file of another format passes over. */
    options.given = given.given;
    options.hint = source->hint;
    return options;
}
