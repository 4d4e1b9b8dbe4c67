/* How an expression uses its names, and whether what it calls exists. */
#include "compiler/expression/emitter.h"
#include "compiler/suggest.h"
#include "runtime/vm/expression/call.h"

#define DECIMAL_CLASS "java.math.BigDecimal"

/* With its colon; empty if the name has none. */
static lr_text namespace_of(lr_text name)
{
    const char *colon = memchr(name.data, ':', name.length);
    return lr_text_slice(name, 0, colon ? (size_t)(colon - name.data) + 1 : 0);
}

static lr_text without_namespace(lr_text name)
{
    return lr_text_slice(name, namespace_of(name).length, name.length);
}

static void refuse_call(lr_emitter *e, const lr_expr *call)
{
    const lr_text space = namespace_of(call->name);
    bool space_exists = space.length == 0;
    const char *elsewhere = NULL;
    lr_suggestion similar = { .written = call->name };
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *function;
         (function = lr_registry_next_function(e->compiler->registry, &cursor));) {
        if (function->receivers)
            continue;
        const lr_text name = lr_text_of(function->name);
        space_exists |= lr_text_starts_with(name, space);
        if (!elsewhere && lr_text_equal(without_namespace(name), without_namespace(call->name)))
            elsewhere = function->name;
        lr_suggestion_offer(&similar, name);
    }
    if (e->status != LR_OK)
        return;
    if (space_exists)
        lr_emitter_refuse(e, LR_EXPRESSION_UNKNOWN_FUNCTION, call->token,
                          "there is no function `%.*s`", LR_SHOW(call->name));
    else
        lr_emitter_refuse(e, LR_EXPRESSION_UNKNOWN_FUNCTION, call->token,
                          "there is no function `%.*s`: lariat has no namespace `%.*s`",
                          LR_SHOW(call->name), LR_SHOW(space));
    e->error->suggestion = similar.best.data || !space_exists ? similar.best.data : elsewhere;
}

bool lr_calls_own_function(lr_emitter *e, const lr_expr *call)
{
    const lr_symbol *symbol = lr_symbol_of(e, call->name);
    const bool is_set = symbol->is_assigned || lr_local_named(e, call->name) != LR_MISSING;
    if (is_set && symbol->holds_function)
        return true;
    if (lr_function_named(e->compiler->registry, call->name))
        return false;
    if (!is_set)
        refuse_call(e, call);
    return is_set;
}

static void check_construction(lr_emitter *e, const lr_expr *node)
{
    if (node->count != 2 || !lr_expr_is_string(node->children[0]) ||
        !lr_text_is(lr_chars(node->children[0]->value), DECIMAL_CLASS))
        lr_emitter_refuse(e, LR_EXPRESSION_UNKNOWN_FUNCTION, node->span,
                          "lariat runs no Java classes; the only `new` is `new(\"" DECIMAL_CLASS
                          "\", x)`");
}

static void note_assignment(lr_emitter *e, const lr_expr *target, const lr_expr *value)
{
    if (lr_expr_is_link(target)) {
        e->changes_collections = true;
        return;
    }
    lr_symbol *symbol = lr_symbol_of(e, target->name);
    symbol->is_assigned |= target->kind == LR_EXPR_NAME;
    symbol->holds_function |= value->kind == LR_EXPR_FUNCTION;
}

void lr_collect_symbols(lr_emitter *e, const lr_expr *node)
{
    if (node->kind == LR_EXPR_NAME) {
        lr_symbol_of(e, node->name)->stands_alone = true;
    } else if (node->kind == LR_EXPR_ASSIGN || node->kind == LR_EXPR_FOR) {
        note_assignment(e, node->children[0], node->children[1]);
    } else if (node->kind == LR_EXPR_VAR && node->count > 0) {
        note_assignment(e, node, node->children[0]);
    } else if (node->kind == LR_EXPR_NEW) {
        check_construction(e, node);
    } else if (node->kind == LR_EXPR_CALL && node->count > 0) {
        const lr_function *function = lr_function_named(e->compiler->registry, node->name);
        e->changes_collections |= function && function->impure;
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (node->kind != LR_EXPR_MEMBER || node->children[i]->kind != LR_EXPR_NAME)
            lr_collect_symbols(e, node->children[i]);
}
