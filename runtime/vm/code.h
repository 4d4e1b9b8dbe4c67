/* The bytecode of a program. Block 0 runs once for each record; the others are expressions and the
 * functions that they define. A zeroed lr_code is ready, and grows in the arena of the program's
 * context, which is the `cx` of every call here. */
#pragma once

#include "runtime/vm/opcodes.h"
#include "runtime/vm/registry.h"

enum {
    LR_RECORD_BLOCK = 0,
    LR_MAX_LOCALS = 4096,
    LR_PREPARED_ARGUMENTS = 4,
};

typedef struct lr_block {
    lr_instruction *instructions;
    uint32_t count;
    uint32_t owner;      /* the expression that a function is written in, and follows; else 0 */
    uint32_t locals;     /* captured values first, then parameters, then the rest */
    uint32_t captures;   /* 0 for an expression */
    uint32_t parameters; /* likewise */

    /* Set by linking. */
    uint32_t frame; /* room for the locals and the deepest stack */
    uint32_t capacity;
} lr_block;

typedef enum lr_callee_kind {
    LR_CALLEE_FUNCTION,
    LR_CALLEE_METHOD,
    LR_CALLEE_MEMBER, /* an entry of a map or JSON object, or else a getter */
    LR_CALLEE_KIND_COUNT,
} lr_callee_kind;

/* A place where something is called by name. */
typedef struct lr_callee {
    lr_text name;
    uint32_t kind;  /* an lr_callee_kind */
    uint32_t count; /* of arguments, with any receiver */

    /* For each of the first arguments that is a constant string, 1 + its number; else 0. */
    uint32_t constants[LR_PREPARED_ARGUMENTS];

    /* Set by linking: the declarations that take that many arguments. */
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

    /* Set by linking. */
    bool is_linked;
    const lr_registry *registry;
    const struct lr_regex **patterns; /* of each constant that is on the right of `=~`; or NULL */
    uint32_t block_capacity;
    uint32_t constant_capacity;
    uint32_t name_capacity;
    uint32_t callee_capacity;
} lr_code;

/* The types that a constant may have. None can be changed, so threads share them. */
#define LR_CONSTANT_TYPES                                                                          \
    (LR_A(NULL) | LR_A(BOOLEAN) | LR_NUMBERS | LR_A(STRING) | LR_A(CHAR) | LR_A(DATE) |            \
     LR_A(TIME) | LR_A(DATETIME))

/* Each copies what it is given, and tells its number. */
lr_status lr_code_add_constant(lr_context *cx, lr_code *code, lr_value value, uint32_t *number);
lr_status lr_code_add_name(lr_context *cx, lr_code *code, lr_text name, uint32_t *number);
lr_status lr_code_add_callee(lr_context *cx, lr_code *code, lr_callee callee, uint32_t *number);

/* Adds an empty block, which is never block 0. */
lr_status lr_code_add_block(lr_context *cx, lr_code *code, uint32_t *block);

/* Block 0 needs no adding. It must end with LR_OP_EMIT. */
lr_status lr_code_append(lr_context *cx, lr_code *code, uint32_t block, lr_instruction instruction);

/* The block after an expression and the functions that are written in it. */
uint32_t lr_code_end_of(const lr_code *code, uint32_t block);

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
lr_status lr_disassemble_instruction(const struct lr_program *program, const lr_block *block,
                                     uint32_t at, int32_t indent, lr_buffer *out);
lr_status lr_disassemble_block(const struct lr_program *program, uint32_t block, int32_t indent,
                               lr_buffer *out);
