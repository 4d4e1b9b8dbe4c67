#include "runtime/data/schema/convert.h"

#include "runtime/json/print.h"
#include "runtime/number/parse.h"
#include "runtime/number/print.h"

enum { SCALE_BYTES = sizeof(int32_t) };

static lr_status reject_conversion(lr_context *cx, lr_value value, lr_type to)
{
    return lr_reject(cx, "cannot convert %s to %s", lr_value_describe(cx, value), lr_type_name(to));
}

static lr_status reject_range(lr_context *cx, lr_value value, lr_type to)
{
    return lr_reject(cx, "%s is outside the range of %s", lr_value_describe(cx, value),
                     lr_type_name(to));
}

/* ---- Between numbers ---- */

lr_status lr_number_to_long(lr_context *cx, lr_value number, int64_t *out)
{
    if (lr_is(number, LR_INTEGERS)) {
        *out = number.integer;
        return LR_OK;
    }
    if (lr_is(number, LR_REALS)) {
        if (!(number.real >= (double)INT64_MIN && number.real < -(double)INT64_MIN))
            return reject_range(cx, number, LR_LONG);
        *out = (int64_t)number.real;
        return LR_OK;
    }
    lr_conversion_result fit;
    LR_TRY(lr_decimal_to_long(cx, number.decimal, out, &fit));
    return fit == LR_FIT_OVERFLOW ? reject_range(cx, number, LR_LONG) : LR_OK;
}

lr_status lr_number_to_double(lr_context *cx, lr_value number, double *out)
{
    if (!lr_is(number, LR_INTEGERS | LR_REALS))
        return lr_decimal_to_double(cx, number.decimal, out);
    *out = lr_is(number, LR_REALS) ? number.real : (double)number.integer;
    return LR_OK;
}

static lr_status number_to_float(lr_context *cx, lr_value number, float *out)
{
    if (!lr_is(number, LR_INTEGERS | LR_REALS))
        return lr_decimal_to_float(cx, number.decimal, out);
    *out = lr_is(number, LR_REALS) ? (float)number.real : (float)number.integer;
    return LR_OK;
}

lr_status lr_number_to_decimal(lr_context *cx, lr_value number, const lr_decimal **out)
{
    if (lr_is(number, LR_INTEGERS))
        return lr_decimal_from_long(cx, number.integer, 0, out);
    if (number.type == LR_FLOAT)
        return lr_decimal_from_float(cx, (float)number.real, out);
    if (number.type == LR_DOUBLE)
        return lr_decimal_from_double(cx, number.real, out);
    *out = number.decimal;
    return LR_OK;
}

double lr_float_through_text(float number)
{
    char text[LR_NUMBER_SIZE];
    double widened = number;
    lr_parse_double((lr_text){ text, lr_print_float(text, number) - text }, &widened);
    return widened;
}

/* ---- Numbers as bytes ---- */

size_t lr_number_width(lr_type type)
{
    if (type == LR_SHORT)
        return sizeof(int16_t);
    return type == LR_INT || type == LR_FLOAT ? sizeof(int32_t) : sizeof(int64_t);
}

static int64_t read_big_endian(const char *bytes, size_t width)
{
    uint64_t bits = (int8_t)bytes[0] < 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < width; i++)
        bits = bits << 8 | (uint8_t)bytes[i];
    return (int64_t)bits;
}

static void write_big_endian(uint64_t bits, size_t width, lr_buffer *out)
{
    for (size_t i = width; i > 0; i--)
        lr_buffer_put(out, (char)(bits >> 8 * (i - 1)));
}

static lr_status number_from_bytes(lr_context *cx, lr_type to, lr_value *value)
{
    const size_t width = lr_number_width(to);
    if (value->length != width)
        return lr_reject(cx, "%s takes %zu bytes, not %u", lr_type_name(to), width, value->length);
    /* A double shares its bits with the integer in a value. */
    *value = (lr_value){ .type = (uint8_t)to, .integer = read_big_endian(value->chars, width) };
    if (to == LR_FLOAT) {
        const union {
            int32_t bits;
            float real;
        } narrow = { (int32_t)value->integer };
        value->real = narrow.real;
    }
    return LR_OK;
}

static lr_status decimal_from_bytes(lr_context *cx, lr_text bytes, const lr_decimal **out)
{
    if (bytes.length <= SCALE_BYTES)
        return lr_reject(cx, "decimal takes more than %d bytes, not %zu", SCALE_BYTES,
                         bytes.length);
    return lr_decimal_from_bytes(cx, lr_text_slice(bytes, SCALE_BYTES, bytes.length),
                                 (int32_t)read_big_endian(bytes.data, SCALE_BYTES), out);
}

static lr_status write_number_bytes(lr_context *cx, lr_value number, lr_buffer *out)
{
    if (number.type == LR_FLOAT) {
        const float narrow = (float)number.real;
        write_big_endian(lr_load32(&narrow), sizeof narrow, out);
    } else if (lr_is(number, LR_INTEGERS | LR_A(DOUBLE))) {
        write_big_endian((uint64_t)number.integer, lr_number_width(number.type), out);
    } else {
        lr_text unscaled;
        LR_TRY(lr_decimal_to_bytes(cx, number.decimal, &unscaled));
        write_big_endian((uint64_t)lr_decimal_scale(number.decimal), SCALE_BYTES, out);
        lr_buffer_text(out, unscaled);
    }
    return lr_buffer_status(out);
}

/* ---- The converters. Each tries text first, as that is what files hold. ---- */

static lr_status to_string(lr_context *cx, lr_value *value)
{
    if (value->type == LR_STRING)
        return LR_OK;
    lr_text text;
    if (lr_is_json(*value, LR_JSON_STRING))
        text = lr_json_chars(value->json);
    else
        LR_TRY(lr_value_text(cx, *value, &text));
    *value = lr_string(text);
    return LR_OK;
}

/* Deals with a type that a converter has no rule for, which may count as another that it has. */
static lr_status convert_other(lr_context *cx, lr_type to, lr_value *value)
{
    if (lr_is(*value, LR_A(CHAR) | LR_A(ENUM)))
        LR_TRY(to_string(cx, value));
    else if (value->type == LR_JSON)
        LR_TRY(lr_json_unwrap(cx, value->json, value));
    else
        return reject_conversion(cx, *value, to);
    return value->type == LR_JSON ? reject_conversion(cx, *value, to) : lr_convert(cx, to, value);
}

static LR_ALWAYS_INLINE lr_status to_integer(lr_context *cx, lr_type to, lr_value *value)
{
    int64_t number;
    if (LR_LIKELY(value->type == LR_STRING)) {
        if (LR_UNLIKELY(!lr_parse_long(lr_chars(*value), &number)) &&
            !lr_parse_long_in_radix(lr_chars(*value), 10, &number))
            return reject_conversion(cx, *value, to);
    } else if (lr_is(*value, LR_NUMBERS)) {
        LR_TRY(lr_number_to_long(cx, *value, &number));
    } else {
        return value->type == LR_BYTES ? number_from_bytes(cx, to, value)
                                       : convert_other(cx, to, value);
    }
    if (LR_UNLIKELY(!lr_integer_fits(to, number)))
        return reject_range(cx, *value, to);
    *value = (lr_value){ .type = (uint8_t)to, .integer = number };
    return LR_OK;
}

static lr_status to_short(lr_context *cx, lr_value *value)
{
    return to_integer(cx, LR_SHORT, value);
}

static lr_status to_int(lr_context *cx, lr_value *value)
{
    return to_integer(cx, LR_INT, value);
}

static lr_status to_long(lr_context *cx, lr_value *value)
{
    return to_integer(cx, LR_LONG, value);
}

static lr_status to_float(lr_context *cx, lr_value *value)
{
    float number;
    if (LR_LIKELY(value->type == LR_STRING)) {
        if (LR_UNLIKELY(!lr_parse_float(lr_chars(*value), &number)))
            return reject_conversion(cx, *value, LR_FLOAT);
    } else if (lr_is(*value, LR_NUMBERS)) {
        LR_TRY(number_to_float(cx, *value, &number));
    } else {
        return value->type == LR_BYTES ? number_from_bytes(cx, LR_FLOAT, value)
                                       : convert_other(cx, LR_FLOAT, value);
    }
    *value = lr_float(number);
    return LR_OK;
}

static lr_status to_double(lr_context *cx, lr_value *value)
{
    double number;
    if (LR_LIKELY(value->type == LR_STRING)) {
        if (LR_UNLIKELY(!lr_parse_double(lr_chars(*value), &number)))
            return reject_conversion(cx, *value, LR_DOUBLE);
    } else if (lr_is(*value, LR_NUMBERS)) {
        LR_TRY(lr_number_to_double(cx, *value, &number));
    } else {
        return value->type == LR_BYTES ? number_from_bytes(cx, LR_DOUBLE, value)
                                       : convert_other(cx, LR_DOUBLE, value);
    }
    *value = lr_double(number);
    return LR_OK;
}

static lr_status to_decimal(lr_context *cx, lr_value *value)
{
    const lr_decimal *decimal;
    if (value->type == LR_STRING)
        LR_TRY(lr_decimal_parse(cx, lr_chars(*value), &decimal));
    else if (lr_is_json(*value, LR_JSON_NUMBER)) /* a double would lose digits */
        LR_TRY(lr_decimal_parse(cx, lr_json_chars(value->json), &decimal));
    else if (value->type == LR_FLOAT) /* widened first, unlike an operand */
        LR_TRY(lr_decimal_from_double(cx, value->real, &decimal));
    else if (lr_is(*value, LR_NUMBERS))
        LR_TRY(lr_number_to_decimal(cx, *value, &decimal));
    else if (value->type == LR_BYTES)
        LR_TRY(decimal_from_bytes(cx, lr_chars(*value), &decimal));
    else
        return convert_other(cx, LR_DECIMAL, value);
    *value = lr_decimal_value(decimal);
    return LR_OK;
}

static lr_status to_boolean(lr_context *cx, lr_value *value)
{
    const uint32_t lower_case = 0x20202020;
    bool truth;
    if (LR_LIKELY(value->type == LR_STRING))
        truth = value->length == 4 && (lr_load32(value->chars) | lower_case) == lr_load32("true");
    else if (lr_is(*value, LR_A(BOOLEAN) | LR_INTEGERS))
        truth = value->integer > 0;
    else if (lr_is(*value, LR_REALS))
        truth = value->real > 0;
    else if (lr_is(*value, LR_NUMBERS))
        truth = lr_decimal_sign(value->decimal) > 0;
    else if (value->type == LR_BYTES && value->length == 1)
        truth = value->chars[0] != 0;
    else
        return convert_other(cx, LR_BOOLEAN, value);
    *value = lr_boolean(truth);
    return LR_OK;
}

static lr_status to_bytes(lr_context *cx, lr_value *value)
{
    if (lr_is(*value, LR_A(STRING) | LR_A(BYTES))) {
        *value = lr_bytes(lr_chars(*value));
        return LR_OK;
    }
    if (!lr_is(*value, LR_NUMBERS))
        return convert_other(cx, LR_BYTES, value);
    lr_buffer bytes = lr_scratch(cx);
    LR_TRY(write_number_bytes(cx, *value, &bytes));
    *value = lr_bytes(lr_buffer_view(&bytes));
    return LR_OK;
}

lr_converter *lr_converter_to(lr_type type)
{
    static lr_converter *const converters[LR_TYPE_COUNT] = {
        [LR_BOOLEAN] = to_boolean, [LR_SHORT] = to_short,   [LR_INT] = to_int,
        [LR_LONG] = to_long,       [LR_FLOAT] = to_float,   [LR_DOUBLE] = to_double,
        [LR_DECIMAL] = to_decimal, [LR_STRING] = to_string, [LR_BYTES] = to_bytes,
    };
    return converters[type];
}
