#include "compiler/fusion/redirect.h"

typedef struct redirecting {
    const lr_lowering *all;
    uint32_t count;
    lr_fault *fault;
    bool gets_rows[LR_MAX_STAGES]; /* more than what a collector took */
    bool is_named[LR_MAX_STAGES];
} redirecting;

static void follow_rows(redirecting *r)
{
    for (uint32_t i = 0; i < r->count; i++) {
        const lr_stage *stage = r->all[i].stage;
        r->gets_rows[i] = stage->role == LR_ROLE_SOURCE;
        if (stage->plugin && stage->plugin->takes_errors)
            continue;
        for (uint32_t input = 0; input < stage->inputs.count; input++)
            r->gets_rows[i] |= r->gets_rows[stage->inputs.items[input].stage];
    }
}

/* Only the schema stays, so the address goes by the same rules as any other OUTPUT. */
static lr_status send_to(const lr_lowering *sink, const char *address)
{
    const char *copy = lr_arena_copy(sink->arena, lr_text_of(address));
    lr_end_node(sink)->address = (lr_node_address){ copy };
    return copy ? LR_OK : LR_NOMEM;
}

/* The stage of that role whose name and `=` start the text, or NULL. */
static const lr_lowering *find_named(const redirecting *r, lr_role role, const char *text)
{
    for (uint32_t i = 0; i < r->count; i++) {
        const lr_text name = r->all[i].stage->written.name.text;
        if (r->all[i].stage->role == role && lr_text_starts_with(lr_text_of(text), name) &&
            text[name.length] == '=')
            return &r->all[i];
    }
    return NULL;
}

static bool get_same_rows(const lr_lowering *a, const lr_lowering *b)
{
    bool is_same = a->inputs.count == b->inputs.count;
    for (uint32_t i = 0; is_same && i < a->inputs.count; i++)
        is_same = a->inputs.items[i].edge.from == b->inputs.items[i].edge.from;
    return is_same;
}

static bool is_local(const lr_node_address *address)
{
    return address->text && !address->unusable_reason && !strstr(address->text, "://");
}

static lr_status replace_the_rest(const redirecting *r, const char *address,
                                  bool keeps_local_errors)
{
    const lr_lowering *first = NULL;
    for (uint32_t i = 0; i < r->count; i++) {
        const lr_lowering *sink = &r->all[i];
        if (sink->stage->role != LR_ROLE_SINK || r->is_named[i])
            continue;
        const bool is_main = r->gets_rows[i];
        if (is_main && first && !get_same_rows(first, sink))
            return lr_fail(r->fault, LR_USAGE,
                           "the sinks `%s` and `%s` get different rows; give each its own "
                           "-o 'SINK=OUTPUT', or run one stage with --stage",
                           lr_stage_name(first->stage), lr_stage_name(sink->stage));
        if (is_main && !first)
            first = sink;
        else if (is_main || !keeps_local_errors || !is_local(&lr_end_node(sink)->address))
            lr_end_node(sink)->inputs.count = 0;
    }
    if (!first)
        return lr_fail(r->fault, LR_USAGE, "no sink is left for the output `%s`", address);
    return send_to(first, address);
}

static lr_status replace_sinks(redirecting *r, const lr_redirection *redirection)
{
    const char *plain = redirection->has_one_output ? "-" : NULL;
    for (size_t i = 0; i < redirection->output_count; i++) {
        const char *output = redirection->outputs[i];
        const lr_lowering *sink = find_named(r, LR_ROLE_SINK, output);
        if (sink) {
            r->is_named[sink - r->all] = true;
            LR_TRY(send_to(sink, output + sink->stage->written.name.text.length + 1));
        } else if (plain) {
            return lr_fail(r->fault, LR_USAGE,
                           "neither `%s` nor `%s` names a sink; write -o 'SINK=OUTPUT'", plain,
                           output);
        } else {
            plain = output;
        }
    }
    return plain ? replace_the_rest(r, plain, !redirection->has_one_output) : LR_OK;
}

static lr_status replace_schemas(const redirecting *r)
{
    const lr_text json = r->all->graph->schema;
    const lr_schema *schema = NULL;
    if (json.length > 0)
        LR_TRY(lr_schema_parse(r->all->arena, json, &schema, r->fault));
    for (uint32_t i = 0; schema && i < r->count; i++) {
        if (r->all[i].stage->role != LR_ROLE_SINK || !r->gets_rows[i])
            continue;
        lr_end_node(&r->all[i])->schema = schema;
        lr_end_node(&r->all[i])->is_fitted = false;
    }
    return LR_OK;
}

lr_status lr_redirect(const lr_lowering *all, const lr_redirection *redirection, lr_fault *fault)
{
    redirecting r = { all, all->graph->stages.count, fault };
    follow_rows(&r);
    LR_TRY(replace_sinks(&r, redirection));
    return replace_schemas(&r);
}
