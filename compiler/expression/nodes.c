/* Emits the code for each kind of node in an expression's tree. Every node leaves one value on the
 * stack. Operators come first here, then chains of names and calls, and then statements. */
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

void lr_emit_condition(lr_emitter *e, lr_expr *node)
{
    lr_emit_node(e, node);
    if (!e->compiler->optimise || !gives_boolean(node))
        lr_emit_op(e, LR_OP_TRUTH, 0, 0);
}

/* A part of `? :` or `?:`. */
static void emit_choice(lr_emitter *e, lr_expr *node)
{
    if (lr_expr_is_link(node))
        lr_emit_chain(e, node, true);
    else
        lr_emit_node(e, node);
}

static void emit_conditional(lr_emitter *e, lr_expr *node)
{
    lr_jumps otherwise = 0;
    lr_jumps end = 0;
    emit_choice(e, node->children[0]);
    lr_emit_jump(e, LR_OP_JUMP_UNLESS, 0, &otherwise);
    emit_choice(e, node->children[1]);
    lr_emit_jump(e, LR_OP_JUMP, 0, &end);
    lr_land_jumps(e, otherwise);
    emit_choice(e, node->children[2]);
    lr_land_jumps(e, end);
}

static void emit_unary(lr_emitter *e, lr_expr *node)
{
    const bool was_quiet = e->unit.is_quiet;
    e->unit.is_quiet |= node->op == LR_OPERATOR_EMPTY || node->op == LR_OPERATOR_SIZE;
    lr_emit_node(e, node->children[0]);
    e->unit.is_quiet = was_quiet;
    bool is_negated = false;
    lr_emit_op(e, lr_opcode_of(node->op, &is_negated), 0, 0);
}

void lr_emit_operation(lr_emitter *e, lr_expr_operator operation, lr_expr *right)
{
    bool is_negated = false;
    const lr_opcode op = lr_opcode_of(operation, &is_negated);
    if (right->kind == LR_EXPR_LITERAL && (e->compiler->optimise || op == LR_OP_MATCH)) {
        lr_emit_op(e, op, 1 + lr_constant_number(e, right->value), 0);
    } else if (op == LR_OP_MATCH && lr_is_constant_collection(e, right)) {
        lr_emit_with_constants(e, LR_OP_IS_AMONG, right);
    } else {
        lr_emit_node(e, right);
        lr_emit_op(e, op, 0, 0);
    }
    if (is_negated)
        lr_emit_op(e, LR_OP_NOT, 0, 0);
}

static void emit_binary(lr_emitter *e, lr_expr *node)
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

static void emit_collection(lr_emitter *e, lr_expr *node, lr_opcode op)
{
    for (uint32_t i = 0; i < node->count; i++)
        lr_emit_node(e, node->children[i]);
    lr_emit_op(e, op, node->count, 0);
}

void lr_emit_node(lr_emitter *e, lr_expr *node)
{
    if (e->status != LR_OK)
        return;
    const uint32_t start = lr_next_place(e);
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
    lr_note_instructions(e, node, start);
}

/* ---- Names, calls, and chains of members, elements and methods ---- */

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
        lr_emit_op(e, LR_OP_GET_LOCAL, (uint32_t)slot, 0);
    else if (is_variable_or_column(e, name))
        lr_emit_op(e, may_change ? LR_OP_LOAD_ASSIGNED : LR_OP_LOAD, lr_name_number(e, name), 0);
    else
        lr_emit_op(e, lr_text_is(name, "this") ? LR_OP_THIS : LR_OP_CONTEXT, 0, 0);
}

/* Emits the arguments after any receiver, and the call. */
static void emit_invocation(lr_emitter *e, lr_expr *node)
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

void lr_emit_call(lr_emitter *e, lr_expr *node)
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
void lr_emit_with_constants(lr_emitter *e, lr_opcode op, lr_expr *collection)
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

static void emit_start(lr_emitter *e, chain *whole, lr_expr *node, lr_text name)
{
    lr_emit_name(e, name);
    if (node == whole->last)
        return;
    if (is_variable_or_column(e, name) && !whole->is_lenient)
        lr_emit_op(e, LR_OP_REQUIRE, lr_name_number(e, name), 0);
    else
        lr_emit_jump(e, LR_OP_JUMP_IF_NULL, 0, &whole->exits);
}

/* Emits the chain up to a node, and what deals with a null there. */
static void emit_through(lr_emitter *e, chain *whole, lr_expr *node)
{
    const uint32_t start = lr_next_place(e);
    if (node->kind == LR_EXPR_NAME) {
        emit_start(e, whole, node, node->name);
        lr_note_instructions(e, node, start);
        return;
    }
    lr_jumps found = 0;
    lr_buffer dotted = lr_scratch(e->scratch);
    if (spell_dotted(e, node, 0, &dotted)) {
        lr_jumps absent = 0;
        lr_emit_op(e, LR_OP_HAS_COLUMN, lr_name_number(e, lr_buffer_view(&dotted)), 0);
        lr_emit_jump(e, LR_OP_JUMP_UNLESS, 0, &absent);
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
        lr_emit_jump(e, LR_OP_JUMP_IF_NULL, 0, &whole->exits);
    lr_land_jumps(e, found);
    lr_note_instructions(e, node, start);
}

void lr_emit_chain(lr_emitter *e, lr_expr *node, bool is_lenient)
{
    chain whole = { .last = node, .is_lenient = is_lenient || e->unit.is_quiet };
    emit_through(e, &whole, node);
    lr_land_jumps(e, whole.exits);
}

/* ---- Statements, assignments and functions ---- */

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
static void emit_function(lr_emitter *e, lr_expr *node, uint32_t itself)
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
static void declare(lr_emitter *e, lr_expr *target)
{
    if (target->kind == LR_EXPR_VAR && lr_local_named(e, target->name) == LR_MISSING)
        (void)lr_add_local(e, lr_symbol_of(e, target->name), target->span);
}

static void emit_store(lr_emitter *e, lr_expr *target)
{
    const int32_t slot = lr_local_named(e, target->name);
    if (slot != LR_MISSING)
        lr_emit_op(e, LR_OP_SET_LOCAL, (uint32_t)slot, 0);
    else if (lr_text_is(target->name, "this") || lr_text_is(target->name, "ctx"))
        lr_emitter_refuse(e, LR_EXPRESSION_SYNTAX, target->span, "`%.*s` cannot be assigned to",
                          LR_SHOW(target->name));
    else
        lr_emit_op(e, LR_OP_ASSIGN, lr_name_number(e, target->name), 0);
}

static void emit_plain_assignment(lr_emitter *e, lr_expr *target, lr_expr *value)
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

static void emit_put(lr_emitter *e, lr_expr *node)
{
    lr_expr *target = node->children[0];
    const bool is_compound = node->op != LR_OPERATOR_NONE;
    const uint32_t receiver = is_compound ? lr_add_local(e, NULL, node->span) : 0;
    const uint32_t key = is_compound ? lr_add_local(e, NULL, node->span) : 0;
    lr_emit_node(e, target->children[0]);
    if (is_compound)
        lr_emit_op(e, LR_OP_SET_LOCAL, receiver, 0);
    if (target->kind == LR_EXPR_MEMBER)
        lr_emit_constant(e, lr_string(target->name));
    else
        lr_emit_node(e, target->children[1]);
    if (is_compound) {
        lr_emit_op(e, LR_OP_SET_LOCAL, key, 0);
        lr_emit_op(e, LR_OP_GET_LOCAL, receiver, 0);
        lr_emit_op(e, LR_OP_GET_LOCAL, key, 0);
        lr_emit_op(e, LR_OP_INDEX, 0, 0);
        lr_emit_operation(e, node->op, node->children[1]);
    } else {
        lr_emit_node(e, node->children[1]);
    }
    lr_emit_op(e, LR_OP_PUT, 0, 0);
}

static void emit_assignment(lr_emitter *e, lr_expr *node)
{
    lr_expr *target = node->children[0];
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

static void emit_block(lr_emitter *e, lr_expr *node)
{
    if (node->count == 0)
        lr_emit_constant(e, lr_null());
    for (uint32_t i = 0; i < node->count; i++) {
        if (i > 0)
            lr_emit_op(e, LR_OP_POP, 0, 0);
        lr_emit_node(e, node->children[i]);
    }
}

static void emit_child_or_null(lr_emitter *e, lr_expr *node, uint32_t child)
{
    if (child < node->count)
        lr_emit_node(e, node->children[child]);
    else
        lr_emit_constant(e, lr_null());
}

static void emit_if(lr_emitter *e, lr_expr *node)
{
    lr_jumps otherwise = 0;
    lr_jumps end = 0;
    lr_emit_condition(e, node->children[0]);
    lr_emit_jump(e, LR_OP_JUMP_UNLESS, 0, &otherwise);
    lr_emit_node(e, node->children[1]);
    lr_emit_jump(e, LR_OP_JUMP, 0, &end);
    lr_land_jumps(e, otherwise);
    emit_child_or_null(e, node, 2);
    lr_land_jumps(e, end);
}

/* The value of the last whole turn waits on the stack. */
static void emit_turns(lr_emitter *e, lr_expr *body, lr_loop *loop)
{
    lr_loop *outer = e->unit.loop;
    e->unit.loop = loop;
    lr_emit_node(e, body);
    e->unit.loop = outer;
    lr_emit_op(e, LR_OP_POP_UNDER, 0, 0);
    lr_emit_op(e, LR_OP_LOOP, loop->start, 0);
    lr_land_jumps(e, loop->breaks);
}

static void emit_while(lr_emitter *e, lr_expr *node)
{
    lr_emit_constant(e, lr_null());
    lr_loop loop = { .start = lr_next_place(e) };
    emit_cost(e, node);
    lr_emit_condition(e, node->children[0]);
    lr_emit_jump(e, LR_OP_JUMP_UNLESS, 0, &loop.breaks);
    emit_turns(e, node->children[1], &loop);
}

static void emit_for(lr_emitter *e, lr_expr *node)
{
    const uint32_t cursor = e->unit.local_count;
    for (uint32_t i = 0; i < LR_CURSOR_SIZE; i++)
        (void)lr_add_local(e, NULL, node->token);
    lr_emit_node(e, node->children[1]);
    lr_emit_op(e, LR_OP_SET_LOCAL, cursor + LR_CURSOR_COLLECTION, 0);
    lr_emit_constant(e, lr_int(0));
    lr_emit_op(e, LR_OP_SET_LOCAL, cursor + LR_CURSOR_POSITION, 0);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    lr_emit_constant(e, lr_null());

    lr_loop loop = { .start = lr_next_place(e) };
    emit_cost(e, node);
    lr_emit_jump(e, LR_OP_NEXT, cursor, &loop.breaks);
    lr_emit_op(e, LR_OP_GET_LOCAL, cursor + LR_CURSOR_ITEM, 0);
    declare(e, node->children[0]);
    emit_store(e, node->children[0]);
    lr_emit_op(e, LR_OP_POP, 0, 0);
    emit_turns(e, node->children[2], &loop);
}

static void emit_loop_exit(lr_emitter *e, lr_expr *node)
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

void lr_emit_statement(lr_emitter *e, lr_expr *node)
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

void lr_emit_body(lr_emitter *e, lr_expr *node)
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
