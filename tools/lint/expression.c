/* The names that an expression reads, and the types of its parts. */
#include "grammar/expression/parse.h"
#include "runtime/vm/expression/call.h"
#include "tools/lint/rules.h"

typedef struct walker {
    lr_flow *flow;
    uint32_t offset;
    lr_known_column *locals;
} walker;

static lr_span place_of(const walker *w, const lr_expr *node)
{
    return (lr_span){ w->offset + node->span.start, w->offset + node->span.end };
}

static void declare(walker *w, const lr_expr *node)
{
    const bool is_name = node->kind == LR_EXPR_NAME || node->kind == LR_EXPR_VAR;
    if (is_name && !lr_flow_is_spent(w->flow) &&
        !lr_flow_search_exactly(w->flow, w->locals, node->name))
        lr_flow_append(w->flow, &w->locals,
                       lr_flow_version(w->flow, node->name, 0, place_of(w, node)));
}

static bool is_keyword_in_other_case(walker *w, const lr_expr *node)
{
    static const char *const keywords[] = { "null", "true", "false" };
    for (size_t i = 0; i < LR_COUNT(keywords); i++) {
        if (!lr_text_is_word(node->name, keywords[i]) ||
            lr_flow_search(w->flow, w->flow->columns, node->name))
            continue;
        const lr_span span = place_of(w, node);
        lr_recipe_suggest(w->flow->recipe,
                          lr_flow_report(w->flow, KEYWORD_CASE, span,
                                         "`%.*s` is read as the name of a column",
                                         LR_SHOW(node->name)),
                          span, lr_text_of(keywords[i]));
        return true;
    }
    return false;
}

/* A line that sets a variable may read the value that it left for the row before. */
static bool is_carried_over(walker *w, const lr_expr *node)
{
    lr_flow *flow = w->flow;
    const lr_arg *target = &flow->bound->args[0];
    if (target->kind != LR_ARG_WORD || !lr_text_equal(target->text, node->name) ||
        lr_flow_search(flow, flow->columns, node->name))
        return false;
    if (!flow->has_expanded)
        lr_flow_report(flow, SHORT_MEMORY, place_of(w, node),
                       "`%.*s` does not carry over from the record before", LR_SHOW(node->name));
    return true;
}

static lr_types read_name(walker *w, const lr_expr *node)
{
    lr_flow *flow = w->flow;
    if (lr_flow_is_spent(flow) || lr_flow_search_exactly(flow, w->locals, node->name) ||
        lr_text_is(node->name, "ctx"))
        return 0;
    if (lr_text_is(node->name, "this")) {
        lr_flow_read_all(flow);
        return 0;
    }
    const lr_known_column *known = lr_flow_search_exactly(flow, flow->variables, node->name);
    if (!known && (is_keyword_in_other_case(w, node) || is_carried_over(w, node)))
        return 0;
    if (!known)
        known = lr_flow_expect(flow, node->name, place_of(w, node), false);
    lr_flow_read(flow, known->value);
    return known->value->types;
}

/* `a.b` may be one column's name, and `this.getValue('a b')` reads only that one. */
static const lr_known_column *column_spelt_as(walker *w, const lr_expr *node)
{
    lr_flow *flow = w->flow;
    if (node->kind == LR_EXPR_MEMBER)
        return lr_flow_search(flow, flow->columns, lr_recipe_text(flow->recipe, place_of(w, node)));
    if (node->kind != LR_EXPR_METHOD || node->count != 2 || !lr_text_is(node->name, "getValue") ||
        node->children[0]->kind != LR_EXPR_NAME || !lr_text_is(node->children[0]->name, "this") ||
        !lr_expr_is_string(node->children[1]))
        return NULL;
    const lr_span quoted = place_of(w, node->children[1]);
    return lr_flow_expect(flow, lr_chars(node->children[1]->value),
                          (lr_span){ quoted.start + 1, quoted.end - 1 }, false);
}

static lr_types either(const lr_expr *node, const lr_types *types, uint32_t first)
{
    lr_types all = 0;
    for (uint32_t i = first; i < node->count; i++) {
        if (types[i] == 0 && node->children[i]->kind != LR_EXPR_LITERAL)
            return 0;
        all |= types[i];
    }
    return all;
}

static lr_types arithmetic(lr_expr_operator op, lr_types left, lr_types right)
{
    if (op == LR_OPERATOR_ADD && (left == LR_A(STRING) || right == LR_A(STRING)))
        return LR_A(STRING);
    if (!lr_is_surely(left, LR_NUMBERS) || !lr_is_surely(right, LR_NUMBERS))
        return op == LR_OPERATOR_ADD ? 0 : LR_NUMBERS;
    if ((left | right) & LR_A(DECIMAL))
        return LR_NUMBERS;
    if (lr_is_surely(left, LR_REALS) || lr_is_surely(right, LR_REALS))
        return LR_A(DOUBLE);
    if (!lr_is_surely(left | right, LR_INTEGERS))
        return LR_NUMBERS;
    return left == LR_A(LONG) || right == LR_A(LONG) ? LR_A(LONG) : LR_A(INT) | LR_A(LONG);
}

static lr_types type_of_operation(const lr_expr *node, const lr_types *types)
{
    if (lr_expr_operator_gives_boolean(node->op))
        return LR_A(BOOLEAN);
    if (node->op >= LR_OPERATOR_ADD && node->op <= LR_OPERATOR_MODULO)
        return arithmetic(node->op, types[0], types[1]);
    if (node->op == LR_OPERATOR_ELVIS)
        return either(node, types, 0);
    return node->op == LR_OPERATOR_NEGATE ? types[0] : node->op == LR_OPERATOR_SIZE ? LR_A(INT) : 0;
}

static lr_types type_of(walker *w, const lr_typed_node *typed)
{
    const lr_expr *node = typed->node;
    switch (node->kind) {
    case LR_EXPR_LITERAL:
        return (lr_types)1 << node->value.type;
    case LR_EXPR_NAME:
        return read_name(w, node);
    case LR_EXPR_GROUP:
    case LR_EXPR_BLOCK:
        return node->count == 1 ? typed->types[0] : 0;
    case LR_EXPR_UNARY:
    case LR_EXPR_BINARY:
        return type_of_operation(node, typed->types);
    case LR_EXPR_CONDITIONAL:
        return either(node, typed->types, 1);
    case LR_EXPR_CALL:
        return lr_flow_search_exactly(w->flow, w->locals, node->name)
                   ? 0
                   : lr_check_call(w->flow, typed);
    case LR_EXPR_METHOD:
        return lr_check_call(w->flow, typed);
    default:
        return 0;
    }
}

/* How many of the first children are names that the node sets, rather than reads. */
static uint32_t count_targets(const lr_expr *node)
{
    if (node->kind == LR_EXPR_FUNCTION)
        return node->count - 1;
    return node->kind == LR_EXPR_FOR;
}

static lr_types walk(walker *w, const lr_expr *node)
{
    const lr_known_column *column = lr_flow_is_spent(w->flow) ? NULL : column_spelt_as(w, node);
    if (column) {
        lr_flow_read(w->flow, column->value);
        return column->value->types;
    }
    lr_types *types = LR_NEW_ARRAY(&w->flow->scratch, lr_types, node->count);
    if (!types) {
        w->flow->recipe->diagnostics->failed = true;
        return 0;
    }
    const bool is_plain_assignment = node->kind == LR_EXPR_ASSIGN && node->op == LR_OPERATOR_NONE &&
                                     node->children[0]->kind == LR_EXPR_NAME;
    if (node->kind == LR_EXPR_VAR)
        declare(w, node);
    for (uint32_t i = is_plain_assignment; i < node->count; i++) {
        if (i < count_targets(node))
            declare(w, node->children[i]);
        else
            types[i] = walk(w, node->children[i]);
    }
    if (node->kind == LR_EXPR_ASSIGN)
        declare(w, node->children[0]);
    const lr_typed_node typed = { node, types, w->offset };
    lr_check_node(w->flow, &typed);
    return type_of(w, &typed) & ~LR_A(NULL);
}

static bool function_exists(const void *registry, lr_text name)
{
    return lr_function_named(registry, name) != NULL;
}

lr_types lr_flow_expression(lr_flow *flow, size_t param)
{
    const lr_span body = lr_flow_place(flow, param);
    const lr_function_lookup functions = { function_exists, flow->recipe->options->registry };
    lr_expr *tree = NULL;
    lr_expression_error error = { 0 };
    const lr_status status =
        lr_parse_expression(flow->cx, lr_recipe_text(flow->recipe, body), functions, &tree, &error);
    flow->recipe->diagnostics->failed |= status == LR_NOMEM;
    if (status != LR_OK)
        return 0;
    walker w = { .flow = flow, .offset = body.start };
    const lr_expr *only = tree->count == 1 ? tree->children[0] : tree;
    flow->computes_a_value = (only->kind == LR_EXPR_LITERAL && only->value.type != LR_NULL) ||
                             (only->kind == LR_EXPR_BINARY && only->op <= LR_OPERATOR_AT_LEAST);
    if (only->kind == LR_EXPR_ASSIGN && only->op == LR_OPERATOR_NONE &&
        only->children[0]->kind == LR_EXPR_NAME) {
        const lr_span sign = { body.start + only->token.start, body.start + only->token.end };
        lr_recipe_suggest(flow->recipe,
                          lr_flow_report(flow, IDLE_ASSIGNMENT, sign,
                                         "this neither compares nor changes `%.*s`",
                                         LR_SHOW(only->children[0]->name)),
                          sign, LR_TEXT("=="));
    }
    return walk(&w, tree);
}
