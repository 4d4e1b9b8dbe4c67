/* Decimals from and to text, and through text, from and to floats and doubles. */
#include "runtime/number/decimal_parts.h"
#include "runtime/number/parse.h"
#include "runtime/number/print.h"

#include <inttypes.h>

/* A decimal whose first digit is further right than this is written with an exponent. */
enum { MIN_PLAIN_EXPONENT = -6 };

static size_t skip_digits(lr_text text, size_t at)
{
    while (at < text.length && lr_is_digit(text.data[at]))
        at++;
    return at;
}

/* Nothing, or `e` and an exponent. */
static bool parse_exponent(lr_text text, int64_t *out)
{
    *out = 0;
    return text.length == 0 ||
           ((text.data[0] == 'e' || text.data[0] == 'E') &&
            lr_parse_long(lr_text_slice(text, 1, text.length), out) && *out == (int32_t)*out);
}

lr_status lr_decimal_parse(lr_context *cx, lr_text text, const lr_decimal **out)
{
    const bool negative = lr_text_starts_with(text, LR_TEXT("-"));
    const size_t start = negative || lr_text_starts_with(text, LR_TEXT("+"));
    const size_t point = skip_digits(text, start);
    const bool has_point = point < text.length && text.data[point] == '.';
    const size_t end = has_point ? skip_digits(text, point + 1) : point;
    const int64_t places = (int64_t)(end - point - has_point);

    int64_t exponent;
    if ((point == start && places == 0) ||
        !parse_exponent(lr_text_slice(text, end, text.length), &exponent))
        return lr_reject(cx, "`%.*s` is not a decimal number", LR_SHOW(text));
    lr_natural magnitude;
    LR_TRY(lr_natural_parse(cx, lr_text_slice(text, start, end), &magnitude));
    return lr_decimal_make(cx, negative, magnitude, places - exponent, out);
}

lr_status lr_decimal_from_double(lr_context *cx, double number, const lr_decimal **out)
{
    char text[LR_NUMBER_SIZE];
    return lr_decimal_parse(cx, (lr_text){ text, lr_print_double(text, number) - text }, out);
}

lr_status lr_decimal_from_float(lr_context *cx, float number, const lr_decimal **out)
{
    char text[LR_NUMBER_SIZE];
    return lr_decimal_parse(cx, (lr_text){ text, lr_print_float(text, number) - text }, out);
}

lr_status lr_decimal_digits(lr_context *cx, const lr_decimal *decimal, lr_text *out)
{
    return lr_natural_digits(cx, decimal->magnitude, out);
}

/* A short text such as `1e999999999` can ask for any number of zeros. */
static lr_status write_zeros(lr_context *cx, int64_t count, lr_buffer *out)
{
    LR_TRY(lr_spend(cx, (uint64_t)count));
    for (int64_t i = 0; i < count; i++)
        lr_buffer_put(out, '0');
    return LR_OK;
}

/* Writes the sign and digits as if they had that scale. */
static lr_status write_at_scale(lr_context *cx, const lr_decimal *decimal, int64_t scale,
                                lr_buffer *out)
{
    lr_text digits;
    LR_TRY(lr_decimal_digits(cx, decimal, &digits));
    if (decimal->negative)
        lr_buffer_put(out, '-');
    const int64_t whole = decimal->precision - scale;
    if (scale <= 0) {
        lr_buffer_text(out, digits);
        if (decimal->magnitude.size > 0)
            LR_TRY(write_zeros(cx, -scale, out));
    } else if (whole > 0) {
        lr_buffer_text(out, lr_text_slice(digits, 0, (size_t)whole));
        lr_buffer_put(out, '.');
        lr_buffer_text(out, lr_text_slice(digits, (size_t)whole, digits.length));
    } else {
        lr_buffer_string(out, "0.");
        LR_TRY(write_zeros(cx, -whole, out));
        lr_buffer_text(out, digits);
    }
    return lr_buffer_status(out);
}

lr_status lr_decimal_write_plain(lr_context *cx, const lr_decimal *decimal, lr_buffer *out)
{
    return write_at_scale(cx, decimal, decimal->scale, out);
}

lr_status lr_decimal_write(lr_context *cx, const lr_decimal *decimal, lr_buffer *out)
{
    const int64_t exponent = decimal->precision - 1 - decimal->scale;
    if (decimal->scale >= 0 && exponent >= MIN_PLAIN_EXPONENT)
        return lr_decimal_write_plain(cx, decimal, out);
    LR_TRY(write_at_scale(cx, decimal, decimal->precision - 1, out));
    lr_buffer_printf(out, "E%+" PRId64, exponent);
    return lr_buffer_status(out);
}

lr_status lr_decimal_to_double(lr_context *cx, const lr_decimal *decimal, double *out)
{
    lr_buffer text = lr_scratch(cx);
    LR_TRY(lr_decimal_write(cx, decimal, &text));
    lr_parse_double(lr_buffer_view(&text), out);
    return LR_OK;
}

lr_status lr_decimal_to_float(lr_context *cx, const lr_decimal *decimal, float *out)
{
    lr_buffer text = lr_scratch(cx);
    LR_TRY(lr_decimal_write(cx, decimal, &text));
    lr_parse_float(lr_buffer_view(&text), out);
    return LR_OK;
}
