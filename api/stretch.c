#include "api/stretch.h"

#include "runtime/connectors/address.h"
#include "runtime/simd/kernels.h"

/* ---- Numbering ---- */

/* Sources come in the order in which `lariat run` reads them, and then operators. */
static const lr_node *start_of(const lr_plan *whole, size_t number)
{
    if (number >= whole->sources.count) {
        number -= whole->sources.count;
        return number < whole->operators.count ? whole->operators.items[number] : NULL;
    }
    for (bool is_first = true;; is_first = false)
        for (uint32_t i = 0; i < whole->sources.count; i++)
            if (whole->sources.items[i]->is_read_first == is_first && number-- == 0)
                return whole->sources.items[i];
}

static json_int_t number_of(const lr_plan *whole, const lr_node *operator_node)
{
    uint32_t place = 0;
    while (whole->operators.items[place] != operator_node)
        place++;
    return whole->sources.count + place;
}

/* ---- Cutting a plan ---- */

typedef struct cutter {
    lr_stretch *stretch;
    const lr_plan *whole;
    lr_arena *arena;
    /* For each node of the whole plan, the nodes of the stretch that stand for it. An operator has
     * one for each input that the stretch reaches. */
    LR_VECTOR(uint32_t) * copies;
    lr_fault *fault;
} cutter;

static lr_status give_row(lr_call *call, lr_row *row)
{
    const lr_stretch_output *output = call->prepared;
    const lr_node *node = output->node;
    lr_row given = lr_row_empty(call->cx);
    const lr_status status =
        lr_exchange_for(node)->give(call->cx, node, output->input, row, &given);
    if (status == LR_REJECT && node->step) {
        call->cx->fault.line = node->step->line;
        call->cx->fault.directive = node->step->directive->name;
    }
    *row = given;
    return status;
}

static lr_status refuse_operator(const cutter *c, const lr_node *node)
{
    return lr_fail(c->fault, LR_INVALID, "`%s` cannot run in stretches, because %s", node->name,
                   lr_why_no_exchange(node));
}

/* The node is added without its inputs, and without what lr_plan_complete worked out for it. */
static lr_status add_copy(const cutter *c, const lr_node *original, lr_node copy)
{
    lr_plan *plan = c->stretch->plan;
    copy.is_live = copy.has_error_edge = false;
    copy.row_edges = copy.header_count = 0;
    copy.reaches = NULL;
    LR_TRY(LR_PUSH(c->arena, c->copies[lr_node_number(c->whole, original)], plan->nodes.count));
    return LR_PUSH(c->arena, plan->nodes, copy);
}

/* Gives the copy the edges that stand for one of the whole plan. The rows of an operator that the
 * stretch feeds belong to another stretch, but the rows that it refuses belong to this one. */
static lr_status add_edges(const cutter *c, lr_edge edge, lr_node *copy)
{
    const lr_node *from = &c->whole->nodes.items[edge.from];
    if (from->kind == LR_NODE_OPERATOR && from != c->stretch->start && edge.port == LR_PORT_ROWS)
        return LR_OK;
    for (uint32_t i = 0; i < c->copies[edge.from].count; i++)
        LR_TRY(
            LR_PUSH(c->arena, copy->inputs, (lr_edge){ c->copies[edge.from].items[i], edge.port }));
    return LR_OK;
}

static lr_status add_operator_input(const cutter *c, const lr_node *node, uint32_t input)
{
    static const lr_directive step = { "exchange", .traits = LR_READS_ALL, .run = give_row };
    lr_node giver = { LR_NODE_STEPS, node->name, .on_error = node->on_error };
    LR_TRY(add_edges(c, node->inputs.items[input], &giver));
    if (giver.inputs.count == 0)
        return LR_OK;
    if (!lr_exchange_for(node))
        return refuse_operator(c, node);
    lr_stretch_output *output = LR_NEW(c->arena, lr_stretch_output);
    if (!output)
        return LR_NOMEM;
    *output = (lr_stretch_output){ node, input };
    LR_TRY(lr_plan_built_in(c->stretch->plan, &step, output, &giver.parts[LR_PART_BUILT_IN]));
    LR_TRY(add_copy(c, node, giver));
    LR_TRY(LR_PUSH(c->arena, c->stretch->outputs, *output));
    return lr_plan_append(c->stretch->plan, (lr_node){ LR_NODE_SINK, node->name });
}

static lr_status add_if_reached(const cutter *c, const lr_node *node)
{
    lr_node copy = *node;
    copy.inputs.count = copy.inputs.capacity = 0;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        LR_TRY(node->kind == LR_NODE_OPERATOR ? add_operator_input(c, node, i)
                                              : add_edges(c, node->inputs.items[i], &copy));
    if (copy.inputs.count == 0)
        return LR_OK;
    if (node->kind == LR_NODE_SINK)
        LR_TRY(LR_PUSH(c->arena, c->stretch->outputs, (lr_stretch_output){ node }));
    return add_copy(c, node, copy);
}

static lr_status add_start(const cutter *c, const lr_node *start)
{
    if (start->kind == LR_NODE_SOURCE)
        return add_copy(c, start, *start);
    const lr_exchange *exchange = lr_exchange_for(start);
    const lr_node results = { LR_NODE_SOURCE, start->name };
    if (!exchange)
        return refuse_operator(c, start);
    if (!exchange->is_run_by_stretch)
        return add_copy(c, start, results);
    lr_node copy = *start;
    copy.inputs.count = copy.inputs.capacity = 0;
    LR_TRY(lr_plan_append(c->stretch->plan, results));
    LR_TRY(LR_PUSH(c->arena, copy.inputs, (lr_edge){ 0 }));
    return add_copy(c, start, copy);
}

lr_status lr_stretch_open(lr_stretch *stretch, const lr_plan *whole, size_t number,
                          const lr_limits *limits, lr_fault *fault)
{
    const lr_node *start = start_of(whole, number);
    *stretch = (lr_stretch){ start };
    if (!start)
        return lr_fail(fault, LR_USAGE, "the program has no stretch %zu", number);
    /* A result stands for any number of records, so no budget of steps applies to it. */
    lr_limits unbounded = *limits;
    unbounded.steps = UINT64_MAX;
    stretch->cx = lr_context_new(&unbounded);
    stretch->plan = lr_plan_new();
    stretch->results.name = start->name;
    if (!stretch->cx || !stretch->plan)
        return LR_NOMEM;
    stretch->plan->has_stages = whole->has_stages;
    if (start->kind == LR_NODE_SOURCE)
        stretch->plan->read_settings = whole->read_settings;
    cutter c = { stretch, whole, &stretch->plan->cx->arena, .fault = fault };
    c.copies = (void *)LR_NEW_ARRAY(c.arena, LR_VECTOR(uint32_t), whole->nodes.count);
    LR_TRY(c.copies ? add_start(&c, start) : LR_NOMEM);
    for (uint32_t i = lr_node_number(whole, start) + 1; i < whole->nodes.count; i++)
        if (whole->nodes.items[i].is_live)
            LR_TRY(add_if_reached(&c, &whole->nodes.items[i]));
    return lr_plan_complete(stretch->plan, fault);
}

void lr_stretch_release(lr_stretch *stretch)
{
    lr_results_release(&stretch->results);
    lr_context_free(stretch->cx);
    lr_plan_free(stretch->plan);
}

/* ---- Taking an operator's results ---- */

void lr_stretch_begin(lr_stretch *stretch)
{
    stretch->results.count = 0;
    /* The last input may have been joined to a table with other columns. */
    lr_shapes_expire(&stretch->cx->shapes);
}

lr_status lr_stretch_add_result(lr_stretch *stretch, lr_text json, lr_batch *batch, lr_fault *fault)
{
    lr_context *cx = stretch->cx;
    lr_context_next_record(cx);
    const lr_json *result = NULL;
    lr_buffer packed = lr_scratch(cx);
    lr_status status = LR_MISMATCH;
    if (cx->kernels->is_utf8(json) && lr_json_parse(cx, json, LR_JSON_STRICT, &result) == LR_OK)
        status = lr_exchange_for(stretch->start)->take(cx, stretch->start, result, &packed);
    if (status == LR_MISMATCH)
        return lr_fail(fault, LR_USAGE, "a record is not a result of `%s`", stretch->start->name);
    if (status == LR_IO)
        *fault = cx->fault;
    LR_TRY(status == LR_IO || status == LR_NOMEM ? status : lr_buffer_status(&packed));
    LR_TRY(lr_results_add(&stretch->results, batch, lr_buffer_view(&packed),
                          status == LR_REJECT ? &cx->fault : NULL));
    if (status == LR_DROP)
        batch->records[batch->count - 1].early_result = &lr_early_result_filtered;
    return LR_OK;
}

/* ---- Describing ---- */

/* The schema that a sink declares, or else that of the one stage that feeds it. */
static json_t *describe_schema(const lr_plan *whole, const lr_node *sink)
{
    const lr_schema *schema = sink->schema;
    if (!schema && sink->inputs.count == 1)
        schema = whole->nodes.items[sink->inputs.items[0].from].schema;
    if (!schema)
        return json_null();
    lr_buffer text = { 0 };
    json_t *avro = lr_schema_write(schema, LR_AS_AVRO, false, &text) == LR_OK
                       ? json_loadb(text.data, text.length, 0, NULL)
                       : json_null();
    lr_buffer_release(&text);
    return avro;
}

static json_t *describe_sink(const lr_plan *whole, const lr_node *sink)
{
    const bool discards = sink->address.text && strcmp(sink->address.text, LR_TRASH_ADDRESS) == 0;
    return json_pack("{ss so sb sb}", "sink", sink->name, "schema", describe_schema(whole, sink),
                     "is_stage", whole->has_stages, "discards", discards);
}

static json_t *describe_stretch(const lr_plan *whole, const lr_stretch *stretch)
{
    json_t *outputs = json_array();
    for (uint32_t i = 0; i < stretch->outputs.count; i++) {
        const lr_stretch_output *each = &stretch->outputs.items[i];
        lr_json_push(&outputs, each->node->kind == LR_NODE_SINK
                                   ? describe_sink(whole, each->node)
                                   : json_pack("{sI si}", "stretch", number_of(whole, each->node),
                                               "input", (int)each->input));
    }
    const lr_node *start = stretch->start;
    const lr_exchange *exchange = start->kind == LR_NODE_SOURCE ? NULL : lr_exchange_for(start);
    json_t *settings = exchange ? exchange->describe(start)
                                : json_pack("{sb}", "reads_header",
                                            lr_plan_input(stretch->plan)->header_count > 0);
    return json_pack("{ss ss so so}", "name", start->name, "kind",
                     exchange ? exchange->kind : "source", "settings", settings, "outputs",
                     outputs);
}

lr_status lr_describe_stretches(const lr_plan *whole, lr_buffer *out, lr_fault *fault)
{
    json_t *all = json_array();
    lr_status status = LR_OK;
    for (size_t i = 0; status == LR_OK && start_of(whole, i); i++) {
        lr_stretch stretch;
        status = lr_stretch_open(&stretch, whole, i, &lr_default_limits, fault);
        if (status == LR_OK)
            lr_json_push(&all, describe_stretch(whole, &stretch));
        lr_stretch_release(&stretch);
    }
    if (status == LR_OK)
        status = lr_json_dump(all, JSON_COMPACT, out);
    json_decref(all);
    return status;
}
