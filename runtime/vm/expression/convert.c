/* The conversions that operators make. */
#include "runtime/data/schema/convert.h"
#include "runtime/json/print.h"
#include "runtime/number/parse.h"
#include "runtime/vm/expression/operators.h"

#include <math.h>

#define HELD_AS_INTEGER (LR_INTEGERS | LR_A(BOOLEAN) | LR_A(CHAR))

static lr_status reject_as_no(lr_context *cx, lr_value value, const char *what)
{
    return lr_reject(cx, "%s is not %s", lr_value_describe(cx, value), what);
}

lr_status lr_to_long(lr_context *cx, lr_value value, int64_t *out)
{
    *out = 0;
    if (lr_is(value, HELD_AS_INTEGER))
        *out = value.integer;
    else if (lr_is(value, LR_NUMBERS))
        return lr_number_to_long(cx, value, out);
    else if (value.type != LR_STRING || (value.length > 0 && !lr_parse_long(lr_chars(value), out)))
        return reject_as_no(cx, value, "an integer");
    return LR_OK;
}

lr_status lr_to_double(lr_context *cx, lr_value value, double *out)
{
    *out = NAN;
    if (lr_is(value, HELD_AS_INTEGER))
        *out = (double)value.integer;
    else if (value.type == LR_FLOAT)
        *out = lr_float_through_text((float)value.real);
    else if (lr_is(value, LR_NUMBERS))
        return lr_number_to_double(cx, value, out);
    else if (value.type != LR_STRING ||
             (value.length > 0 && !lr_parse_double(lr_chars(value), out)))
        return reject_as_no(cx, value, "a number");
    return LR_OK;
}

lr_status lr_to_decimal(lr_context *cx, lr_value value, const lr_decimal **out)
{
    if (value.type == LR_BOOLEAN)
        return lr_decimal_from_double(cx, (double)value.integer, out);
    if (value.type == LR_CHAR)
        return lr_decimal_from_long(cx, value.integer, 0, out);
    if (lr_is(value, LR_NUMBERS))
        return lr_number_to_decimal(cx, value, out);
    if (value.type == LR_STRING)
        return lr_decimal_parse(cx, value.length > 0 ? lr_chars(value) : LR_TEXT("0"), out);
    return reject_as_no(cx, value, "a number");
}

bool lr_is_truthy(lr_value value)
{
    if (lr_is(value, LR_INTEGERS | LR_A(BOOLEAN)))
        return value.integer != 0;
    if (lr_is(value, LR_REALS))
        return value.real != 0 && !isnan(value.real);
    if (lr_is(value, LR_NUMBERS))
        return lr_decimal_sign(value.decimal) != 0;
    if (value.type == LR_STRING)
        return value.length > 0 && !lr_text_is(lr_chars(value), "false");
    return value.type != LR_NULL;
}

lr_status lr_unwrap_numbers(lr_context *cx, lr_value *left, lr_value *right)
{
    const bool left_is_wrapped = lr_is_json(*left, LR_JSON_NUMBER);
    const bool right_is_wrapped = lr_is_json(*right, LR_JSON_NUMBER);
    if (left_is_wrapped && (right_is_wrapped || lr_is(*right, LR_NUMBERS)))
        LR_TRY(lr_json_unwrap(cx, left->json, left));
    if (right_is_wrapped && lr_is(*left, LR_NUMBERS))
        LR_TRY(lr_json_unwrap(cx, right->json, right));
    return LR_OK;
}
