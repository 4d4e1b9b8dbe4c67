/* Reads the text of an expression. */
#pragma once

#include "grammar/expression/tree.h"

typedef enum lr_expression_fault {
    LR_EXPRESSION_SYNTAX,
    LR_EXPRESSION_UNKNOWN_FUNCTION, /* or namespace, or class after `new` */
    LR_EXPRESSION_TOO_LARGE,
} lr_expression_fault;

typedef struct lr_expression_error {
    lr_expression_fault kind;
    uint32_t start; /* byte offsets in the source */
    uint32_t end;
    const char *message;
    const char *suggestion; /* what to write in place of those bytes; may be NULL */
} lr_expression_error;

/* Tells `c ? a : concat(x, y)` from `c ? string:trim(x) : y`. The name is as `string:trim`. */
typedef struct lr_function_lookup {
    bool (*exists)(const void *user, lr_text name);
    const void *user;
} lr_function_lookup;

/* Gives a block, or LR_INVALID with the first error. Both are in cx->arena, and the tree borrows
 * from the source, which must be valid UTF-8. */
lr_status lr_parse_expression(lr_context *cx, lr_text source, lr_function_lookup functions,
                              lr_expr **out, lr_expression_error *error);

/* Whether an expression can name a column so without quotes. It uses cx->arena. */
bool lr_is_plain_operand(lr_context *cx, lr_text name);

/* Fills in the error, with its message in cx->arena, and gives LR_INVALID or LR_NOMEM. */
lr_status lr_expression_refuse(lr_context *cx, lr_expression_error *error, lr_expression_fault kind,
                               lr_span span, const char *format, ...) LR_PRINTF(5, 6);
