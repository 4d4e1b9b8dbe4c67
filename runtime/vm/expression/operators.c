/* Applies an operator, by its opcode, to operands of any type. */
#include "runtime/vm/expression/operators.h"

#include "runtime/data/schema/convert.h"
#include "runtime/json/print.h"
#include "runtime/text/regex.h"
#include "runtime/text/utf8.h"

#include <float.h>
#include <math.h>

static lr_value size_of(lr_value value)
{
    if (value.type == LR_NULL)
        return lr_int(0);
    if (value.type == LR_STRING)
        return lr_int((int32_t)lr_utf16_length(lr_chars(value)));
    if (lr_is(value, LR_SEQUENCES | LR_A(BYTES) | LR_A(MAP)))
        return lr_int((int32_t)lr_container_size(value));
    return lr_is_json(value, LR_JSON_ARRAY) ? lr_int((int32_t)value.json->length) : lr_null();
}

static bool is_empty(lr_value value)
{
    if (lr_is(value, LR_NUMBERS | LR_A(NULL)))
        return !lr_is_truthy(value);
    if (lr_is(value, LR_SEQUENCES | LR_A(STRING) | LR_A(BYTES)))
        return value.length == 0;
    return value.type == LR_MAP && value.map->count == 0;
}

/* As Java's constructor, which takes every binary digit of a double. */
static lr_status construct_decimal(lr_context *cx, lr_value *value)
{
    if (lr_is(*value, LR_REALS) && isfinite(value->real)) {
        int places = 0;
        while (places < DBL_MANT_DIG - DBL_MIN_EXP &&
               ldexp(value->real, places) != trunc(ldexp(value->real, places)))
            places++;
        lr_buffer digits = lr_scratch(cx);
        lr_buffer_printf(&digits, "%.*f", places, value->real);
        LR_TRY(lr_string_from(&digits, value));
    }
    if (!lr_is(*value, LR_NUMBERS) && (value->type != LR_STRING || value->length == 0))
        return lr_reject(cx, "%s is not a number", lr_value_describe(cx, *value));
    const lr_decimal *decimal = NULL;
    LR_TRY(lr_to_decimal(cx, *value, &decimal));
    *value = lr_decimal_value(decimal);
    return LR_OK;
}

lr_status lr_apply_unary(lr_context *cx, lr_opcode op, lr_value *value)
{
    int64_t bits = 0;
    switch (op) {
    case LR_OP_NEGATE:
        return lr_negate(cx, *value, value);
    case LR_OP_DECIMAL:
        return construct_decimal(cx, value);
    case LR_OP_COMPLEMENT:
        LR_TRY(lr_to_long(cx, *value, &bits));
        *value = lr_long(~bits);
        return LR_OK;
    case LR_OP_EMPTY:
        *value = lr_boolean(is_empty(*value));
        return LR_OK;
    case LR_OP_SIZE:
        *value = size_of(*value);
        return LR_OK;
    default:
        if (value->type == LR_NULL)
            return lr_reject(cx, "a condition is null, which is neither true nor false");
        *value = lr_boolean(lr_is_truthy(*value) != (op == LR_OP_NOT));
        return LR_OK;
    }
}

static lr_status make_range(lr_context *cx, int64_t first, int64_t last, lr_value *out)
{
    const uint64_t distance =
        first < last ? (uint64_t)last - (uint64_t)first : (uint64_t)first - (uint64_t)last;
    LR_TRY(lr_spend(cx, distance));
    if (distance >= INT32_MAX)
        return lr_reject(cx, "the range is too long");
    lr_value *items = LR_NEW_ARRAY(&cx->arena, lr_value, distance + 1);
    if (!items)
        return LR_NOMEM;
    const bool is_long = !lr_integer_fits(LR_INT, first) || !lr_integer_fits(LR_INT, last);
    for (int64_t i = 0; i <= (int64_t)distance; i++) {
        const int64_t item = first < last ? first + i : first - i;
        items[i] = is_long ? lr_long(item) : lr_int((int32_t)item);
    }
    *out = lr_sequence(LR_LIST, items, (uint32_t)distance + 1);
    return LR_OK;
}

static lr_status apply_to_longs(lr_context *cx, lr_opcode op, lr_value left, lr_value right,
                                lr_value *out)
{
    int64_t a = 0;
    int64_t b = 0;
    LR_TRY(lr_unwrap_numbers(cx, &left, &right));
    LR_TRY(lr_to_long(cx, left, &a));
    LR_TRY(lr_to_long(cx, right, &b));
    if (op == LR_OP_RANGE)
        return make_range(cx, a, b, out);
    *out = lr_long(op == LR_OP_BIT_AND ? a & b : op == LR_OP_BIT_OR ? a | b : a ^ b);
    return LR_OK;
}

static lr_status matches(lr_context *cx, lr_value left, lr_value right, bool *out)
{
    if (right.type == LR_STRING) {
        const lr_regex *regex = NULL;
        lr_text text;
        LR_TRY(lr_value_text(cx, left, &text));
        LR_TRY(lr_regex_cached(cx, lr_chars(right), &regex));
        return lr_regex_matches(cx, regex, text, out);
    }
    int64_t position = -1;
    if (lr_is(right, LR_SEQUENCES | LR_A(MAP)))
        LR_TRY(lr_position_in(cx, right, left, &position));
    else if (!lr_is_json(right, LR_JSON_ARRAY) && !lr_is_json(right, LR_JSON_OBJECT))
        return lr_equal(cx, left, right, out);
    *out = position >= 0;
    return LR_OK;
}

static lr_status has_at_edge(lr_context *cx, lr_opcode op, lr_value left, lr_value right, bool *out)
{
    if (left.type != LR_STRING)
        return lr_equal(cx, left, right, out);
    lr_text whole = lr_chars(left);
    lr_text edge;
    LR_TRY(lr_value_text(cx, right, &edge));
    if (op == LR_OP_ENDS && whole.length > edge.length)
        whole = lr_text_slice(whole, whole.length - edge.length, whole.length);
    *out = lr_text_starts_with(whole, edge);
    return LR_OK;
}

static lr_status test(lr_context *cx, lr_opcode op, lr_value left, lr_value right, bool *out)
{
    if (op == LR_OP_EQUAL || op == LR_OP_UNEQUAL) {
        LR_TRY(lr_equal(cx, left, right, out));
        *out = *out == (op == LR_OP_EQUAL);
        return LR_OK;
    }
    if (left.type == LR_NULL || right.type == LR_NULL) {
        *out = left.type == right.type && op != LR_OP_LESS && op != LR_OP_GREATER;
        return LR_OK;
    }
    if (op == LR_OP_MATCH)
        return matches(cx, left, right, out);
    if (op == LR_OP_STARTS || op == LR_OP_ENDS)
        return has_at_edge(cx, op, left, right, out);
    int32_t order = 0;
    LR_TRY(lr_compare(cx, left, right, &order));
    *out = LR_HOLDS(op, order, 0);
    return LR_OK;
}

lr_status lr_apply_binary(lr_context *cx, lr_opcode op, lr_value *left, lr_value right)
{
    bool holds = false;
    switch (op) {
    case LR_OP_ADD:
    case LR_OP_SUBTRACT:
    case LR_OP_MULTIPLY:
    case LR_OP_DIVIDE:
    case LR_OP_MODULO:
        return lr_calculate(cx, lr_arithmetic_of(op), *left, right, left);
    case LR_OP_BIT_AND:
    case LR_OP_BIT_OR:
    case LR_OP_BIT_XOR:
    case LR_OP_RANGE:
        return apply_to_longs(cx, op, *left, right, left);
    default:
        LR_TRY(test(cx, op, *left, right, &holds));
        *left = lr_boolean(holds);
        return LR_OK;
    }
}
