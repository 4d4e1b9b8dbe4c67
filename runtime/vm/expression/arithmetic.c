#include "runtime/vm/expression/arithmetic.h"

#include "runtime/data/schema/convert.h"
#include "runtime/json/print.h"
#include "runtime/number/parse.h"

lr_status lr_join(lr_context *cx, lr_text left, lr_text right, lr_value *out)
{
    const size_t length = left.length + right.length;
    char *joined = length <= UINT32_MAX ? lr_arena_alloc(&cx->arena, length) : NULL;
    if (!joined)
        return LR_NOMEM;
    if (left.length > 0)
        memcpy(joined, left.data, left.length);
    if (right.length > 0)
        memcpy(joined + left.length, right.data, right.length);
    *out = lr_string((lr_text){ joined, length });
    return LR_OK;
}

static lr_status text_to_join(lr_context *cx, lr_value value, lr_text *out)
{
    *out = LR_TEXT("");
    return value.type == LR_DOUBLE && isnan(value.real) ? LR_OK : lr_value_text(cx, value, out);
}

static lr_status join(lr_context *cx, lr_value left, lr_value right, lr_value *out)
{
    lr_text a;
    lr_text b;
    LR_TRY(text_to_join(cx, left, &a));
    LR_TRY(text_to_join(cx, right, &b));
    return lr_join(cx, a, b, out);
}

static lr_decimal_operation *decimal_operation(lr_arithmetic operation)
{
    return operation == LR_ADD        ? lr_decimal_add
           : operation == LR_SUBTRACT ? lr_decimal_subtract
           : operation == LR_MULTIPLY ? lr_decimal_multiply
           : operation == LR_DIVIDE   ? lr_decimal_divide
                                      : lr_decimal_remainder;
}

/* Turns a whole decimal into an int or a long if one holds it. */
static lr_status narrow(lr_context *cx, bool is_long, lr_value *value)
{
    int64_t whole = 0;
    lr_conversion_result fit = LR_FIT_OVERFLOW;
    LR_TRY(lr_decimal_to_long(cx, value->decimal, &whole, &fit));
    if (fit == LR_FIT_EXACT)
        *value =
            is_long || !lr_integer_fits(LR_INT, whole) ? lr_long(whole) : lr_int((int32_t)whole);
    return LR_OK;
}

static lr_status calculate_decimals(lr_context *cx, lr_arithmetic operation, lr_value left,
                                    lr_value right, lr_value *out)
{
    const lr_decimal *a = NULL;
    const lr_decimal *b = NULL;
    LR_TRY(lr_to_decimal(cx, left, &a));
    LR_TRY(lr_to_decimal(cx, right, &b));
    *out = lr_decimal_value(NULL);
    LR_TRY(decimal_operation(operation)(cx, a, b, LR_OPERATOR_DIGITS, &out->decimal));
    const lr_types narrowing = LR_INTEGERS | LR_A(CHAR);
    return lr_is(left, narrowing) || lr_is(right, narrowing) ? narrow(cx, false, out) : LR_OK;
}

static bool is_spelt_with(lr_text text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++)
        if (!lr_is_digit(text.data[i]) &&
            (text.data[i] == '\0' || !strchr(characters, text.data[i])))
            return false;
    return true;
}

static bool is_real(lr_value value)
{
    if (value.type == LR_STRING)
        return !is_spelt_with(lr_chars(value), "+-") && is_spelt_with(lr_chars(value), "+-.eE");
    return lr_is(value, LR_REALS);
}

static lr_status reject_zero_divisor(lr_context *cx)
{
    return lr_reject(cx, "division by zero");
}

lr_status lr_to_bigint(lr_context *cx, lr_value value, const lr_decimal **out)
{
    if (value.type == LR_STRING && !is_spelt_with(lr_chars(value), "+-"))
        return lr_reject(cx, "%s is not an integer", lr_value_describe(cx, value));
    LR_TRY(lr_to_decimal(cx, value, out));
    return lr_decimal_rescale(cx, *out, 0, LR_ROUND_DOWN, out);
}

static lr_status calculate_bigints(lr_context *cx, lr_arithmetic operation, lr_value left,
                                   lr_value right, lr_value *out)
{
    const lr_decimal *a = NULL;
    const lr_decimal *b = NULL;
    LR_TRY(lr_to_bigint(cx, left, &a));
    LR_TRY(lr_to_bigint(cx, right, &b));
    if ((operation == LR_DIVIDE || operation == LR_MODULO) && lr_decimal_sign(b) == 0)
        return reject_zero_divisor(cx);
    if (operation == LR_MODULO && lr_decimal_sign(b) < 0)
        return lr_reject(cx, "`%%` on integers needs a positive divisor, not %s",
                         lr_value_describe(cx, right));
    *out = lr_bigint_value(NULL);
    if (operation == LR_DIVIDE)
        LR_TRY(lr_decimal_divide_to_scale(cx, a, b, 0, LR_ROUND_DOWN, &out->decimal));
    else
        LR_TRY(decimal_operation(operation)(cx, a, b, LR_EXACT, &out->decimal));
    if (operation == LR_MODULO && lr_decimal_sign(out->decimal) < 0)
        LR_TRY(lr_decimal_add(cx, out->decimal, b, LR_EXACT, &out->decimal));
    if (left.type == LR_BIGINT || right.type == LR_BIGINT)
        return LR_OK;
    return narrow(cx, left.type == LR_LONG || right.type == LR_LONG, out);
}

static bool is_small_integer(lr_value value, int64_t *out)
{
    if (value.type == LR_STRING)
        return lr_parse_long(lr_chars(value), out);
    *out = value.integer;
    return lr_is(value, LR_INTEGERS);
}

lr_status lr_calculate(lr_context *cx, lr_arithmetic operation, lr_value left, lr_value right,
                       lr_value *out)
{
    if (left.type == LR_NULL || right.type == LR_NULL)
        return lr_reject(cx, "the %s side of `%c` is null", left.type == LR_NULL ? "left" : "right",
                         operation);
    if (operation == LR_ADD && (left.type == LR_STRING || right.type == LR_STRING))
        return join(cx, left, right, out);
    LR_TRY(lr_unwrap_numbers(cx, &left, &right));
    if (left.type == LR_DECIMAL || right.type == LR_DECIMAL)
        return calculate_decimals(cx, operation, left, right, out);
    if (is_real(left) || is_real(right)) {
        double a = 0;
        double b = 0;
        LR_TRY(lr_to_double(cx, left, &a));
        LR_TRY(lr_to_double(cx, right, &b));
        return lr_calculate_reals(operation, a, b, out) ? LR_OK : reject_zero_divisor(cx);
    }
    int64_t a = 0;
    int64_t b = 0;
    if (is_small_integer(left, &a) && is_small_integer(right, &b) &&
        lr_calculate_integers(operation, a, b, left.type == LR_LONG || right.type == LR_LONG, out))
        return LR_OK;
    return calculate_bigints(cx, operation, left, right, out);
}

lr_status lr_negate(lr_context *cx, lr_value value, lr_value *out)
{
    *out = value;
    if (value.type == LR_BOOLEAN)
        out->integer = !value.integer;
    else if (lr_is(value, LR_REALS))
        out->real = -value.real;
    else if (lr_is(value, LR_A(DECIMAL) | LR_A(BIGINT)))
        return lr_decimal_negate(cx, value.decimal, &out->decimal);
    else if (!lr_is(value, LR_INTEGERS))
        return lr_reject(cx, "%s cannot be negated", lr_value_describe(cx, value));
    else if (value.integer != INT64_MIN && lr_integer_fits(value.type, -value.integer))
        out->integer = -value.integer;
    else
        return lr_calculate(cx, LR_SUBTRACT, lr_int(0), value, out);
    return LR_OK;
}
