/* What the functions on numbers have in common. */
#pragma once

#include "runtime/data/schema/convert.h"
#include "runtime/vm/function.h"

/* Holds any sum, product or quotient of two longs. */
__extension__ typedef __int128 lr_wide;

/* As a short, an int or a long. Rejects what the type does not hold. */
lr_status lr_integer_result(lr_context *cx, lr_type type, lr_wide number, lr_value *out);

/* As a float or a double. */
static inline lr_value lr_real_result(lr_type type, double number)
{
    return type == LR_FLOAT ? lr_float((float)number) : lr_double(number);
}

/* The last among the arguments' types and `least` in the order short, int, long, float, double,
 * decimal. A big integer counts as a decimal. */
lr_type lr_widest_type(const lr_invocation *in, lr_type least);

/* Converts a number, in place; to a decimal, through its own text. */
lr_status lr_widen(lr_context *cx, lr_type type, lr_value *number);

/* Of two numbers of one type, the first if they are equal. NaN wins, and 0.0 is above -0.0. */
typedef enum lr_extreme { LR_SMALLEST = -1, LR_LARGEST = 1 } lr_extreme;
lr_status lr_pick_extreme(lr_context *cx, lr_extreme which, lr_value a, lr_value b, lr_value *out);

bool lr_number_is_zero(lr_value number);

/* Lower-case digits in a radix from 2 to 36. */
void lr_write_in_radix(uint64_t number, uint32_t radix, lr_buffer *out);

/* The bits of a short, an int or a long, at that type's own width. */
uint64_t lr_unsigned_bits(lr_type type, int64_t number);

/* Digits with the separator before every three from the right. */
void lr_write_grouped(lr_text digits, const char *separator, lr_buffer *out);
