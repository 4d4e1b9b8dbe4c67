/* The one table of opcodes. The enum, dispatch, verifier and disassembler are derived from it.
 * Program files store an opcode's position here, so a new one goes last. */
#ifndef LR_VM_OPCODES_H
#define LR_VM_OPCODES_H

#include <stdint.h>

typedef enum lr_operand_kind {
    LR_OPERAND_NONE,
    LR_OPERAND_STEP,  /* a is a step */
    LR_OPERAND_STEPS, /* a is the first of b steps */
} lr_operand_kind;

/* name, operand kind, pops, pushes, meaning. Block 0 holds only these: each finishes every row of
 * the record before the next begins. */
#define LR_RECORD_OPCODES(X)                                                                       \
    X(EMIT, NONE, 0, 0, "pass the rows on and stop")                                               \
    X(RESHAPE, STEPS, 0, 0, "rename and remove columns, by a plan made once for each shape")       \
    X(MAP, STEP, 0, 0, "replace the value of one column")                                          \
    X(RUN, STEP, 0, 0, "run a directive on each row")

/* The other blocks hold only these. */
#define LR_EXPRESSION_OPCODES(X)

#define LR_OPCODES(X) LR_RECORD_OPCODES(X) LR_EXPRESSION_OPCODES(X)

#define LR_OPCODE_TAG(name, operand, pops, pushes, meaning) LR_OP_##name,
typedef enum lr_opcode { LR_OPCODES(LR_OPCODE_TAG) LR_OPCODE_COUNT } lr_opcode;

typedef struct lr_instruction {
    uint16_t op;
    uint16_t b;
    uint32_t a;
} lr_instruction;

#endif
