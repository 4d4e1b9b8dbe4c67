/* The interpreter of expressions, which is a stack machine. A frame holds a block's locals and then
 * its stack. Each opcode has a handler, and all are inlined into one function that jumps from each
 * to the next. A handler deals with the usual types itself, and calls out for the rest. The
 * verifier has checked every operand and the depth of the stack, so nothing here checks them.
 *
 * Code without a loop or a call takes time in proportion to its length, so only those two spend the
 * step budget. Handlers add the sizes of long values to `work`, which the next such charge
 * includes. */
#include "runtime/data/fan_out.h"
#include "runtime/json/tree.h"
#include "runtime/text/regex.h"
#include "runtime/vm/expression/arithmetic.h"
#include "runtime/vm/expression/call.h"
#include "runtime/vm/expression/collection.h"
#include "runtime/vm/expression/evaluator.h"

/* Even code without a loop looks at the clock once it has handled this many bytes. */
enum { MUCH_WORK = 1 << 20 };

/* Its address never leaves this file's inline functions, so it lives in registers. */
typedef struct registers {
    lr_evaluator *evaluator;
    const lr_instruction *first;
    const lr_instruction *next;
    lr_value *locals;
    lr_value *top; /* just past the last value */
    /* No expression changes the row. The id is that of no shape while any variable is set,
     * because a variable hides a column. */
    uint64_t shape_id;
} registers;

#define HANDLER(name)                                                                              \
    static LR_ALWAYS_INLINE lr_status op_##name(registers *vm,                                     \
                                                const lr_instruction *in __attribute__((unused)))

static LR_ALWAYS_INLINE lr_status put(lr_value *to, lr_type type, int64_t bits)
{
    const uint64_t head = type;
    memcpy(to, &head, sizeof head);
    to->integer = bits;
    return LR_OK;
}

static LR_ALWAYS_INLINE lr_status push(registers *vm, const lr_value *value)
{
    lr_move(vm->top++, value);
    return LR_OK;
}

static LR_ALWAYS_INLINE lr_status jump_if(registers *vm, const lr_instruction *in, bool condition)
{
    if (condition)
        vm->next = vm->first + in->a;
    return LR_OK;
}

static LR_ALWAYS_INLINE bool is_truthy(const lr_value *value)
{
    return LR_LIKELY(value->type == LR_BOOLEAN) ? value->integer != 0 : lr_is_truthy(*value);
}

static void note_work(lr_evaluator *evaluator, const lr_value *value)
{
    if (lr_is(*value, LR_A(STRING) | LR_A(BYTES)))
        evaluator->work += value->length;
    else if (lr_is(*value, LR_SEQUENCES))
        evaluator->work += value->length * sizeof *value;
    else if (value->type == LR_JSON)
        evaluator->work += value->json->length;
}

/* ---- Values and names ---- */

HANDLER(CONSTANT)
{
    return push(vm, &vm->evaluator->code.constants[in->a]);
}

HANDLER(LOAD)
{
    const lr_evaluator *evaluator = vm->evaluator;
    const lr_column *column = &evaluator->names[in->a].column;
    if (LR_LIKELY(column->found_in == vm->shape_id && column->slot != LR_MISSING)) {
        const lr_value *cell = &evaluator->row->cells[(uint32_t)column->slot];
        if (LR_LIKELY(cell->type < LR_LAZY_SCALAR))
            return push(vm, cell);
    }
    return lr_evaluator_load(vm->evaluator, in->a, vm->top++);
}

HANDLER(LOAD_ASSIGNED)
{
    return lr_evaluator_load_assigned(vm->evaluator, in->a, vm->top++);
}

HANDLER(ASSIGN)
{
    lr_name_state *name = &vm->evaluator->names[in->a];
    name->assigned_in = vm->evaluator->evaluation;
    lr_move(&name->assigned, &vm->top[-1]);
    return LR_OK;
}

HANDLER(HAS_COLUMN)
{
    lr_evaluator *evaluator = vm->evaluator;
    const int32_t slot =
        lr_row_find(evaluator->cx, evaluator->row, &evaluator->names[in->a].column);
    return put(vm->top++, LR_BOOLEAN, slot != LR_MISSING);
}

HANDLER(REQUIRE)
{
    if (LR_LIKELY(vm->top[-1].type != LR_NULL))
        return LR_OK;
    return lr_reject(vm->evaluator->cx,
                     "`%.*s` is null or missing, so it has no methods or members",
                     LR_SHOW(vm->evaluator->code.names[in->a]));
}

HANDLER(GET_LOCAL)
{
    return push(vm, &vm->locals[in->a]);
}

HANDLER(SET_LOCAL)
{
    lr_move(&vm->locals[in->a], &vm->top[-1]);
    return LR_OK;
}

HANDLER(THIS)
{
    *vm->top++ =
        (lr_value){ .type = LR_OBJECT, .ordinal = LR_OBJECT_ROW, .record = vm->evaluator->row };
    return LR_OK;
}

HANDLER(CONTEXT)
{
    *vm->top++ = (lr_value){ .type = LR_OBJECT, .ordinal = LR_OBJECT_CONTEXT };
    return LR_OK;
}

HANDLER(POP)
{
    vm->top--;
    return LR_OK;
}

HANDLER(POP_UNDER)
{
    vm->top--;
    lr_move(&vm->top[-1], vm->top);
    return LR_OK;
}

/* ---- Operators ---- */

static LR_ALWAYS_INLINE lr_status unary(registers *vm, lr_opcode op)
{
    if ((op == LR_OP_TRUTH || op == LR_OP_NOT) && LR_LIKELY(vm->top[-1].type == LR_BOOLEAN)) {
        vm->top[-1].integer ^= op == LR_OP_NOT;
        return LR_OK;
    }
    if (op == LR_OP_SIZE)
        note_work(vm->evaluator, &vm->top[-1]);
    return lr_apply_unary(vm->evaluator->cx, op, &vm->top[-1]);
}

static LR_ALWAYS_INLINE const lr_value *take_right(registers *vm, const lr_instruction *in)
{
    return in->a > 0 ? &vm->evaluator->code.constants[in->a - 1] : --vm->top;
}

static lr_status apply_binary(lr_evaluator *evaluator, lr_opcode op, lr_value *left,
                              const lr_value *right)
{
    note_work(evaluator, left);
    note_work(evaluator, right);
    return lr_apply_binary(evaluator->cx, op, left, *right);
}

static LR_ALWAYS_INLINE lr_status binary(registers *vm, const lr_instruction *in, lr_opcode op)
{
    const lr_value *right = take_right(vm, in);
    return apply_binary(vm->evaluator, op, &vm->top[-1], right);
}

static LR_ALWAYS_INLINE bool are_among(const lr_value *left, const lr_value *right, lr_types types)
{
    return (types >> left->type & types >> right->type & 1) != 0;
}

static LR_ALWAYS_INLINE double real_of(const lr_value *number)
{
    return number->type == LR_DOUBLE ? number->real : (double)number->integer;
}

static LR_ALWAYS_INLINE lr_status arithmetic(registers *vm, const lr_instruction *in, lr_opcode op)
{
    const lr_value *right = take_right(vm, in);
    lr_value *left = &vm->top[-1];
    if (op == LR_OP_ADD && left->type == LR_STRING && right->type == LR_STRING) {
        vm->evaluator->work += (uint64_t)left->length + right->length;
        return lr_join(vm->evaluator->cx, lr_chars(*left), lr_chars(*right), left);
    }
    lr_value result;
    bool is_done = false;
    if (are_among(left, right, LR_INTEGERS))
        is_done = lr_calculate_integers(lr_arithmetic_of(op), left->integer, right->integer,
                                        left->type == LR_LONG || right->type == LR_LONG, &result);
    else if (are_among(left, right, LR_INTEGERS | LR_A(DOUBLE)))
        is_done = lr_calculate_reals(lr_arithmetic_of(op), real_of(left), real_of(right), &result);
    return is_done ? put(left, result.type, result.integer)
                   : apply_binary(vm->evaluator, op, left, right);
}

static LR_ALWAYS_INLINE lr_status comparison(registers *vm, const lr_instruction *in, lr_opcode op)
{
    const lr_value *right = take_right(vm, in);
    lr_value *left = &vm->top[-1];
    if (op == LR_OP_EQUAL || op == LR_OP_UNEQUAL) {
        if (left->type == LR_STRING && right->type == LR_STRING)
            return put(left, LR_BOOLEAN,
                       lr_text_equal(lr_chars(*left), lr_chars(*right)) == (op == LR_OP_EQUAL));
        if (right->type == LR_NULL)
            return put(left, LR_BOOLEAN, LR_HOLDS(op, left->type, right->type));
    }
    if (are_among(left, right, LR_INTEGERS))
        return put(left, LR_BOOLEAN, LR_HOLDS(op, left->integer, right->integer));
    if (are_among(left, right, LR_INTEGERS | LR_A(DOUBLE)) &&
        !isunordered(real_of(left), real_of(right)))
        return put(left, LR_BOOLEAN, LR_HOLDS(op, real_of(left), real_of(right)));
    return apply_binary(vm->evaluator, op, left, right);
}

#define UNARY_OPERATORS(X) X(TRUTH) X(NOT) X(NEGATE) X(COMPLEMENT) X(EMPTY) X(SIZE) X(DECIMAL)
#define AS_UNARY_HANDLER(name)                                                                     \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        return unary(vm, LR_OP_##name);                                                            \
    }
UNARY_OPERATORS(AS_UNARY_HANDLER)

#define BINARY_OPERATORS(X)                                                                        \
    X(ADD, arithmetic)                                                                             \
    X(SUBTRACT, arithmetic)                                                                        \
    X(MULTIPLY, arithmetic)                                                                        \
    X(DIVIDE, arithmetic)                                                                          \
    X(MODULO, arithmetic)                                                                          \
    X(EQUAL, comparison)                                                                           \
    X(UNEQUAL, comparison)                                                                         \
    X(LESS, comparison)                                                                            \
    X(AT_MOST, comparison)                                                                         \
    X(GREATER, comparison)                                                                         \
    X(AT_LEAST, comparison)                                                                        \
    X(BIT_AND, binary)                                                                             \
    X(BIT_OR, binary) X(BIT_XOR, binary) X(STARTS, binary) X(ENDS, binary) X(RANGE, binary)
#define AS_BINARY_HANDLER(name, family)                                                            \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        return family(vm, in, LR_OP_##name);                                                       \
    }
BINARY_OPERATORS(AS_BINARY_HANDLER)

/* Replaces the value with whether it matches. */
static lr_status match(lr_context *cx, void *regex, lr_value *value)
{
    lr_text text;
    bool matches = false;
    LR_TRY(lr_value_text(cx, *value, &text));
    LR_TRY(lr_regex_matches(cx, regex, text, &matches));
    return put(value, LR_BOOLEAN, matches);
}

HANDLER(MATCH)
{
    const lr_regex *regex = in->a > 0 ? vm->evaluator->code.patterns[in->a - 1] : NULL;
    if (!regex || vm->top[-1].type == LR_NULL)
        return binary(vm, in, LR_OP_MATCH);
    note_work(vm->evaluator, &vm->top[-1]);
    /* An expression can change a collection, so only the work on a string is shared. */
    return vm->top[-1].type == LR_STRING
               ? lr_share_work(vm->evaluator->cx, match, (void *)regex, &vm->top[-1])
               : match(vm->evaluator->cx, (void *)regex, &vm->top[-1]);
}

/* ---- Control ---- */

HANDLER(RETURN)
{
    (void)vm;
    return LR_RETURN;
}

HANDLER(JUMP)
{
    return jump_if(vm, in, true);
}

HANDLER(JUMP_UNLESS)
{
    return jump_if(vm, in, !is_truthy(--vm->top));
}

HANDLER(JUMP_IF_NULL)
{
    return jump_if(vm, in, vm->top[-1].type == LR_NULL);
}

static LR_ALWAYS_INLINE lr_status shortcut(registers *vm, const lr_instruction *in, bool is_decided)
{
    if (!is_decided)
        vm->top--;
    return jump_if(vm, in, is_decided);
}

HANDLER(AND)
{
    LR_TRY(op_TRUTH(vm, in));
    return shortcut(vm, in, !vm->top[-1].integer);
}

HANDLER(OR)
{
    LR_TRY(op_TRUTH(vm, in));
    return shortcut(vm, in, vm->top[-1].integer);
}

HANDLER(ELVIS)
{
    return shortcut(vm, in, is_truthy(&vm->top[-1]));
}

HANDLER(LOOP)
{
    LR_TRY(lr_charge_turn(vm->evaluator));
    return jump_if(vm, in, true);
}

HANDLER(SPEND)
{
    return lr_spend(vm->evaluator->cx, in->a);
}

HANDLER(NEXT)
{
    lr_value *cursor = &vm->locals[in->b];
    const uint32_t position = (uint32_t)cursor[LR_CURSOR_POSITION].integer;
    if (!lr_collection_item(cursor[LR_CURSOR_COLLECTION], position, &cursor[LR_CURSOR_ITEM]))
        return jump_if(vm, in, true);
    cursor[LR_CURSOR_POSITION] = lr_long((int64_t)position + 1);
    return lr_value_resolve(vm->evaluator->cx, &cursor[LR_CURSOR_ITEM]);
}

/* ---- Collections and calls ---- */

HANDLER(IS_AMONG)
{
    const lr_value set = lr_sequence(LR_SET, &vm->evaluator->code.constants[in->a], in->b);
    return lr_apply_binary(vm->evaluator->cx, LR_OP_MATCH, &vm->top[-1], set);
}

HANDLER(LOOKUP)
{
    lr_map map = { &vm->evaluator->code.constants[in->a], in->b / 2U };
    return lr_map_get(vm->evaluator->cx, (lr_value){ .type = LR_MAP, .map = &map }, vm->top[-1],
                      lr_null(), &vm->top[-1]);
}

static LR_ALWAYS_INLINE lr_status make(registers *vm, lr_type type, uint32_t count)
{
    lr_value *items = vm->top - count;
    vm->top = items + 1;
    return lr_collection_make(vm->evaluator->cx, type, items, count, items);
}

HANDLER(MAKE_ARRAY)
{
    return make(vm, LR_ARRAY, in->a);
}

HANDLER(MAKE_SET)
{
    return make(vm, LR_SET, in->a);
}

HANDLER(MAKE_MAP)
{
    return make(vm, LR_MAP, in->a);
}

HANDLER(PUT)
{
    const lr_value *operands = vm->top - 3;
    LR_TRY(lr_collection_put(vm->evaluator->cx, operands[0], operands[1], operands[2]));
    vm->top -= 3;
    return push(vm, &operands[2]);
}

/* Inside `empty` and `size` a failure gives null, unless it is a limit. */
static LR_ALWAYS_INLINE lr_status null_on_failure(registers *vm, const lr_instruction *in,
                                                  lr_status status)
{
    if (LR_LIKELY(status != LR_REJECT) || in->b == 0 ||
        vm->evaluator->cx->fault.code == LR_FAULT_LIMIT)
        return status;
    return put(&vm->top[-1], LR_NULL, 0);
}

HANDLER(INDEX)
{
    const lr_evaluator *evaluator = vm->evaluator;
    vm->top--;
    return null_on_failure(
        vm, in, lr_index(evaluator->cx, evaluator->code.registry, &vm->top[-1], *vm->top));
}

HANDLER(CALL)
{
    const lr_callee *callee = &vm->evaluator->code.callees[in->a];
    lr_value *args = vm->top - callee->count;
    vm->top = args + 1;
    /* Few methods of a sequence visit all its items, and those spend steps themselves. */
    if (callee->count > 0 && (callee->kind == LR_CALLEE_FUNCTION || args->type == LR_STRING))
        note_work(vm->evaluator, args);
    lr_context *cx = vm->evaluator->cx;
    LR_TRY(null_on_failure(vm, in,
                           LR_UNLIKELY(cx->fan_out)
                               ? lr_evaluator_call_sharing(vm->evaluator, in->a, args)
                               : lr_callee_call(cx, callee, args, args)));
    note_work(vm->evaluator, args);
    return LR_UNLIKELY(vm->evaluator->work > MUCH_WORK) ? lr_check_time(cx) : LR_OK;
}

HANDLER(CLOSURE)
{
    return lr_closure_make(vm->evaluator, *in, vm->locals, vm->top++);
}

HANDLER(APPLY)
{
    vm->top -= in->a;
    return null_on_failure(vm, in, lr_closure_apply(vm->evaluator, &vm->top[-1], in->a));
}

#define AS_ADDRESS(name, operand, pops, pushes, meaning) [LR_OP_##name] = &&handle_##name,
#define DISPATCH()                                                                                 \
    do {                                                                                           \
        goto *handlers[(vm.next++)->op];                                                           \
    } while (0)
#define AS_LABEL(name, operand, pops, pushes, meaning)                                             \
    handle_##name : status = op_##name(&vm, vm.next - 1);                                          \
    if (LR_UNLIKELY(status != LR_OK))                                                              \
        goto stop;                                                                                 \
    DISPATCH();

lr_status lr_interpret(lr_evaluator *evaluator, const lr_block *block, lr_value *out)
{
    static const void *const handlers[LR_OPCODE_COUNT] = { LR_EXPRESSION_OPCODES(AS_ADDRESS) };
    lr_value *locals = evaluator->frame->values;
    registers vm = { evaluator,
                     block->instructions,
                     block->instructions,
                     locals,
                     locals + block->locals,
                     evaluator->variables->last_placed ? UINT64_MAX : evaluator->row->shape->id };
    lr_status status = LR_OK;
    DISPATCH();
    LR_EXPRESSION_OPCODES(AS_LABEL)
stop:
    if (status != LR_RETURN)
        return status;
    lr_move(out, &vm.top[-1]);
    if (LR_UNLIKELY(lr_is(*out, LR_CONTAINERS | LR_A(OBJECT))) && evaluator->depth == 0)
        return lr_check_storable(evaluator->cx, *out);
    return LR_OK;
}

/* ---- Calls ---- */

enum { MAX_CALLS = 4096 }; /* whatever the limit on depth says, for the sake of the C stack */

typedef struct closure {
    const lr_block *block;
    lr_value captured[];
} closure;

lr_status lr_closure_make(lr_evaluator *evaluator, lr_instruction in, const lr_value *locals,
                          lr_value *out)
{
    const lr_block *block = &evaluator->code.blocks[in.a];
    const size_t size = block->captures * sizeof *locals;
    closure *made = lr_arena_alloc(&evaluator->cx->arena, sizeof *made + size);
    if (!made)
        return LR_NOMEM;
    evaluator->work += size;
    made->block = block;
    memcpy(made->captured, locals, size);
    *out = (lr_value){ .type = LR_OBJECT, .ordinal = LR_OBJECT_FUNCTION, .object = made };
    if (in.b > 0)
        made->captured[in.b - 1] = *out;
    return LR_OK;
}

lr_status lr_closure_apply(lr_evaluator *evaluator, lr_value *function, uint32_t count)
{
    lr_context *cx = evaluator->cx;
    if (!lr_is_object(*function, LR_OBJECT_FUNCTION))
        return lr_reject(cx, "%s is not a function", lr_value_describe(cx, *function));
    const closure *callee = function->object;
    const lr_block *block = callee->block;
    if (evaluator->depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    if (evaluator->depth >= MAX_CALLS)
        return lr_reject_as(cx, LR_FAULT_LIMIT, "more than %d calls are open at once", MAX_CALLS);
    evaluator->work += block->locals;
    LR_TRY(lr_charge_turn(evaluator));
    lr_call_frame *outer = evaluator->frame;
    if (!outer->inner)
        outer->inner = lr_call_frame_new(evaluator);
    if (!outer->inner)
        return LR_NOMEM;

    /* Spare arguments are ignored, and missing ones are null. */
    lr_value *locals = outer->inner->values;
    memcpy(locals, callee->captured, block->captures * sizeof *locals);
    for (uint32_t i = 0; block->captures + i < block->locals; i++)
        locals[block->captures + i] =
            i < count && i < block->parameters ? function[1 + i] : lr_null();

    evaluator->frame = outer->inner;
    evaluator->depth++;
    const lr_status status = lr_interpret(evaluator, block, function);
    evaluator->depth--;
    evaluator->frame = outer;
    return status;
}

lr_status lr_evaluate(lr_evaluator *evaluator, uint32_t block, lr_row *row, lr_value *out)
{
    const lr_block *expression = &evaluator->code.blocks[block];
    evaluator->row = row;
    evaluator->evaluation++;
    evaluator->work = 0;
    for (uint32_t i = 0; i < expression->locals; i++)
        evaluator->frame->values[i] = lr_null();
    return lr_interpret(evaluator, expression, out);
}
