/* The one table of opcodes. The enum, dispatch, verifier and disassembler are derived from it.
 * Program files store an opcode's position here, so a new one goes last. */
#pragma once

#include <stdint.h>

typedef enum lr_operand_kind {
    LR_OPERAND_NONE,
    LR_OPERAND_STEP,      /* a is a step */
    LR_OPERAND_STEPS,     /* a is the first of b steps */
    LR_OPERAND_CONSTANT,  /* a is a constant */
    LR_OPERAND_CONSTANTS, /* a is the first of b constants */
    LR_OPERAND_RIGHT,     /* the right operand is constant a - 1, or is popped too if a is 0 */
    LR_OPERAND_NAME,      /* a is a name */
    LR_OPERAND_LOCAL,     /* a is a local */
    LR_OPERAND_COUNT,     /* a more values are popped */
    LR_OPERAND_CALLEE,    /* a is a callee, whose arguments are popped */
    LR_OPERAND_FUNCTION,  /* a is a block; its local b - 1, unless b is 0, is the function itself */
    LR_OPERAND_AHEAD,     /* a is a later instruction */
    LR_OPERAND_SHORTCUT,  /* the same, and nothing is popped if the jump is taken */
    LR_OPERAND_CURSOR,    /* the same as AHEAD, and b is the first of the locals of an lr_cursor */
    LR_OPERAND_BEHIND,    /* a is an instruction that is not later */
    LR_OPERAND_STEP_COST, /* a is a part of the step budget */
} lr_operand_kind;

/* The locals of a `for`. */
typedef enum lr_cursor {
    LR_CURSOR_COLLECTION,
    LR_CURSOR_POSITION,
    LR_CURSOR_ITEM,
    LR_CURSOR_SIZE
} lr_cursor;

/* name, operand kind, pops, pushes, meaning. Block 0 holds only these, which act on each row of the
 * record. */
#define LR_RECORD_OPCODES(X)                                                                       \
    X(EMIT, NONE, 0, 0, "pass the rows on and stop")                                               \
    X(RESHAPE, STEPS, 0, 0, "rename and remove columns, by moves worked out once for each shape")  \
    X(MAP, STEP, 0, 0, "replace the value of one column")                                          \
    X(RUN, STEP, 0, 0, "run a directive on each row")

/* The other blocks hold only these. Each meaning starts with the top of the stack before and after,
 * on either side of `--`. If b is 1 in INDEX, CALL or APPLY, a failure gives null. */
#define LR_EXPRESSION_OPCODES(X)                                                                   \
    X(CONSTANT, CONSTANT, 0, 1, "-- v: v is the constant")                                         \
    X(LOAD, NAME, 0, 1, "-- v: v is the variable, else the column, else null")                     \
    X(LOAD_ASSIGNED, NAME, 0, 1, "-- v: v is what was assigned, else a copy of LOAD")              \
    X(ASSIGN, NAME, 1, 1, "v -- v: the name is v for the rest of the expression")                  \
    X(HAS_COLUMN, NAME, 0, 1, "-- b: b is whether the row has the column")                         \
    X(REQUIRE, NAME, 1, 1, "v -- v: rejects if v is null")                                         \
    X(GET_LOCAL, LOCAL, 0, 1, "-- v: v is the local")                                              \
    X(SET_LOCAL, LOCAL, 1, 1, "v -- v: the local becomes v")                                       \
    X(THIS, NONE, 0, 1, "-- r: r is the row")                                                      \
    X(CONTEXT, NONE, 0, 1, "-- c: c is the object `ctx`")                                          \
    X(POP, NONE, 1, 0, "v --")                                                                     \
    X(POP_UNDER, NONE, 2, 1, "x y -- y")                                                           \
    X(RETURN, NONE, 1, 0, "v --: v is the result of the block")                                    \
    X(JUMP, AHEAD, 0, 0, "--: jumps")                                                              \
    X(JUMP_UNLESS, AHEAD, 1, 0, "v --: jumps if v is false or null")                               \
    X(JUMP_IF_NULL, AHEAD, 1, 1, "v -- v: jumps if v is null")                                     \
    X(AND, SHORTCUT, 1, 0, "v --: if v is false, pushes false and jumps")                          \
    X(OR, SHORTCUT, 1, 0, "v --: if v is true, pushes true and jumps")                             \
    X(ELVIS, SHORTCUT, 1, 0, "v --: if v counts as true, keeps v and jumps")                       \
    X(LOOP, BEHIND, 0, 0, "--: spends a step and jumps back")                                      \
    X(SPEND, STEP_COST, 0, 0, "--: spends steps for a long loop or function")                      \
    X(NEXT, CURSOR, 0, 0, "--: takes the next item, or jumps if there is none")                    \
    X(TRUTH, NONE, 1, 1, "v -- b: b is v as a boolean; null rejects")                              \
    X(NOT, NONE, 1, 1, "x -- !x")                                                                  \
    X(NEGATE, NONE, 1, 1, "x -- -x")                                                               \
    X(COMPLEMENT, NONE, 1, 1, "x -- ~x")                                                           \
    X(EMPTY, NONE, 1, 1, "x -- empty(x)")                                                          \
    X(SIZE, NONE, 1, 1, "x -- size(x)")                                                            \
    X(DECIMAL, NONE, 1, 1, "x -- d: d is x as a decimal")                                          \
    X(ADD, RIGHT, 1, 1, "x y -- x + y")                                                            \
    X(SUBTRACT, RIGHT, 1, 1, "x y -- x - y")                                                       \
    X(MULTIPLY, RIGHT, 1, 1, "x y -- x * y")                                                       \
    X(DIVIDE, RIGHT, 1, 1, "x y -- x / y")                                                         \
    X(MODULO, RIGHT, 1, 1, "x y -- x % y")                                                         \
    X(BIT_AND, RIGHT, 1, 1, "x y -- x & y")                                                        \
    X(BIT_OR, RIGHT, 1, 1, "x y -- x | y")                                                         \
    X(BIT_XOR, RIGHT, 1, 1, "x y -- x ^ y")                                                        \
    X(EQUAL, RIGHT, 1, 1, "x y -- x == y")                                                         \
    X(UNEQUAL, RIGHT, 1, 1, "x y -- x != y")                                                       \
    X(LESS, RIGHT, 1, 1, "x y -- x < y")                                                           \
    X(AT_MOST, RIGHT, 1, 1, "x y -- x <= y")                                                       \
    X(GREATER, RIGHT, 1, 1, "x y -- x > y")                                                        \
    X(AT_LEAST, RIGHT, 1, 1, "x y -- x >= y")                                                      \
    X(MATCH, RIGHT, 1, 1, "x y -- x =~ y")                                                         \
    X(STARTS, RIGHT, 1, 1, "x y -- x =^ y")                                                        \
    X(ENDS, RIGHT, 1, 1, "x y -- x =$ y")                                                          \
    X(RANGE, RIGHT, 1, 1, "x y -- x .. y")                                                         \
    X(IS_AMONG, CONSTANTS, 1, 1, "x -- b: b is whether x is one of the constants")                 \
    X(LOOKUP, CONSTANTS, 1, 1, "k -- v: v is the constant after the key k, else null")             \
    X(MAKE_ARRAY, COUNT, 0, 1, "x y ... -- [x, y, ...]")                                           \
    X(MAKE_SET, COUNT, 0, 1, "x y ... -- {x, y, ...}")                                             \
    X(MAKE_MAP, COUNT, 0, 1, "k v ... -- {k: v, ...}")                                             \
    X(INDEX, NONE, 2, 1, "x k -- x[k]")                                                            \
    X(PUT, NONE, 3, 1, "x k v -- v: x[k] becomes v")                                               \
    X(CALL, CALLEE, 0, 1, "x y ... -- v: calls a function, method or getter")                      \
    X(CLOSURE, FUNCTION, 0, 1, "-- f: f is the block, with a copy of the locals")                  \
    X(APPLY, COUNT, 1, 1, "f x y ... -- f(x, y, ...)")

#define LR_OPCODES(X) LR_RECORD_OPCODES(X) LR_EXPRESSION_OPCODES(X)

#define LR_OPCODE_TAG(name, operand, pops, pushes, meaning) LR_OP_##name,
typedef enum lr_opcode { LR_OPCODES(LR_OPCODE_TAG) LR_OPCODE_COUNT } lr_opcode;

typedef struct lr_instruction {
    uint16_t op;
    uint16_t b;
    uint32_t a;
} lr_instruction;

/* For an instruction of block 0, whose first step is `a`. */
static inline uint32_t lr_step_count_of(lr_instruction instruction)
{
    return instruction.op == LR_OP_RESHAPE ? instruction.b : instruction.op != LR_OP_EMIT;
}

typedef struct lr_opcode_info {
    const char *name;
    lr_operand_kind operand;
    uint32_t pops;
    uint32_t pushes;
    const char *meaning;
} lr_opcode_info;

extern const lr_opcode_info lr_opcodes[LR_OPCODE_COUNT];
