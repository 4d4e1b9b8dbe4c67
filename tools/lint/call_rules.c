/* Calls of functions and methods, against their declarations. */
#include "compiler/suggest.h"
#include "runtime/vm/expression/signature.h"
#include "tools/lint/rules.h"

/* What the declarations of one name make of a call. */
typedef struct verdict {
    const lr_function *named;   /* one that has the name */
    const lr_function *counted; /* and takes that many arguments */
    uint32_t misfit;            /* the furthest argument at which one of those failed */
    lr_types wanted;            /* there */
    bool fits;
    bool is_result_unknown;
    lr_types gives;
} verdict;

static lr_types taken_at(const lr_signature *signature, uint32_t at)
{
    const bool is_spread = signature->is_variadic && at + 1 >= signature->count;
    const lr_parameter *parameter = &signature->parameters[is_spread ? signature->count - 1 : at];
    return parameter->takes | parameter->converts | (is_spread ? LR_SEQUENCES : 0);
}

static void weigh(const lr_typed_node *call, const lr_function *function, verdict *v)
{
    const uint32_t count = call->node->count;
    lr_signature signature;
    v->named = function;
    if (!lr_signature_parse(function, &signature) || count < signature.required ||
        (count > signature.count && !signature.is_variadic))
        return;
    v->counted = function;
    for (uint32_t i = 0; i < count; i++) {
        const lr_types taken = taken_at(&signature, i);
        if (!lr_is_never(call->types[i], taken))
            continue;
        v->wanted = i > v->misfit ? taken : i == v->misfit ? v->wanted | taken : v->wanted;
        v->misfit = i > v->misfit ? i : v->misfit;
        return;
    }
    v->fits = true;
    v->is_result_unknown |= function->gives == 0;
    v->gives |= function->gives;
}

static void report_unknown_method(lr_flow *flow, const lr_typed_node *call)
{
    lr_suggestion similar = { .written = call->node->name };
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *function;
         (function = lr_registry_next_function(flow->recipe->options->registry, &cursor));)
        if (function->receivers)
            lr_suggestion_offer(&similar, lr_text_of(function->name));
    const lr_span span = lr_expr_place(call, call->node->token);
    lr_diagnostic *finding = lr_flow_report(flow, UNKNOWN_METHOD, span, "there is no method `%.*s`",
                                            LR_SHOW(call->node->name));
    if (similar.best.data)
        lr_recipe_suggest(flow->recipe, finding, span, similar.best);
}

static void report_misfit(lr_flow *flow, const lr_typed_node *call, const verdict *v)
{
    const lr_expr *node = call->node;
    if (!v->counted) {
        lr_flow_report(flow, ARGUMENT_COUNT, lr_expr_place(call, node->token),
                       "`%s` cannot be called with this many arguments", v->named->name)
            ->help = lr_flow_text(flow, "it is `%s(%s)`", v->named->name, v->named->params);
        return;
    }
    const lr_span span = lr_expr_place(call, node->children[v->misfit]->span);
    const char *given = lr_flow_type_names(flow, call->types[v->misfit]);
    const char *wanted = lr_flow_type_names(flow, v->wanted);
    if (node->kind == LR_EXPR_METHOD && v->misfit == 0)
        lr_flow_report(flow, WRONG_TYPE, span, "`%s` is a method of %s, but this is %s",
                       v->named->name, wanted, given);
    else
        lr_flow_report(flow, WRONG_TYPE, span, "`%s` takes %s here, but this is %s", v->named->name,
                       wanted, given);
}

lr_types lr_check_call(lr_flow *flow, const lr_typed_node *call)
{
    const lr_expr *node = call->node;
    const bool is_method = node->kind == LR_EXPR_METHOD;
    verdict v = { 0 };
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *function;
         (function = lr_registry_next_function(flow->recipe->options->registry, &cursor));)
        if ((function->receivers != 0) == is_method && lr_text_is(node->name, function->name))
            weigh(call, function, &v);
    if (!v.named && is_method)
        report_unknown_method(flow, call);
    if (v.named && !v.fits)
        report_misfit(flow, call, &v);
    return v.is_result_unknown ? 0 : v.gives;
}
