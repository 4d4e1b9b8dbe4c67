/* A value as another type, by the table of `set-type`. Nothing wraps: what does not fit rejects. */
#pragma once

#include "runtime/number/decimal.h"

/* Converts in place. The value is never lazy. A JSON string, boolean or number counts as what it
 * holds, and a char or an enum as a string. Null rejects, except as a string, and a blank string is
 * no special case: callers deal with both first. */
typedef lr_status lr_converter(lr_context *cx, lr_value *value);

/* NULL unless the type is boolean, short, int, long, float, double, decimal, string or bytes. */
lr_converter *lr_converter_to(lr_type type);

static inline lr_status lr_convert(lr_context *cx, lr_type to, lr_value *value)
{
    return lr_converter_to(to)(cx, value);
}

/* The rest take any of LR_NUMBERS, and nothing else. */

/* Cuts toward zero. Rejects NaN and what 64 bits do not hold. */
lr_status lr_number_to_long(lr_context *cx, lr_value number, int64_t *out);

/* The nearest double. A float is widened: 0.1 becomes 0.10000000149011612. */
lr_status lr_number_to_double(lr_context *cx, lr_value number, double *out);

/* A float or a double goes through its own text: the float 0.1 becomes 0.1. */
lr_status lr_number_to_decimal(lr_context *cx, lr_value number, const lr_decimal **out);

/* The double that the text of a float reads as. */
double lr_float_through_text(float number);

/* The size in bytes of a short, int, long, float or double. */
size_t lr_number_width(lr_type type);

/* Whether a short, an int or a long holds the number. */
static inline bool lr_integer_fits(lr_type type, int64_t number)
{
    return type == LR_LONG || number == (type == LR_INT ? (int32_t)number : (int16_t)number);
}
