/* Takes one record through the stages. Each of a stage's rows is a record to the next, so one may
 * fail while the others go on; the input record then counts as rejected, for the gravest cause. */
#include "runtime/engine/pipeline/graph.h"

#include <stdlib.h>

typedef struct flow {
    const lr_graph *graph;
    lr_context *cx;
    lr_node_run *runs;
    bool is_rejected;
    lr_fault cause;
} flow;

/* ---- Threads and files ---- */

static lr_status start_part(lr_transform *part, lr_context *cx, void **state, lr_fault *fault)
{
    return part ? part->ops->start(part, cx, state, fault) : LR_OK;
}

void lr_graph_finish(lr_transform *transform, void *state)
{
    const flow *self = state;
    const lr_graph *graph = (const lr_graph *)transform;
    for (uint32_t i = 0; i < graph->count; i++) {
        const lr_node *node = &graph->nodes[i];
        if (self->runs[i].recipe)
            node->recipe->ops->finish(node->recipe, self->runs[i].recipe);
        if (self->runs[i].precondition)
            node->precondition->ops->finish(node->precondition, self->runs[i].precondition);
    }
}

lr_status lr_graph_start(lr_transform *transform, lr_context *cx, void **out, lr_fault *fault)
{
    const lr_graph *graph = (const lr_graph *)transform;
    flow *self = LR_NEW(&cx->lasting, flow);
    lr_node_run *runs = LR_NEW_ARRAY(&cx->lasting, lr_node_run, graph->count);
    if (!self || !runs)
        return LR_NOMEM;
    *self = (flow){ graph, cx, runs };
    lr_status status = LR_OK;
    for (uint32_t i = 0; status == LR_OK && i < graph->count; i++) {
        const lr_node *node = &graph->nodes[i];
        runs[i] = (lr_node_run){ node, cx };
        status = start_part(node->recipe, cx, &runs[i].recipe, fault);
        if (status == LR_OK)
            status = start_part(node->precondition, cx, &runs[i].precondition, fault);
    }
    if (status == LR_OK)
        *out = self;
    else
        lr_graph_finish(transform, self);
    return status;
}

/* Each recipe that reads a header keeps what it learns of a file in an origin of its own. */
typedef struct lessons {
    uint32_t count;
    lr_origin *origins[];
} lessons;

static bool learns(const lr_node *node)
{
    return node->recipe && node->recipe->ops->has_learnt && lr_node_is_live(node);
}

static void forget_lessons(void *learnt)
{
    lessons *all = learnt;
    for (uint32_t i = 0; i < all->count; i++)
        lr_origin_drop(all->origins[i]);
    free(all);
}

lr_status lr_graph_enter(void *state, lr_origin *origin)
{
    const flow *self = state;
    const lr_graph *graph = self->graph;
    self->runs[0].origin = origin;
    if (!graph->learns)
        return LR_OK;
    lessons *all = origin->learnt;
    if (!all) {
        all = calloc(1, sizeof *all + graph->count * sizeof(lr_origin *));
        if (!all)
            return LR_NOMEM;
        all->count = graph->count;
        origin->learnt = all;
        origin->forget = forget_lessons;
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!learns(&graph->nodes[i]))
            continue;
        if (!all->origins[i])
            all->origins[i] = lr_origin_new(origin->name, origin->format);
        if (!all->origins[i])
            return LR_NOMEM;
        LR_TRY(graph->nodes[i].recipe->ops->enter(self->runs[i].recipe, all->origins[i]));
    }
    return LR_OK;
}

bool lr_graph_has_learnt(const lr_transform *transform, const lr_origin *origin)
{
    const lr_graph *graph = (const lr_graph *)transform;
    const lessons *all = origin->learnt;
    for (uint32_t i = 0; graph->learns && i < graph->count; i++)
        if (learns(&graph->nodes[i]) &&
            (!all || !all->origins[i] ||
             lr_transform_is_learning(graph->nodes[i].recipe, all->origins[i])))
            return false;
    return true;
}

/* ---- Rows that fail ---- */

static lr_handling handling_at(const flow *self, const lr_node *node)
{
    const lr_stage *stage = node->stage;
    if (stage->kind != LR_STAGE_WRANGLER)
        return LR_HANDLING_DEFAULT;
    if (self->cx->fault.code == LR_FAULT_SENT_TO_ERROR ||
        lr_stage_says(stage, LR_SETTING_ON_ERROR, "send-to-error-port"))
        return node->is_collected ? LR_HANDLING_COLLECTED : LR_HANDLING_DEFAULT;
    const bool stops = !lr_stage_has(stage, LR_SETTING_ON_ERROR) ||
                       lr_stage_says(stage, LR_SETTING_ON_ERROR, "fail-pipeline");
    return stops && !self->graph->options.never_stops ? LR_HANDLING_FATAL : LR_HANDLING_DEFAULT;
}

static lr_status refuse_row(flow *self, lr_node_run *run, const lr_row *input)
{
    lr_fault *fault = &self->cx->fault;
    fault->stage = run->node->stage->name.data;
    fault->handling = handling_at(self, run->node);
    if (!self->is_rejected || fault->handling > self->cause.handling)
        self->cause = *fault;
    self->is_rejected = true;
    if (fault->handling != LR_HANDLING_COLLECTED)
        return fault->handling == LR_HANDLING_FATAL ? LR_REJECT : LR_OK;
    const char *message = lr_arena_copy(&self->cx->arena, lr_text_of(fault->message));
    if (!message)
        return LR_NOMEM;
    const lr_refused_row refused = { *input, lr_text_of(message), fault->code,
                                     run->node->stage->name };
    lr_buffer_append(&run->refused, &refused, sizeof refused);
    return lr_buffer_status(&run->refused);
}

/* ---- One record ---- */

static lr_rows rows_of(const lr_node_run *run)
{
    return (lr_rows){ (lr_row *)run->rows.data, (uint32_t)(run->rows.length / sizeof(lr_row)) };
}

static lr_status give(lr_node_run *run, lr_rows rows)
{
    if (rows_of(run).count + (uint64_t)rows.count > run->cx->limits.rows)
        return lr_reject_limit(run->cx, rows);
    lr_buffer_append(&run->rows, rows.rows, rows.count * sizeof *rows.rows);
    return lr_buffer_status(&run->rows);
}

/* Stages change rows in place, so one that is wanted again is copied. */
static lr_status take_row(flow *self, lr_node_run *run, const lr_row *input, bool is_shared)
{
    lr_row row = *input;
    if (is_shared || run->node->is_collected)
        LR_TRY(lr_row_copy(self->cx, input, &row));
    lr_rows rows = { &row, 1 };
    const lr_status status = lr_node_kind_of(run->node)->apply(run, &row, &rows);
    if (status == LR_REJECT)
        return refuse_row(self, run, input);
    return status == LR_OK ? give(run, rows) : status == LR_DROP ? LR_OK : status;
}

static lr_status collect_row(lr_node_run *run, const lr_refused_row *refused)
{
    const struct {
        lr_setting setting;
        lr_value value;
    } fields[] = { { LR_SETTING_MESSAGE_FIELD, lr_string(refused->message) },
                   { LR_SETTING_CODE_FIELD, lr_int((int32_t)refused->code) },
                   { LR_SETTING_STAGE_FIELD, lr_string(refused->stage) } };
    const lr_stage *stage = run->node->stage;
    lr_row row;
    LR_TRY(lr_row_copy(run->cx, &refused->row, &row));
    for (size_t i = 0; i < LR_COUNT(fields); i++)
        if (lr_stage_has(stage, fields[i].setting))
            LR_TRY(lr_row_add_named(run->cx, &row, stage->settings[fields[i].setting],
                                    fields[i].value));
    return give(run, (lr_rows){ &row, 1 });
}

static lr_status take_from(flow *self, lr_node_run *run, const lr_node_run *producer)
{
    const lr_rows rows = rows_of(producer);
    const lr_refused_row *refused = (const lr_refused_row *)producer->refused.data;
    switch (run->node->stage->kind) {
    case LR_STAGE_SINK:
        return give(run, rows);
    case LR_STAGE_COLLECTOR:
        for (size_t i = 0; i < producer->refused.length / sizeof *refused; i++)
            LR_TRY(collect_row(run, &refused[i]));
        return LR_OK;
    default:
        for (uint32_t i = 0; i < rows.count; i++)
            LR_TRY(take_row(self, run, &rows.rows[i], producer->node->consumers > 1));
        return LR_OK;
    }
}

static lr_status run_stages(flow *self, const lr_row *record)
{
    for (lr_node_run *run = self->runs; run < self->runs + self->graph->count; run++) {
        const lr_stage *stage = run->node->stage;
        run->rows = run->refused = lr_scratch(self->cx);
        if (!lr_node_is_live(run->node))
            continue;
        if (stage->kind == LR_STAGE_SOURCE)
            LR_TRY(take_row(self, run, record, false));
        for (uint32_t i = 0; i < stage->input_count; i++)
            LR_TRY(take_from(self, run, &self->runs[stage->inputs[i]]));
    }
    return LR_OK;
}

lr_status lr_graph_apply(void *state, lr_row *record, lr_rows *out)
{
    flow *self = state;
    self->is_rejected = false;
    LR_TRY(run_stages(self, record));
    bool has_rows = false;
    for (uint32_t i = 0; i < self->graph->count; i++) {
        if (!lr_stage_is_output(self->graph->nodes[i].stage))
            continue;
        *out = rows_of(&self->runs[i]);
        has_rows |= out++->count > 0;
    }
    if (!self->is_rejected)
        return has_rows ? LR_OK : LR_DROP;
    self->cx->fault = self->cause;
    return LR_REJECT;
}
