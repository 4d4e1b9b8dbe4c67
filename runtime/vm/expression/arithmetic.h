/* Arithmetic on the types that a processor has, inline for the interpreter's sake. Each gives false
 * and changes nothing if the result needs a wider type or the divisor is not allowed. */
#pragma once

#include "runtime/vm/expression/operators.h"

#include <math.h>

static LR_ALWAYS_INLINE bool lr_calculate_integers(lr_arithmetic operation, int64_t left,
                                                   int64_t right, bool is_long, lr_value *out)
{
    int64_t result = 0;
    bool overflows = false;
    if (operation == LR_ADD) {
        overflows = __builtin_add_overflow(left, right, &result);
    } else if (operation == LR_SUBTRACT) {
        overflows = __builtin_sub_overflow(left, right, &result);
    } else if (operation == LR_MULTIPLY) {
        overflows = __builtin_mul_overflow(left, right, &result);
    } else if (operation == LR_DIVIDE) {
        if (right == 0 || (right == -1 && left == INT64_MIN))
            return false;
        result = left / right;
    } else {
        if (right <= 0)
            return false;
        result = left % right + (left % right < 0 ? right : 0);
    }
    if (overflows)
        return false;
    *out = is_long || result != (int32_t)result ? lr_long(result) : lr_int((int32_t)result);
    return true;
}

static LR_ALWAYS_INLINE bool lr_calculate_reals(lr_arithmetic operation, double left, double right,
                                                lr_value *out)
{
    if ((operation == LR_DIVIDE || operation == LR_MODULO) && right == 0)
        return false;
    *out = lr_double(operation == LR_ADD        ? left + right
                     : operation == LR_SUBTRACT ? left - right
                     : operation == LR_MULTIPLY ? left * right
                     : operation == LR_DIVIDE   ? left / right
                                                : fmod(left, right));
    return true;
}

lr_status lr_join(lr_context *cx, lr_text left, lr_text right, lr_value *out);
