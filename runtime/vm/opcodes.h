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

/* name, operand kind, pops, pushes, meaning. Block 0 holds only these: each finishes every row of
 * the record before the next begins. */
#define LR_RECORD_OPCODES(X)                                                                       \
    X(EMIT, NONE, 0, 0, "pass the rows on and stop")                                               \
    X(RESHAPE, STEPS, 0, 0, "rename and remove columns, by a plan made once for each shape")       \
    X(MAP, STEP, 0, 0, "replace the value of one column")                                          \
    X(RUN, STEP, 0, 0, "run a directive on each row")

/* The other blocks hold only these. If b is 1 in INDEX, CALL or APPLY, a failure gives null. */
#define LR_EXPRESSION_OPCODES(X)                                                                   \
    X(CONSTANT, CONSTANT, 0, 1, "push a constant")                                                 \
    X(LOAD, NAME, 0, 1, "push a variable or a column, or null")                                    \
    X(RECALL, NAME, 0, 1, "push what was assigned to a name, or else a copy of what it holds")     \
    X(ASSIGN, NAME, 1, 1, "set a name for this evaluation")                                        \
    X(PROBE, NAME, 0, 1, "push whether there is such a column")                                    \
    X(REQUIRE, NAME, 1, 1, "reject null")                                                          \
    X(GET, LOCAL, 0, 1, "push a local")                                                            \
    X(SET, LOCAL, 1, 1, "set a local")                                                             \
    X(THIS, NONE, 0, 1, "push the row")                                                            \
    X(CONTEXT, NONE, 0, 1, "push ctx")                                                             \
    X(POP, NONE, 1, 0, "discard a value")                                                          \
    X(NIP, NONE, 2, 1, "discard the value under the top")                                          \
    X(RETURN, NONE, 1, 0, "give a value and stop")                                                 \
    X(JUMP, AHEAD, 0, 0, "jump")                                                                   \
    X(UNLESS, AHEAD, 1, 0, "jump if false or null")                                                \
    X(IF_NULL, AHEAD, 1, 1, "leave a chain at a null")                                             \
    X(AND, SHORTCUT, 1, 0, "jump with false if false")                                             \
    X(OR, SHORTCUT, 1, 0, "jump with true if true")                                                \
    X(ELVIS, SHORTCUT, 1, 0, "jump with the value if it is true")                                  \
    X(LOOP, BEHIND, 0, 0, "spend a step and jump back")                                            \
    X(SPEND, STEP_COST, 0, 0, "spend steps for a long loop or function")                           \
    X(NEXT, CURSOR, 0, 0, "move to the next item, or jump if there is none")                       \
    X(TRUTH, NONE, 1, 1, "turn into a boolean, rejecting null")                                    \
    X(NOT, NONE, 1, 1, "!")                                                                        \
    X(NEGATE, NONE, 1, 1, "prefix -")                                                              \
    X(COMPLEMENT, NONE, 1, 1, "~")                                                                 \
    X(EMPTY, NONE, 1, 1, "empty")                                                                  \
    X(SIZE, NONE, 1, 1, "size")                                                                    \
    X(DECIMAL, NONE, 1, 1, "make a decimal")                                                       \
    X(ADD, RIGHT, 1, 1, "+")                                                                       \
    X(SUBTRACT, RIGHT, 1, 1, "-")                                                                  \
    X(MULTIPLY, RIGHT, 1, 1, "*")                                                                  \
    X(DIVIDE, RIGHT, 1, 1, "/")                                                                    \
    X(MODULO, RIGHT, 1, 1, "%")                                                                    \
    X(BIT_AND, RIGHT, 1, 1, "&")                                                                   \
    X(BIT_OR, RIGHT, 1, 1, "|")                                                                    \
    X(BIT_XOR, RIGHT, 1, 1, "^")                                                                   \
    X(EQUAL, RIGHT, 1, 1, "==")                                                                    \
    X(UNEQUAL, RIGHT, 1, 1, "!=")                                                                  \
    X(LESS, RIGHT, 1, 1, "<")                                                                      \
    X(AT_MOST, RIGHT, 1, 1, "<=")                                                                  \
    X(GREATER, RIGHT, 1, 1, ">")                                                                   \
    X(AT_LEAST, RIGHT, 1, 1, ">=")                                                                 \
    X(MATCH, RIGHT, 1, 1, "=~")                                                                    \
    X(STARTS, RIGHT, 1, 1, "=^")                                                                   \
    X(ENDS, RIGHT, 1, 1, "=$")                                                                     \
    X(RANGE, RIGHT, 1, 1, "..")                                                                    \
    X(AMONG, CONSTANTS, 1, 1, "test whether it is one of the constants")                           \
    X(LOOKUP, CONSTANTS, 1, 1, "look up among constant keys and values")                           \
    X(MAKE_ARRAY, COUNT, 0, 1, "make an array")                                                    \
    X(MAKE_SET, COUNT, 0, 1, "make a set")                                                         \
    X(MAKE_MAP, COUNT, 0, 1, "make a map from keys and values by turns")                           \
    X(INDEX, NONE, 2, 1, "take an element or entry")                                               \
    X(PUT, NONE, 3, 1, "replace an element or entry")                                              \
    X(CALL, CALLEE, 0, 1, "call a function, method or getter")                                     \
    X(CLOSURE, FUNCTION, 0, 1, "make a function, with a copy of the locals")                       \
    X(APPLY, COUNT, 1, 1, "call the function under the arguments")

#define LR_OPCODES(X) LR_RECORD_OPCODES(X) LR_EXPRESSION_OPCODES(X)

#define LR_OPCODE_TAG(name, operand, pops, pushes, meaning) LR_OP_##name,
typedef enum lr_opcode { LR_OPCODES(LR_OPCODE_TAG) LR_OPCODE_COUNT } lr_opcode;

typedef struct lr_instruction {
    uint16_t op;
    uint16_t b;
    uint32_t a;
} lr_instruction;

typedef struct lr_opcode_info {
    const char *name;
    lr_operand_kind operand;
    uint32_t pops;
    uint32_t pushes;
    const char *meaning;
} lr_opcode_info;

extern const lr_opcode_info lr_opcodes[LR_OPCODE_COUNT];
