#include "stdlib/numbers/numeric.h"

#include <limits.h>
#include <math.h>

lr_status lr_integer_result(lr_context *cx, lr_type type, lr_wide number, lr_value *out)
{
    if (number != (int64_t)number || !lr_integer_fits(type, (int64_t)number))
        return lr_reject(cx, "the result is outside the range of %s", lr_type_name(type));
    *out = (lr_value){ .type = (uint8_t)type, .integer = (int64_t)number };
    return LR_OK;
}

lr_type lr_widest_type(const lr_invocation *in, lr_type least)
{
    lr_type widest = least;
    for (uint32_t i = 0; i < in->count; i++)
        if (in->args[i].type > widest)
            widest = in->args[i].type;
    return widest == LR_BIGINT ? LR_DECIMAL : widest;
}

lr_status lr_widen(lr_context *cx, lr_type type, lr_value *number)
{
    if (type != LR_DECIMAL)
        return number->type == type ? LR_OK : lr_convert(cx, type, number);
    const lr_decimal *decimal;
    LR_TRY(lr_number_to_decimal(cx, *number, &decimal));
    *number = lr_decimal_value(decimal);
    return LR_OK;
}

lr_status lr_pick_extreme(lr_context *cx, lr_extreme which, lr_value a, lr_value b, lr_value *out)
{
    int32_t order; /* how b compares with a */
    if (lr_is(a, LR_INTEGERS))
        order = (b.integer > a.integer) - (b.integer < a.integer);
    else if (!lr_is(a, LR_REALS))
        LR_TRY(lr_decimal_compare(cx, b.decimal, a.decimal, &order));
    else if (isnan(b.real))
        order = which;
    else if (a.real == b.real)
        order = !signbit(b.real) - !signbit(a.real);
    else
        order = (b.real > a.real) - (b.real < a.real);
    *out = order == which ? b : a;
    return LR_OK;
}

bool lr_number_is_zero(lr_value number)
{
    if (lr_is(number, LR_INTEGERS))
        return number.integer == 0;
    return lr_is(number, LR_REALS) ? number.real == 0 : lr_decimal_sign(number.decimal) == 0;
}

void lr_write_in_radix(uint64_t number, uint32_t radix, lr_buffer *out)
{
    if (number >= radix)
        lr_write_in_radix(number / radix, radix, out);
    const uint64_t digit = number % radix;
    lr_buffer_put(out, (char)(digit < 10 ? '0' + digit : 'a' + digit - 10));
}

uint64_t lr_unsigned_bits(lr_type type, int64_t number)
{
    const size_t unused = (sizeof number - lr_number_width(type)) * CHAR_BIT;
    return (uint64_t)number << unused >> unused;
}

void lr_write_grouped(lr_text digits, const char *separator, lr_buffer *out)
{
    for (size_t i = 0; i < digits.length; i++) {
        if (i > 0 && (digits.length - i) % 3 == 0)
            lr_buffer_string(out, separator);
        lr_buffer_put(out, digits.data[i]);
    }
}
