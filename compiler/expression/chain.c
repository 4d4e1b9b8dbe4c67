/* Names, calls, and chains of members, elements and methods. */
#include "compiler/expression/emitter.h"

enum { MAX_DOTS = 16 };

static bool is_variable_or_column(lr_emitter *e, lr_text name)
{
    return lr_local_named(e, name) == LR_MISSING && !lr_text_is(name, "this") &&
           !lr_text_is(name, "ctx");
}

void lr_emit_name(lr_emitter *e, lr_text name)
{
    const int32_t slot = lr_local_named(e, name);
    const bool may_change = e->changes_collections || lr_symbol_of(e, name)->is_assigned;
    if (slot != LR_MISSING)
        lr_emit_op(e, LR_OP_GET, (uint32_t)slot, 0);
    else if (is_variable_or_column(e, name))
        lr_emit_op(e, may_change ? LR_OP_RECALL : LR_OP_LOAD, lr_name_number(e, name), 0);
    else
        lr_emit_op(e, lr_text_is(name, "this") ? LR_OP_THIS : LR_OP_CONTEXT, 0, 0);
}

/* Emits the arguments after any receiver, and the call. */
static void emit_invocation(lr_emitter *e, const lr_expr *node)
{
    lr_callee callee = { .name = node->name,
                         .kind = lr_callee_kind_of(node),
                         .count = node->count };
    for (uint32_t i = callee.kind != LR_CALLEE_FUNCTION; i < node->count; i++) {
        lr_emit_node(e, node->children[i]);
        if (i < LR_PREPARED_ARGUMENTS && lr_expr_is_string(node->children[i]))
            callee.constants[i] = e->compiler->code->constant_count;
    }
    uint32_t number = 0;
    lr_emitter_note(e, lr_code_add_callee(e->compiler->cx, e->compiler->code, callee, &number));
    lr_emit_op(e, LR_OP_CALL, number, e->unit.is_quiet);
}

void lr_emit_call(lr_emitter *e, const lr_expr *node)
{
    if (!lr_calls_own_function(e, node)) {
        emit_invocation(e, node);
        return;
    }
    lr_emit_name(e, node->name);
    for (uint32_t i = 0; i < node->count; i++)
        lr_emit_node(e, node->children[i]);
    lr_emit_op(e, LR_OP_APPLY, node->count, e->unit.is_quiet);
}

bool lr_is_constant_collection(const lr_emitter *e, const lr_expr *node)
{
    bool is_constant =
        e->compiler->optimise && node->count > 0 && node->count <= UINT16_MAX &&
        (node->kind == LR_EXPR_ARRAY || node->kind == LR_EXPR_SET || node->kind == LR_EXPR_MAP);
    for (uint32_t i = 0; is_constant && i < node->count; i++)
        is_constant = node->children[i]->kind == LR_EXPR_LITERAL;
    return is_constant;
}

/* Backwards, because the last of a map's repeated keys counts and a search stops at the first. */
void lr_emit_with_constants(lr_emitter *e, lr_opcode op, const lr_expr *collection)
{
    const uint32_t first = e->compiler->code->constant_count;
    const uint32_t stride = collection->kind == LR_EXPR_MAP ? 2 : 1;
    for (uint32_t end = collection->count; end > 0; end -= stride) {
        (void)lr_constant_number(e, collection->children[end - stride]->value);
        if (op == LR_OP_LOOKUP)
            (void)lr_constant_number(e, collection->children[end - 1]->value);
    }
    lr_emit_op(e, op, first, e->compiler->code->constant_count - first);
}

/* Spells `a.b.c`, if a column of that name is to be looked for. */
static bool spell_dotted(lr_emitter *e, const lr_expr *node, uint32_t dots, lr_buffer *out)
{
    if (node->kind == LR_EXPR_NAME) {
        if (lr_symbol_of(e, node->name)->stands_alone || !is_variable_or_column(e, node->name))
            return false;
    } else if (node->kind == LR_EXPR_MEMBER && dots < MAX_DOTS &&
               spell_dotted(e, node->children[0], dots + 1, out)) {
        lr_buffer_put(out, '.');
    } else {
        return false;
    }
    lr_buffer_text(out, node->name);
    return lr_emitter_note(e, lr_buffer_status(out));
}

typedef struct chain {
    const lr_expr *last;
    bool is_lenient;
    lr_jumps exits;
} chain;

static void emit_start(lr_emitter *e, chain *whole, const lr_expr *node, lr_text name)
{
    lr_emit_name(e, name);
    if (node == whole->last)
        return;
    if (is_variable_or_column(e, name) && !whole->is_lenient)
        lr_emit_op(e, LR_OP_REQUIRE, lr_name_number(e, name), 0);
    else
        lr_emit_jump(e, LR_OP_IF_NULL, 0, &whole->exits);
}

/* Emits the chain up to a node, and what deals with a null there. */
static void emit_through(lr_emitter *e, chain *whole, const lr_expr *node)
{
    if (node->kind == LR_EXPR_NAME) {
        emit_start(e, whole, node, node->name);
        return;
    }
    lr_jumps found = 0;
    lr_buffer dotted = lr_scratch(e->scratch);
    if (spell_dotted(e, node, 0, &dotted)) {
        lr_jumps absent = 0;
        lr_emit_op(e, LR_OP_PROBE, lr_name_number(e, lr_buffer_view(&dotted)), 0);
        lr_emit_jump(e, LR_OP_UNLESS, 0, &absent);
        emit_start(e, whole, node, lr_buffer_view(&dotted));
        lr_emit_jump(e, LR_OP_JUMP, 0, &found);
        lr_land_jumps(e, absent);
    }
    if (!lr_expr_is_link(node)) {
        lr_emit_node(e, node);
    } else if (node->kind != LR_EXPR_INDEX) {
        emit_through(e, whole, node->children[0]);
        emit_invocation(e, node);
    } else if (node->children[0]->kind == LR_EXPR_MAP &&
               lr_is_constant_collection(e, node->children[0])) {
        lr_emit_node(e, node->children[1]);
        lr_emit_with_constants(e, LR_OP_LOOKUP, node->children[0]);
    } else {
        emit_through(e, whole, node->children[0]);
        lr_emit_node(e, node->children[1]);
        lr_emit_op(e, LR_OP_INDEX, 0, e->unit.is_quiet);
    }
    if (node != whole->last)
        lr_emit_jump(e, LR_OP_IF_NULL, 0, &whole->exits);
    lr_land_jumps(e, found);
}

void lr_emit_chain(lr_emitter *e, const lr_expr *node, bool is_lenient)
{
    chain whole = { .last = node, .is_lenient = is_lenient || e->unit.is_quiet };
    emit_through(e, &whole, node);
    lr_land_jumps(e, whole.exits);
}
