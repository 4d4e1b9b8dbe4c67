/* The values of literals, whose shapes the scanner has checked. */
#include "grammar/expression/reader.h"
#include "grammar/quoting.h"
#include "runtime/number/decimal.h"
#include "runtime/number/parse.h"

#include <math.h>

enum { LOWER_CASE_BIT = 0x20 };

static lr_status read_string(lr_context *cx, lr_text quoted, lr_value *out)
{
    lr_text text;
    LR_TRY(lr_unquote(cx, quoted, &text));
    *out = lr_string(text);
    return LR_OK;
}

static lr_status read_in_radix(lr_context *cx, lr_text digits, int32_t radix, int64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < digits.length; i++) {
        const int32_t digit = lr_hex_digit(digits.data[i]);
        if (digit >= radix)
            return lr_reject(cx, "a number that starts with 0 is octal, so it cannot hold `%c`",
                             digits.data[i]);
        if (__builtin_mul_overflow(*out, radix, out) || __builtin_add_overflow(*out, digit, out))
            return lr_reject(cx, "the number does not fit a long");
    }
    return LR_OK;
}

static lr_status read_integer(lr_context *cx, lr_text digits, bool is_hex, char suffix,
                              lr_value *out)
{
    int64_t number = 0;
    if (is_hex) {
        LR_TRY(read_in_radix(cx, lr_text_slice(digits, 2, digits.length), 16, &number));
    } else if (digits.data[0] == '0') {
        LR_TRY(read_in_radix(cx, digits, 8, &number));
    } else if (!lr_parse_long(digits, &number)) {
        if (suffix == 'l')
            return lr_reject(cx, "the number does not fit a long");
        *out = lr_bigint_value(NULL);
        return lr_decimal_parse(cx, digits, &out->decimal);
    }
    if (suffix == 'h') {
        *out = lr_bigint_value(NULL);
        return lr_decimal_from_long(cx, number, 0, &out->decimal);
    }
    *out = suffix == 'l' || number > INT32_MAX ? lr_long(number) : lr_int((int32_t)number);
    return LR_OK;
}

static lr_status read_number(lr_context *cx, lr_text text, lr_value *out)
{
    const bool is_hex = text.length > 2 && (text.data[1] | LOWER_CASE_BIT) == 'x';
    const char last = (char)(text.data[text.length - 1] | LOWER_CASE_BIT);
    const char suffix = strchr(is_hex ? "lh" : "lhfdb", last) ? last : '\0';
    const lr_text digits = lr_text_slice(text, 0, text.length - (suffix != '\0'));
    if (suffix == 'b') {
        *out = lr_decimal_value(NULL);
        return lr_decimal_parse(cx, digits, &out->decimal);
    }
    if (suffix == 'f') {
        float single = 0;
        (void)lr_parse_float(digits, &single);
        *out = lr_float(single);
        return LR_OK;
    }
    bool is_whole = suffix != 'd';
    for (size_t i = 0; i < digits.length && !is_hex; i++)
        is_whole &= lr_is_digit(digits.data[i]);
    if (is_whole)
        return read_integer(cx, digits, is_hex, suffix, out);
    *out = lr_double(0);
    (void)lr_parse_double(digits, &out->real);
    return LR_OK;
}

static lr_value value_of_word(lr_text word)
{
    if (lr_text_is(word, "null"))
        return lr_null();
    return lr_text_is(word, "NaN") ? lr_double(NAN) : lr_boolean(lr_text_is(word, "true"));
}

lr_status lr_literal_value(lr_expression_reader *reader, lr_span span, lr_value *out)
{
    lr_context *cx = reader->cx;
    const lr_text text = lr_span_text(reader->source, span);
    lr_status status = LR_OK;
    if (lr_is_quote(text.data[0]))
        status = read_string(cx, text, out);
    else if (lr_is_digit(text.data[0]))
        status = read_number(cx, text, out);
    else
        *out = value_of_word(text);
    return status == LR_REJECT ? lr_syntax_error(reader, span, "%s", cx->fault.message) : status;
}
