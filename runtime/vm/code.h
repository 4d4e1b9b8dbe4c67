/* The bytecode of a program. Block 0 runs once for each record; the others are expressions and the
 * functions that they define. A zeroed lr_code is ready, and grows in the arena of the program's
 * context, which is the `cx` of every call here. */
#ifndef LR_VM_CODE_H
#define LR_VM_CODE_H

#include "runtime/vm/opcodes.h"
#include "runtime/vm/registry.h"

enum { LR_RECORD_BLOCK = 0 };

typedef struct lr_block {
    lr_instruction *instructions;
    uint32_t count;
    uint32_t owner;      /* the expression that a function is written in; 0 for an expression */
    uint32_t locals;     /* captured values first, then parameters, then the rest */
    uint32_t captures;   /* 0 for an expression */
    uint32_t parameters; /* likewise */

    /* Set by linking. */
    uint32_t frame; /* room for the locals and the deepest stack */
} lr_block;

/* A place where a function or method is called. */
typedef struct lr_callee {
    lr_text name;
    bool is_method;
    uint32_t constant_at; /* which argument (from 1) is a constant string; 0 if none is */
    uint32_t constant;

    /* Set by linking. */
    const struct lr_overload *overloads;
    uint32_t overload_count;
} lr_callee;

typedef struct lr_code {
    lr_block *blocks;
    lr_value *constants;
    lr_text *names; /* of columns and recipe variables */
    lr_callee *callees;
    uint32_t block_count;
    uint32_t constant_count;
    uint32_t name_count;
    uint32_t callee_count;
} lr_code;

/* Adds an empty block, which is never block 0. */
lr_status lr_code_add_block(lr_context *cx, lr_code *code, uint32_t *block);

/* Block 0 needs no adding. It must end with LR_OP_EMIT. */
lr_status lr_code_append(lr_context *cx, lr_code *code, uint32_t block, lr_instruction instruction);

struct lr_program;

/* Verifies the code and finds its functions. Every step must already have its `directive` and
 * arguments of the declared kinds; their `block` numbers are checked here. Gives LR_INVALID with
 * the reason in program->cx->fault. */
lr_status lr_code_link(struct lr_program *program, const lr_registry *registry);

/* A section of a program file. Reading takes exactly the bytes that were written, copies what it
 * keeps, and gives LR_INVALID with the reason in cx->fault. */
lr_status lr_code_write(lr_context *cx, const lr_code *code, lr_buffer *out);
lr_status lr_code_read(lr_context *cx, lr_text bytes, lr_code *code);

/* Listings of a linked program, a line for each instruction, after `indent` spaces. A block is
 * followed by the functions that are written in it. */
lr_status lr_disassemble_instruction(const struct lr_program *program, uint32_t block, uint32_t at,
                                     int32_t indent, lr_buffer *out);
lr_status lr_disassemble_block(const struct lr_program *program, uint32_t block, int32_t indent,
                               lr_buffer *out);

#endif
