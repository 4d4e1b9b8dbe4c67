/* What the operators of the expression language do to values, none of which may be lazy. */
#ifndef LR_VM_EXPRESSION_OPERATORS_H
#define LR_VM_EXPRESSION_OPERATORS_H

#include "runtime/core/number/decimal.h"

/* ---- Converting. Null, and a value that has no such meaning, reject. ---- */

lr_status lr_to_long(lr_context *cx, lr_value value, int64_t *out);
lr_status lr_to_double(lr_context *cx, lr_value value, double *out);
lr_status lr_to_decimal(lr_context *cx, lr_value value, const lr_decimal **out);

/* False for null, `false`, zero, NaN, '' and 'false'. */
bool lr_is_truthy(lr_value value);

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

/* Java's `equals`: the same type and content. */
lr_status lr_same(lr_context *cx, lr_value left, lr_value right, bool *out);

/* The position of the first item of a sequence, or key of a map, that is the same; or -1. */
lr_status lr_position_in(lr_context *cx, lr_value collection, lr_value wanted, int64_t *out);

#endif
