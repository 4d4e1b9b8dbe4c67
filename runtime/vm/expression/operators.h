/* What the operators of the expression language do to values, none of which may be lazy. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/number/decimal.h"
#include "runtime/vm/opcodes.h"

/* ---- Converting. Null, and a value that has no such meaning, reject. ---- */

lr_status lr_to_long(lr_context *cx, lr_value value, int64_t *out);
lr_status lr_to_double(lr_context *cx, lr_value value, double *out);
lr_status lr_to_decimal(lr_context *cx, lr_value value, const lr_decimal **out);
lr_status lr_to_bigint(lr_context *cx, lr_value value, const lr_decimal **out);

/* False for null, `false`, zero, NaN, '' and 'false'. */
bool lr_is_truthy(lr_value value);

/* A JSON number that meets another number stands for its value. */
lr_status lr_unwrap_numbers(lr_context *cx, lr_value *left, lr_value *right);

/* ---- Arithmetic ---- */

typedef enum lr_arithmetic {
    LR_ADD = '+',
    LR_SUBTRACT = '-',
    LR_MULTIPLY = '*',
    LR_DIVIDE = '/',
    LR_MODULO = '%',
} lr_arithmetic;

lr_status lr_calculate(lr_context *cx, lr_arithmetic operation, lr_value left, lr_value right,
                       lr_value *out);
lr_status lr_negate(lr_context *cx, lr_value value, lr_value *out);

/* ---- Comparing ---- */

/* `==`, which converts. */
lr_status lr_equal(lr_context *cx, lr_value left, lr_value right, bool *out);

/* The order behind `<`: negative, zero or positive. Neither side may be null. */
lr_status lr_compare(lr_context *cx, lr_value left, lr_value right, int32_t *out);

/* Of a sequence, a map or a record. */
static inline uint32_t lr_container_size(lr_value container)
{
    return container.type == LR_RECORD ? lr_row_width(container.record)
           : container.type == LR_MAP  ? container.map->count
                                       : container.length;
}

/* Java's `equals`: the same type and content. */
lr_status lr_same(lr_context *cx, lr_value left, lr_value right, bool *out);

/* The position of the first item of a sequence, or key of a map, that is the same; or -1. */
lr_status lr_position_in(lr_context *cx, lr_value collection, lr_value wanted, int64_t *out);

/* ---- Any operator, as the interpreter's slow path and the compiler's folding apply it ---- */

/* From LR_OP_ADD to LR_OP_MODULO. */
static inline lr_arithmetic lr_arithmetic_of(lr_opcode op)
{
    return op == LR_OP_ADD        ? LR_ADD
           : op == LR_OP_SUBTRACT ? LR_SUBTRACT
           : op == LR_OP_MULTIPLY ? LR_MULTIPLY
           : op == LR_OP_DIVIDE   ? LR_DIVIDE
                                  : LR_MODULO;
}

/* From LR_OP_EQUAL to LR_OP_AT_LEAST, on two numbers of C. */
#define LR_HOLDS(op, a, b)                                                                         \
    ((op) == LR_OP_EQUAL     ? (a) == (b)                                                          \
     : (op) == LR_OP_UNEQUAL ? (a) != (b)                                                          \
     : (op) == LR_OP_LESS    ? (a) < (b)                                                           \
     : (op) == LR_OP_AT_MOST ? (a) <= (b)                                                          \
     : (op) == LR_OP_GREATER ? (a) > (b)                                                           \
                             : (a) >= (b))

/* From LR_OP_TRUTH to LR_OP_DECIMAL. */
lr_status lr_apply_unary(lr_context *cx, lr_opcode op, lr_value *value);

/* From LR_OP_ADD to LR_OP_RANGE. The result replaces the left operand. */
lr_status lr_apply_binary(lr_context *cx, lr_opcode op, lr_value *left, lr_value right);
