/* Turns the text of an expression into a block of bytecode. */
#ifndef LR_COMPILER_EXPRESSION_COMPILE_H
#define LR_COMPILER_EXPRESSION_COMPILE_H

#include "runtime/vm/code.h"

typedef enum lr_expression_fault {
    LR_EXPRESSION_SYNTAX,
    LR_EXPRESSION_UNKNOWN_FUNCTION, /* or namespace, or class after `new` */
    LR_EXPRESSION_TOO_LARGE,
} lr_expression_fault;

/* Its texts last as long as the program. */
typedef struct lr_expression_error {
    lr_expression_fault kind;
    uint32_t start; /* byte offsets in the source */
    uint32_t end;
    const char *message;
    const char *suggestion; /* what to write in place of those bytes; may be NULL */
} lr_expression_error;

typedef struct lr_expression_compiler {
    lr_context *cx; /* the program's */
    lr_code *code;
    const lr_registry *registry;
    bool optimise;
} lr_expression_compiler;

/* The source is valid UTF-8: what stands between the braces of `exp:{ }`, or the rest of a bare
 * line, as written, with its comments and line ends. Gives LR_INVALID with the first error. */
lr_status lr_compile_expression(const lr_expression_compiler *compiler, lr_text source,
                                uint32_t *block, lr_expression_error *error);

#endif
