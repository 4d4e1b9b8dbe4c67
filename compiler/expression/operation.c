/* Operators, and the dispatch on a node's kind. */
#include "compiler/expression/emitter.h"

lr_opcode lr_opcode_of(lr_expr_operator op, bool *is_negated)
{
#define ALIKE(name) [LR_OPERATOR_##name] = LR_OP_##name
    static const lr_opcode opcodes[LR_OPERATOR_COUNT] = {
        ALIKE(NEGATE),
        ALIKE(COMPLEMENT),
        ALIKE(NOT),
        ALIKE(EMPTY),
        ALIKE(SIZE),
        ALIKE(ADD),
        ALIKE(SUBTRACT),
        ALIKE(MULTIPLY),
        ALIKE(DIVIDE),
        ALIKE(MODULO),
        ALIKE(BIT_AND),
        ALIKE(BIT_OR),
        ALIKE(BIT_XOR),
        ALIKE(EQUAL),
        ALIKE(UNEQUAL),
        ALIKE(LESS),
        ALIKE(AT_MOST),
        ALIKE(GREATER),
        ALIKE(AT_LEAST),
        ALIKE(STARTS),
        ALIKE(ENDS),
        ALIKE(RANGE),
        ALIKE(AND),
        ALIKE(OR),
        ALIKE(ELVIS),
        [LR_OPERATOR_MATCHES] = LR_OP_MATCH,
        [LR_OPERATOR_NOT_MATCHES] = LR_OP_MATCH,
        [LR_OPERATOR_NOT_STARTS] = LR_OP_STARTS,
        [LR_OPERATOR_NOT_ENDS] = LR_OP_ENDS,
    };
    *is_negated =
        op == LR_OPERATOR_NOT_MATCHES || op == LR_OPERATOR_NOT_STARTS || op == LR_OPERATOR_NOT_ENDS;
    return opcodes[op];
}

static bool gives_boolean(const lr_expr *node)
{
    while (node->kind == LR_EXPR_GROUP)
        node = node->children[0];
    return lr_expr_operator_gives_boolean(node->op);
}

void lr_emit_condition(lr_emitter *e, const lr_expr *node)
{
    lr_emit_node(e, node);
    if (!e->compiler->optimise || !gives_boolean(node))
        lr_emit_op(e, LR_OP_TRUTH, 0, 0);
}

/* A part of `? :` or `?:`. */
static void emit_choice(lr_emitter *e, const lr_expr *node)
{
    if (lr_expr_is_link(node))
        lr_emit_chain(e, node, true);
    else
        lr_emit_node(e, node);
}

static void emit_conditional(lr_emitter *e, const lr_expr *node)
{
    lr_jumps otherwise = 0;
    lr_jumps end = 0;
    emit_choice(e, node->children[0]);
    lr_emit_jump(e, LR_OP_UNLESS, 0, &otherwise);
    emit_choice(e, node->children[1]);
    lr_emit_jump(e, LR_OP_JUMP, 0, &end);
    lr_land_jumps(e, otherwise);
    emit_choice(e, node->children[2]);
    lr_land_jumps(e, end);
}

static void emit_unary(lr_emitter *e, const lr_expr *node)
{
    const bool was_quiet = e->unit.is_quiet;
    e->unit.is_quiet |= node->op == LR_OPERATOR_EMPTY || node->op == LR_OPERATOR_SIZE;
    lr_emit_node(e, node->children[0]);
    e->unit.is_quiet = was_quiet;
    bool is_negated = false;
    lr_emit_op(e, lr_opcode_of(node->op, &is_negated), 0, 0);
}

void lr_emit_operation(lr_emitter *e, lr_expr_operator operation, const lr_expr *right)
{
    bool is_negated = false;
    const lr_opcode op = lr_opcode_of(operation, &is_negated);
    if (right->kind == LR_EXPR_LITERAL && (e->compiler->optimise || op == LR_OP_MATCH)) {
        lr_emit_op(e, op, 1 + lr_constant_number(e, right->value), 0);
    } else if (op == LR_OP_MATCH && lr_is_constant_collection(e, right)) {
        lr_emit_with_constants(e, LR_OP_AMONG, right);
    } else {
        lr_emit_node(e, right);
        lr_emit_op(e, op, 0, 0);
    }
    if (is_negated)
        lr_emit_op(e, LR_OP_NOT, 0, 0);
}

static void emit_binary(lr_emitter *e, const lr_expr *node)
{
    lr_jumps end = 0;
    if (node->op == LR_OPERATOR_ELVIS) {
        emit_choice(e, node->children[0]);
        lr_emit_jump(e, LR_OP_ELVIS, 0, &end);
        emit_choice(e, node->children[1]);
    } else if (node->op == LR_OPERATOR_AND || node->op == LR_OPERATOR_OR) {
        lr_emit_node(e, node->children[0]);
        lr_emit_jump(e, node->op == LR_OPERATOR_AND ? LR_OP_AND : LR_OP_OR, 0, &end);
        lr_emit_condition(e, node->children[1]);
    } else {
        lr_emit_node(e, node->children[0]);
        lr_emit_operation(e, node->op, node->children[1]);
    }
    lr_land_jumps(e, end);
}

static void emit_collection(lr_emitter *e, const lr_expr *node, lr_opcode op)
{
    for (uint32_t i = 0; i < node->count; i++)
        lr_emit_node(e, node->children[i]);
    lr_emit_op(e, op, node->count, 0);
}

void lr_emit_node(lr_emitter *e, const lr_expr *node)
{
    if (e->status != LR_OK)
        return;
    switch (node->kind) {
    case LR_EXPR_LITERAL:
        lr_emit_constant(e, node->value);
        break;
    case LR_EXPR_NAME:
    case LR_EXPR_MEMBER:
    case LR_EXPR_INDEX:
    case LR_EXPR_METHOD:
        lr_emit_chain(e, node, false);
        break;
    case LR_EXPR_GROUP:
        lr_emit_node(e, node->children[0]);
        break;
    case LR_EXPR_ARRAY:
        emit_collection(e, node, LR_OP_MAKE_ARRAY);
        break;
    case LR_EXPR_SET:
        emit_collection(e, node, LR_OP_MAKE_SET);
        break;
    case LR_EXPR_MAP:
        emit_collection(e, node, LR_OP_MAKE_MAP);
        break;
    case LR_EXPR_UNARY:
        emit_unary(e, node);
        break;
    case LR_EXPR_BINARY:
        emit_binary(e, node);
        break;
    case LR_EXPR_CONDITIONAL:
        emit_conditional(e, node);
        break;
    case LR_EXPR_CALL:
        lr_emit_call(e, node);
        break;
    case LR_EXPR_NEW:
        lr_emit_node(e, node->children[1]);
        lr_emit_op(e, LR_OP_DECIMAL, 0, 0);
        break;
    default:
        lr_emit_statement(e, node);
    }
}
