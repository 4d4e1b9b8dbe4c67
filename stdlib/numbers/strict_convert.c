#include "stdlib/numbers/strict_convert.h"

#include "runtime/json/print.h"
#include "runtime/number/parse.h"

#include <math.h>

static lr_status refuse(lr_context *cx, lr_value value, lr_type to, const char *reason)
{
    return lr_reject(cx, "cannot convert %s to %s: %s", lr_value_describe(cx, value),
                     lr_type_name(to), reason);
}

/* ---- Integers ---- */

static lr_status decimal_to_integer(lr_context *cx, const lr_decimal *decimal, lr_type to,
                                    lr_value *value)
{
    int64_t number;
    lr_conversion_result fit;
    LR_TRY(lr_decimal_to_long(cx, decimal, &number, &fit));
    if (fit == LR_FIT_TRUNCATED)
        return refuse(cx, *value, to, "it has a fraction");
    if (fit == LR_FIT_OVERFLOW || !lr_integer_fits(to, number))
        return refuse(cx, *value, to, "it is outside that type's range");
    *value = (lr_value){ .type = (uint8_t)to, .integer = number };
    return LR_OK;
}

static lr_status to_integer(lr_context *cx, lr_type to, lr_value *value)
{
    int64_t number;
    const lr_decimal *decimal;
    if (LR_LIKELY(value->type == LR_STRING)) {
        if (LR_LIKELY(lr_parse_long(lr_chars(*value), &number) && lr_integer_fits(to, number))) {
            *value = (lr_value){ .type = (uint8_t)to, .integer = number };
            return LR_OK;
        }
        const lr_status status = lr_decimal_parse(cx, lr_chars(*value), &decimal);
        if (status != LR_REJECT)
            return status == LR_OK ? decimal_to_integer(cx, decimal, to, value) : status;
    }
    if (value->type == LR_DECIMAL)
        return decimal_to_integer(cx, value->decimal, to, value);
    if (lr_is(*value, LR_REALS) && isfinite(value->real) && value->real != trunc(value->real))
        return refuse(cx, *value, to, "it has a fraction");
    return lr_convert(cx, to, value);
}

/* ---- Floats and doubles ---- */

/* Java also reads its own source code's numbers, so that `30d` is 30 and `0x1p3` is 8. */
static bool is_java_literal(lr_text number)
{
    const char lower_case = 0x20;
    const char last = (char)(number.data[number.length - 1] | lower_case);
    const size_t sign = number.data[0] == '-' || number.data[0] == '+';
    return last == 'd' || last == 'f' ||
           (number.length > sign + 1 && (number.data[sign + 1] | lower_case) == 'x');
}

static bool is_infinite(lr_value value)
{
    if (value.type == LR_STRING)
        return value.chars[value.length - 1] == 'y';
    return value.type == LR_BYTES || (lr_is(value, LR_REALS) && isinf(value.real));
}

static lr_status to_real(lr_context *cx, lr_type to, lr_value *value)
{
    const lr_value given = *value;
    LR_TRY(lr_convert(cx, to, value));
    if (given.type == LR_STRING && LR_UNLIKELY(is_java_literal(lr_chars(given))))
        return refuse(cx, given, to, "it has a letter among its digits");
    if (LR_UNLIKELY(isinf(value->real)) && !is_infinite(given))
        return refuse(cx, given, to, "it is outside that type's range");
    return LR_OK;
}

/* ---- Booleans ---- */

static bool read_truth(lr_text text, bool *out)
{
    static const char *const spellings[][2] = {
        { "false", "true" }, { "f", "t" }, { "no", "yes" }, { "n", "y" }, { "0", "1" },
    };
    for (size_t i = 0; i < LR_COUNT(spellings); i++) {
        *out = lr_text_is_word(text, spellings[i][true]);
        if (*out || lr_text_is_word(text, spellings[i][false]))
            return true;
    }
    return false;
}

static lr_status to_boolean(lr_context *cx, lr_value *value)
{
    if (lr_is(*value, LR_A(CHAR) | LR_A(ENUM)))
        LR_TRY(lr_convert(cx, LR_STRING, value));
    lr_value number = *value;
    bool truth;
    bool fits;
    if (LR_LIKELY(value->type == LR_STRING)) {
        fits = read_truth(lr_chars(*value), &truth);
    } else if (lr_is(*value, LR_NUMBERS)) {
        fits = to_integer(cx, LR_LONG, &number) == LR_OK &&
               (number.integer == 0 || number.integer == 1);
        truth = number.integer == 1;
    } else if (value->type == LR_BYTES && value->length == 1) {
        fits = (uint8_t)value->chars[0] <= 1;
        truth = value->chars[0] == 1;
    } else {
        return lr_convert(cx, LR_BOOLEAN, value);
    }
    if (!fits)
        return refuse(cx, *value, LR_BOOLEAN, "it is none of true/false, t/f, yes/no, y/n and 1/0");
    *value = lr_boolean(truth);
    return LR_OK;
}

lr_status lr_convert_strictly(lr_context *cx, lr_type to, lr_value *value)
{
    const lr_types wanted = (lr_types)1 << to;
    if (wanted & LR_INTEGERS)
        return to_integer(cx, to, value);
    if (wanted & LR_REALS)
        return to_real(cx, to, value);
    return to == LR_BOOLEAN ? to_boolean(cx, value) : lr_convert(cx, to, value);
}
