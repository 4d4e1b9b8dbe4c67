#include "runtime/engine/operator_set.h"

#include "runtime/engine/windows/windowing.h"

lr_status lr_operator_set_open(lr_operator_set *set, const lr_plan *plan,
                               lr_operator_environment environment, lr_fault *fault)
{
    *set = (lr_operator_set){ plan };
    if (plan->operators.count == 0)
        return LR_OK;
    set->by_node = LR_NEW_ARRAY(&set->arena, lr_operator, plan->nodes.count);
    set->has_ended = LR_NEW_ARRAY(&set->arena, bool, plan->nodes.count);
    set->knows_end = LR_NEW_ARRAY(&set->arena, bool *, plan->nodes.count);
    if (!set->by_node || !set->has_ended || !set->knows_end)
        return LR_NOMEM;
    if (!environment.limits)
        environment.limits = &lr_default_limits;
    environment.memory = lr_operator_memory(environment.limits) / plan->operators.count;
    for (uint32_t i = 0; i < plan->operators.count; i++) {
        const lr_node *node = plan->operators.items[i];
        const uint32_t number = lr_node_number(plan, node);
        set->knows_end[number] = LR_NEW_ARRAY(&set->arena, bool, node->inputs.count);
        if (!set->knows_end[number])
            return LR_NOMEM;
        lr_operator *out = &set->by_node[number];
        LR_TRY(environment.windowing ? lr_windowing_open_operator(environment.windowing, node,
                                                                  environment, out, fault)
                                     : node->open(node, &environment, out, fault));
    }
    return LR_OK;
}

void lr_operator_set_release(lr_operator_set *set)
{
    /* Later operators go first, since they may hold the tokens of earlier ones. */
    for (uint32_t i = set->by_node ? set->plan->nodes.count : 0; i-- > 0;)
        if (set->by_node[i].ops)
            set->by_node[i].ops->free(set->by_node[i].state);
    lr_arena_release(&set->arena);
    *set = (lr_operator_set){ 0 };
}

void lr_operator_set_end_source(lr_operator_set *set, uint32_t source)
{
    if (set->has_ended)
        set->has_ended[lr_node_number(set->plan, set->plan->sources.items[source])] = true;
}

static bool have_inputs_ended(const lr_operator_set *set, const lr_node *node)
{
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (!set->has_ended[node->inputs.items[i].from])
            return false;
    return true;
}

static lr_status flush_operator(lr_operator_set *set, uint32_t number, lr_batch *out,
                                lr_operator_counts *counts, lr_fault *fault)
{
    const lr_node *node = &set->plan->nodes.items[number];
    const lr_operator each = set->by_node[number];
    for (uint32_t i = 0; each.ops->end_input && i < node->inputs.count; i++) {
        if (set->knows_end[number][i] || !set->has_ended[node->inputs.items[i].from])
            continue;
        set->knows_end[number][i] = true;
        LR_TRY(each.ops->end_input(each.state, i, fault));
    }
    out->node = number;
    const lr_status status =
        each.ops->flush ? each.ops->flush(each.state, have_inputs_ended(set, node), out, fault)
                        : LR_OK;
    lr_operator_collect_counts(each, counts);
    return status;
}

/* Stops at the first operator that has rows. */
static lr_status flush_nodes(lr_operator_set *set, lr_batch *out, lr_operator_counts *counts,
                             lr_fault *fault)
{
    for (uint32_t i = set->first_to_flush; i < set->plan->nodes.count && out->count == 0; i++) {
        const lr_node *node = &set->plan->nodes.items[i];
        if (!node->is_live || node->kind == LR_NODE_SOURCE || set->has_ended[i])
            continue;
        const lr_status status =
            node->kind == LR_NODE_OPERATOR ? flush_operator(set, i, out, counts, fault) : LR_OK;
        if (status == LR_AGAIN) {
            set->first_to_flush = i + 1;
            continue;
        }
        LR_TRY(status);
        set->has_ended[i] = out->count == 0 && have_inputs_ended(set, node);
    }
    return LR_OK;
}

lr_status lr_operator_set_flush(lr_operator_set *set, lr_batch *out, lr_operator_counts *counts,
                                lr_fault *fault)
{
    while (set->by_node) {
        LR_TRY(flush_nodes(set, out, counts, fault));
        if (out->count > 0 || set->first_to_flush == 0)
            break;
        set->first_to_flush = 0;
    }
    return LR_OK;
}
