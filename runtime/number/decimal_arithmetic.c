#include "runtime/number/decimal_parts.h"

#include <inttypes.h>

lr_status lr_decimal_negate(lr_context *cx, const lr_decimal *decimal, const lr_decimal **out)
{
    return lr_decimal_make(cx, !decimal->negative, decimal->magnitude, decimal->scale, out);
}

lr_status lr_decimal_abs(lr_context *cx, const lr_decimal *decimal, const lr_decimal **out)
{
    return lr_decimal_make(cx, false, decimal->magnitude, decimal->scale, out);
}

static lr_status make_rounded(lr_context *cx, bool negative, lr_natural magnitude, int64_t scale,
                              int64_t precision, const lr_decimal **out)
{
    const lr_decimal *exact;
    LR_TRY(lr_decimal_make(cx, negative, magnitude, scale, &exact));
    return lr_decimal_round(cx, exact, precision, LR_ROUND_HALF_EVEN, out);
}

lr_status lr_decimal_add(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                         int64_t precision, const lr_decimal **out)
{
    lr_natural left, right, sum;
    LR_TRY(lr_decimal_align(cx, a, b, &left, &right));
    const bool left_is_larger = lr_natural_compare(left, right) >= 0;
    if (a->negative == b->negative)
        LR_TRY(lr_natural_add(cx, left, right, &sum));
    else if (left_is_larger)
        LR_TRY(lr_natural_subtract(cx, left, right, &sum));
    else
        LR_TRY(lr_natural_subtract(cx, right, left, &sum));
    return make_rounded(cx, left_is_larger ? a->negative : b->negative, sum,
                        a->scale > b->scale ? a->scale : b->scale, precision, out);
}

lr_status lr_decimal_subtract(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                              int64_t precision, const lr_decimal **out)
{
    LR_TRY(lr_decimal_negate(cx, b, &b));
    return lr_decimal_add(cx, a, b, precision, out);
}

lr_status lr_decimal_multiply(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                              int64_t precision, const lr_decimal **out)
{
    lr_natural product;
    LR_TRY(lr_natural_multiply(cx, a->magnitude, b->magnitude, &product));
    return make_rounded(cx, a->negative != b->negative, product, a->scale + b->scale, precision,
                        out);
}

static lr_status check_divisor(lr_context *cx, const lr_decimal *divisor)
{
    return divisor->magnitude.size > 0 ? LR_OK : lr_reject(cx, "division by zero");
}

/* How many zeros after the dividend give a digit more than `precision`, or every digit of a
 * quotient that terminates: a divisor has fewer than four factors of 2 or of 5 for each of its
 * digits. */
static int64_t padding_for(const lr_decimal *a, const lr_decimal *b, int64_t precision)
{
    if (precision == LR_EXACT)
        return 4 * b->precision;
    const int64_t padding = precision + 1 + b->precision - a->precision;
    return padding > 0 ? padding : 0;
}

lr_status lr_decimal_divide(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                            int64_t precision, const lr_decimal **out)
{
    LR_TRY(check_divisor(cx, b));
    const bool negative = a->negative != b->negative;
    const int64_t preferred = a->scale - b->scale;
    const int64_t padding = padding_for(a, b, precision);
    lr_natural dividend, quotient, remainder;
    LR_TRY(lr_natural_append_zeros(cx, a->magnitude, padding, &dividend));
    LR_TRY(lr_natural_divide(cx, dividend, b->magnitude, &quotient, &remainder));

    if (remainder.size == 0) {
        const lr_decimal padded = { quotient, .scale = preferred + padding, .negative = negative };
        const lr_decimal *exact;
        LR_TRY(lr_decimal_strip_to(cx, &padded, preferred, &exact));
        return lr_decimal_round(cx, exact, precision, LR_ROUND_HALF_EVEN, out);
    }
    if (precision == LR_EXACT)
        return lr_reject(cx, "the quotient has no last digit; give a scale and a rounding mode");

    /* A final 1 stands for the remainder, so that what is above a tie does not look like one. */
    LR_TRY(lr_natural_append_zeros(cx, quotient, 1, &quotient));
    LR_TRY(lr_natural_add(cx, quotient, lr_natural_one, &quotient));
    return make_rounded(cx, negative, quotient, preferred + padding + 1, precision, out);
}

lr_status lr_decimal_divide_to_scale(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                                     int64_t scale, lr_rounding mode, const lr_decimal **out)
{
    LR_TRY(check_divisor(cx, b));
    const int64_t padding = scale - (a->scale - b->scale);
    lr_natural dividend, divisor;
    LR_TRY(lr_natural_append_zeros(cx, a->magnitude, padding, &dividend));
    LR_TRY(lr_natural_append_zeros(cx, b->magnitude, -padding, &divisor));
    return lr_decimal_make_quotient(cx, a->negative != b->negative, dividend, divisor, scale, mode,
                                    out);
}

lr_status lr_decimal_remainder(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                               int64_t precision, const lr_decimal **out)
{
    const lr_decimal *quotient, *product;
    LR_TRY(lr_decimal_divide_to_scale(cx, a, b, 0, LR_ROUND_DOWN, &quotient));
    /* The quotient's scale shows in the result: Java has 10 % 3.0 as 1.0, and 10 % 0.5 as 0. */
    LR_TRY(lr_decimal_strip_to(cx, quotient, a->scale - b->scale, &quotient));
    if (precision != LR_EXACT && quotient->precision > precision)
        return lr_reject(cx, "the remainder needs a quotient of more than %" PRId64 " digits",
                         precision);
    LR_TRY(lr_decimal_multiply(cx, quotient, b, LR_EXACT, &product));
    return lr_decimal_subtract(cx, a, product, LR_EXACT, out);
}

lr_status lr_decimal_pow(lr_context *cx, const lr_decimal *base, int64_t exponent,
                         const lr_decimal **out)
{
    if (exponent < 0)
        return lr_reject(cx, "a decimal cannot be raised to the negative power `%" PRId64 "`",
                         exponent);
    const lr_decimal *power;
    LR_TRY(lr_decimal_from_long(cx, 1, 0, &power));
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 != 0)
            LR_TRY(lr_decimal_multiply(cx, power, base, LR_EXACT, &power));
        if (exponent > 1)
            LR_TRY(lr_decimal_multiply(cx, base, base, LR_EXACT, &base));
    }
    *out = power;
    return LR_OK;
}
