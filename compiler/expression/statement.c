/* Statements, assignments and functions. */
#include "compiler/expression/emitter.h"

enum { SOURCE_BYTES_PER_STEP = 256 };

/* Goes by the source, not the code, so that optimising does not change the cost. */
static void emit_cost(lr_emitter *e, const lr_expr *repeated)
{
    const uint32_t steps = (repeated->span.end - repeated->span.start) / SOURCE_BYTES_PER_STEP;
    if (steps > 0)
        lr_emit_op(e, LR_OP_SPEND, steps, 0);
}

/* The locals of a function start as a copy of those around it. `itself` is 1 + the slot that is
 * about to hold the function, so that it can call itself; or 0. */
static void emit_function(lr_emitter *e, const lr_expr *node, uint32_t itself)
{
    const lr_unit outer = e->unit;
    uint32_t block = 0;
    if (!lr_emitter_note(e, lr_code_add_block(e->compiler->cx, e->compiler->code, &block)))
        return;
    e->unit = (lr_unit){ .block = block, .locals = outer.locals, .local_count = outer.local_count };
    const uint32_t parameters = node->count - 1;
    for (uint32_t i = 0; i < parameters; i++)
        (void)lr_add_local(e, lr_symbol_of(e, node->children[i]->name), node->children[i]->span);
    emit_cost(e, node);
    lr_emit_body(e, node->children[parameters]);
    lr_block *written = &e->compiler->code->blocks[block];
    written->owner = e->expression;
    written->captures = outer.local_count;
    written->parameters = parameters;
    e->unit = outer;
    lr_emit_op(e, LR_OP_CLOSURE, block, itself);
}

/* Makes sure that a `var` has its slot. */
static void declare(lr_emitter *e, const lr_expr *target)
{
    if (target->kind == LR_EXPR_VAR && lr_local_named(e, target->name) == LR_MISSING)
        (void)lr_add_local(e, lr_symbol_of(e, target->name), target->span);
}

static void emit_store(lr_emitter *e, const lr_expr *target)
{
    const int32_t slot = lr_local_named(e, target->name);
    if (slot != LR_MISSING)
        lr_emit_op(e, LR_OP_SET, (uint32_t)slot, 0);
    else if (lr_text_is(target->name, "this") || lr_text_is(target->name, "ctx"))
        lr_emitter_refuse(e, LR_EXPRESSION_SYNTAX, target->span, "`%.*s` cannot be assigned to",
                          LR_SHOW(target->name));
    else
        lr_emit_op(e, LR_OP_ASSIGN, lr_name_number(e, target->name), 0);
}

static void emit_plain_assignment(lr_emitter *e, const lr_expr *target, const lr_expr *value)
{
    declare(e, target);
    if (!value)
        lr_emit_constant(e, lr_null());
    else if (value->kind == LR_EXPR_FUNCTION)
        emit_function(e, value, (uint32_t)(lr_local_named(e, target->name) + 1));
    else
        lr_emit_node(e, value);
    emit_store(e, target);
}

static void emit_put(lr_emitter *e, const lr_expr *node)
{
    const lr_expr *target = node->children[0];
    const bool is_compound = node->op != LR_OPERATOR_NONE;
    const uint32_t receiver = is_compound ? lr_add_local(e, NULL, node->span) : 0;
    const uint32_t key = is_compound ? lr_add_local(e, NULL, node->span) : 0;
    lr_emit_node(e, target->children[0]);
    if (is_compound)
        lr_emit_op(e, LR_OP_SET, receiver, 0);
    if (target->kind == LR_EXPR_MEMBER)
        lr_emit_constant(e, lr_string(target->name));
    else
        lr_emit_node(e, target->children[1]);
    if (is_compound) {
        lr_emit_op(e, LR_OP_SET, key, 0);
        lr_emit_op(e, LR_OP_GET, receiver, 0);
        lr_emit_op(e, LR_OP_GET, key, 0);
        lr_emit_op(e, LR_OP_INDEX, 0, 0);
        lr_emit_operation(e, node->op, node->children[1]);
    } else {
        lr_emit_node(e, node->children[1]);
    }
    lr_emit_op(e, LR_OP_PUT, 0, 0);
}

static void emit_assignment(lr_emitter *e, const lr_expr *node)
{
    const lr_expr *target = node->children[0];
    if (lr_expr_is_link(target)) {
        emit_put(e, node);
    } else if (node->op == LR_OPERATOR_NONE) {
        emit_plain_assignment(e, target, node->children[1]);
    } else {
        lr_emit_name(e, target->name);
        lr_emit_operation(e, node->op, node->children[1]);
        emit_store(e, target);
    }
}

static void emit_block(lr_emitter *e, const lr_expr *node)
{
    if (node->count == 0)
        lr_emit_constant(e, lr_null());
    for (uint32_t i = 0; i < node->count; i++) {
        if (i > 0)
            lr_emit_op(e, LR_OP_POP, 0, 0);
        lr_emit_node(e, node->children[i]);
    }
}

static void emit_child_or_null(lr_emitter *e, const lr_expr *node, uint32_t child)
{
    if (child < node->count)
        lr_emit_node(e, node->children[child]);
    else
        lr_emit_constant(e, lr_null());
}

static void emit_if(lr_emitter *e, const lr_expr *node)
{
    lr_jumps otherwise = 0;
    lr_jumps end = 0;
    lr_emit_condition(e, node->children[0]);
    lr_emit_jump(e, LR_OP_UNLESS, 0, &otherwise);
    lr_emit_node(e, node->children[1]);
    lr_emit_jump(e, LR_OP_JUMP, 0, &end);
    lr_land_jumps(e, otherwise);
    emit_child_or_null(e, node, 2);
    lr_land_jumps(e, end);
}

/* The value of the last whole turn waits on the stack. */
static void emit_turns(lr_emitter *e, const lr_expr *body, lr_loop *loop)
{
    lr_loop *outer = e->unit.loop;
    e->unit.loop = loop;
    lr_emit_node(e, body);
    e->unit.loop = outer;
    lr_emit_op(e, LR_OP_NIP, 0, 0);
    lr_emit_op(e, LR_OP_LOOP, loop->start, 0);
    lr_land_jumps(e, loop->breaks);
}

static void emit_while(lr_emitter *e, const lr_expr *node)
{
    lr_emit_constant(e, lr_null());
    lr_loop loop = { .start = lr_next_place(e) };
    emit_cost(e, node);
    lr_emit_condition(e, node->children[0]);
    lr_emit_jump(e, LR_OP_UNLESS, 0, &loop.breaks);
    emit_turns(e, node->children[1], &loop);
}

static void emit_for(lr_emitter *e, const lr_expr *node)
{
    const uint32_t cursor = e->unit.local_count;
    for (uint32_t i = 0; i < LR_CURSOR_SIZE; i++)
        (void)lr_add_local(e, NULL, node->token);
    lr_emit_node(e, node->children[1]);
    lr_emit_op(e, LR_OP_SET, cursor + LR_CURSOR_COLLECTION, 0);
    lr_emit_constant(e, lr_int(0));
    lr_emit_op(e, LR_OP_SET, cursor + LR_CURSOR_POSITION, 0);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    lr_emit_constant(e, lr_null());

    lr_loop loop = { .start = lr_next_place(e) };
    emit_cost(e, node);
    lr_emit_jump(e, LR_OP_NEXT, cursor, &loop.breaks);
    lr_emit_op(e, LR_OP_GET, cursor + LR_CURSOR_ITEM, 0);
    declare(e, node->children[0]);
    emit_store(e, node->children[0]);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    emit_turns(e, node->children[2], &loop);
}

static void emit_loop_exit(lr_emitter *e, const lr_expr *node)
{
    lr_loop *loop = e->unit.loop;
    if (!loop)
        lr_emitter_refuse(e, LR_EXPRESSION_SYNTAX, node->span, "`%.*s` is not inside a loop",
                          LR_SHOW(node->name));
    else if (node->kind == LR_EXPR_BREAK)
        lr_emit_jump(e, LR_OP_JUMP, 0, &loop->breaks);
    else
        lr_emit_op(e, LR_OP_LOOP, loop->start, 0);
}

void lr_emit_statement(lr_emitter *e, const lr_expr *node)
{
    switch (node->kind) {
    case LR_EXPR_ASSIGN:
        emit_assignment(e, node);
        break;
    case LR_EXPR_VAR:
        emit_plain_assignment(e, node, node->count > 0 ? node->children[0] : NULL);
        break;
    case LR_EXPR_FUNCTION:
        emit_function(e, node, 0);
        break;
    case LR_EXPR_BLOCK:
        emit_block(e, node);
        break;
    case LR_EXPR_IF:
        emit_if(e, node);
        break;
    case LR_EXPR_FOR:
        emit_for(e, node);
        break;
    case LR_EXPR_WHILE:
        emit_while(e, node);
        break;
    case LR_EXPR_RETURN:
        emit_child_or_null(e, node, 0);
        lr_emit_op(e, LR_OP_RETURN, 0, 0);
        break;
    default:
        emit_loop_exit(e, node);
    }
}

void lr_emit_body(lr_emitter *e, const lr_expr *node)
{
    lr_emit_node(e, node);
    lr_emit_op(e, LR_OP_RETURN, 0, 0);
    lr_block *block = &e->compiler->code->blocks[e->unit.block];
    block->locals = e->unit.local_count;
    if (e->status != LR_OK || !e->compiler->optimise)
        return;
    /* Backwards, so that a jump to a jump to the end is seen too. */
    for (uint32_t at = block->count; at-- > 0;) {
        lr_instruction *in = &block->instructions[at];
        if (in->op == LR_OP_JUMP && block->instructions[in->a].op == LR_OP_RETURN)
            *in = block->instructions[in->a];
    }
}
