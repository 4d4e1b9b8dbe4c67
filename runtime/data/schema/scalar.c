#include "runtime/data/schema/scalar.h"

#include "runtime/data/schema/convert.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"
#include "runtime/time/calendar.h"
#include "runtime/time/iso.h"

#include <math.h>

#define TEXTS (LR_A(STRING) | LR_A(CHAR) | LR_A(ENUM))
#define DECIMALS (LR_A(DECIMAL) | LR_A(BIGINT))
#define MEMBERS (LR_A(RECORD) | LR_A(MAP) | LR_A(JSON))

typedef struct accepted_types {
    lr_types always;
    lr_types if_lossless; /* or from inside JSON */
} accepted_types;

static const accepted_types accepted_by_kind[LR_SCHEMA_KIND_COUNT] = {
    [LR_SCHEMA_BOOLEAN] = { LR_A(BOOLEAN) | TEXTS },
    [LR_SCHEMA_INT] = { LR_A(SHORT) | LR_A(INT) | TEXTS, LR_NUMBERS },
    [LR_SCHEMA_LONG] = { LR_INTEGERS | TEXTS, LR_NUMBERS },
    [LR_SCHEMA_FLOAT] = { LR_INTEGERS | LR_A(FLOAT) | TEXTS, LR_NUMBERS },
    [LR_SCHEMA_DOUBLE] = { LR_NUMBERS | TEXTS },
    [LR_SCHEMA_DECIMAL] = { DECIMALS, LR_NUMBERS | TEXTS },
    [LR_SCHEMA_STRING] = { LR_ANY },
    [LR_SCHEMA_BYTES] = { LR_A(BYTES) | LR_A(BOOLEAN) | LR_NUMBERS | TEXTS },
    [LR_SCHEMA_DATE] = { LR_A(DATE), LR_A(STRING) },
    [LR_SCHEMA_TIME] = { LR_A(TIME), LR_A(STRING) },
    [LR_SCHEMA_DATETIME] = { LR_A(DATETIME) | LR_A(STRING), LR_A(DATE) },
    [LR_SCHEMA_TIMESTAMP] = { LR_A(TIMESTAMP) | LR_A(INSTANT), LR_A(STRING) },
    [LR_SCHEMA_JSON] = { LR_ANY },
    [LR_SCHEMA_GEOGRAPHY] = { LR_A(STRING) | LR_A(JSON) },
    [LR_SCHEMA_INTERVAL] = { LR_A(STRING) },
    [LR_SCHEMA_ENUM] = { TEXTS },
    [LR_SCHEMA_RECORD] = { MEMBERS },
    [LR_SCHEMA_ARRAY] = { LR_SEQUENCES | LR_A(JSON) },
    [LR_SCHEMA_MAP] = { MEMBERS },
};

static lr_types accepted(lr_schema_kind kind, bool is_lenient)
{
    return accepted_by_kind[kind].always | (is_lenient ? accepted_by_kind[kind].if_lossless : 0);
}

lr_types lr_schema_accepts(const lr_schema *field, lr_fit_rule rule)
{
    const bool takes_null =
        lr_schema_is_nullable(field) || field->is_repeated || field->has_default;
    return (accepted(lr_schema_plain(field)->kind, rule == LR_FIT_LOSSLESS) & ~LR_A(NULL)) |
           LR_A(JSON) | (takes_null ? LR_A(NULL) : 0) |
           (lr_schema_holds_pairs(field) ? LR_A(MAP) : 0);
}

int32_t lr_enum_ordinal(const lr_schema *type, lr_text symbol)
{
    for (uint32_t i = 0; i < type->count; i++)
        if (lr_text_equal(type->fields[i].name, symbol))
            return (int32_t)i;
    return LR_MISSING;
}

/* Gives LR_MISMATCH if the two numbers differ, going by their text. */
static lr_status require_equal(lr_context *cx, lr_value a, lr_value b)
{
    int32_t order = 0;
    const lr_decimal *first = NULL;
    const lr_decimal *second = NULL;
    LR_TRY(lr_number_to_decimal(cx, a, &first));
    LR_TRY(lr_number_to_decimal(cx, b, &second));
    LR_TRY(lr_decimal_compare(cx, first, second, &order));
    return order == 0 ? LR_OK : LR_MISMATCH;
}

static lr_status fit_number(lr_context *cx, lr_type to, lr_fit_rule rule, lr_value *value)
{
    const lr_value given = *value;
    LR_TRY(lr_convert(cx, to, value));
    if (!lr_is(given, LR_NUMBERS))
        return LR_OK;
    if (lr_is(*value, LR_INTEGERS))
        return lr_is(given, LR_INTEGERS) ? LR_OK : require_equal(cx, given, *value);
    const bool is_surely_exact =
        given.type == LR_FLOAT || (given.type == LR_DOUBLE && !isfinite(given.real)) ||
        (lr_is(given, LR_INTEGERS) && fabs(value->real) < (to == LR_FLOAT ? 0x1p24 : 0x1p53));
    return rule == LR_FIT_DECLARED || is_surely_exact ? LR_OK : require_equal(cx, given, *value);
}

/* BIGNUMERIC has 256 bits, which hold every number of 76 digits and some of 77. */
static lr_status check_precision(lr_context *cx, const lr_schema *type, const lr_decimal *scaled)
{
    enum { BIGNUMERIC_BYTES = 32 };
    if (lr_decimal_precision(scaled) <= type->precision)
        return LR_OK;
    if (!type->is_big || type->precision != LR_BIGNUMERIC_PRECISION)
        return LR_REJECT;
    lr_text bytes;
    LR_TRY(lr_decimal_to_bytes(cx, scaled, &bytes));
    return bytes.length <= BIGNUMERIC_BYTES ? LR_OK : LR_REJECT;
}

lr_status lr_fit_digits(lr_context *cx, const lr_schema *type, lr_value *value)
{
    const lr_decimal *scaled = NULL;
    lr_status status =
        lr_decimal_rescale(cx, value->decimal, type->scale, LR_ROUND_UNNECESSARY, &scaled);
    if (status == LR_OK)
        status = check_precision(cx, type, scaled);
    if (status == LR_REJECT)
        return lr_reject(cx, "%s does not fit a precision of %d and a scale of %d",
                         lr_value_describe(cx, *value), type->precision, type->scale);
    LR_TRY(status);
    *value = lr_decimal_value(scaled);
    return LR_OK;
}

static lr_status fit_decimal(lr_context *cx, const lr_schema *type, lr_fit_rule rule,
                             lr_value *value)
{
    if (value->type != LR_DECIMAL)
        LR_TRY(lr_convert(cx, LR_DECIMAL, value));
    return rule == LR_FIT_DECLARED ? LR_OK : lr_fit_digits(cx, type, value);
}

static lr_status fit_boolean(lr_context *cx, lr_fit_rule rule, lr_value *value)
{
    lr_text text;
    LR_TRY(lr_value_text(cx, *value, &text));
    *value = lr_boolean(lr_text_is_word(text, "true"));
    return rule == LR_FIT_DECLARED || value->integer || lr_text_is_word(text, "false")
               ? LR_OK
               : LR_MISMATCH;
}

static lr_status fit_bytes(lr_context *cx, const lr_schema *type, lr_fit_rule rule, lr_value *value)
{
    if (rule == LR_FIT_LOSSLESS && !lr_is(*value, TEXTS | LR_A(BYTES)))
        return LR_MISMATCH;
    if (value->type == LR_BOOLEAN)
        *value = lr_bytes(value->integer ? LR_TEXT("\1") : LR_TEXT("\0"));
    LR_TRY(lr_convert(cx, LR_BYTES, value));
    if (type->is_fixed && value->length != type->size)
        return lr_reject(cx, "it takes exactly %u bytes, not %u", type->size, value->length);
    return LR_OK;
}

static lr_status fit_text(lr_context *cx, const lr_schema *type, lr_fit_rule rule, lr_value *value)
{
    lr_text text;
    LR_TRY(rule == LR_FIT_DECLARED ? lr_value_text(cx, *value, &text)
                                   : lr_view_text(cx, *value, &text));
    *value = lr_string(text);
    return type->kind != LR_SCHEMA_ENUM || lr_enum_ordinal(type, text) != LR_MISSING ? LR_OK
                                                                                     : LR_MISMATCH;
}

/* A string that is JSON text stands for that JSON, as it does for BigQuery. */
static lr_status fit_json(lr_context *cx, bool is_json, lr_value *value)
{
    const lr_json *node = NULL;
    lr_status status = LR_REJECT;
    if (value->type == LR_STRING && !is_json)
        status = lr_json_parse(cx, lr_chars(*value), LR_JSON_STRICT, &node);
    if (status == LR_REJECT) {
        lr_buffer text = lr_scratch(cx);
        LR_TRY(lr_json_write_value(cx, *value, &text));
        status = lr_json_parse(cx, lr_buffer_view(&text), LR_JSON_STRICT, &node);
    }
    *value = lr_json_value(node);
    return status;
}

static lr_status fit_time(lr_type to, lr_value *value)
{
    if (value->type == LR_STRING)
        return lr_parse_iso_time(lr_chars(*value), to, value) ? LR_OK : LR_MISMATCH;
    if (value->type == LR_DATE)
        *value = (lr_value){ .integer = value->integer * LR_SECONDS_PER_DAY };
    value->type = (uint8_t)to;
    return LR_OK;
}

lr_status lr_fit_scalar(lr_context *cx, const lr_schema *type, lr_fit_rule rule, bool is_json,
                        lr_value *value)
{
    if (!lr_is(*value, accepted(type->kind, is_json || rule == LR_FIT_LOSSLESS)))
        return LR_MISMATCH;
    const lr_type to = lr_schema_value_type(type);
    if (to == LR_DECIMAL)
        return fit_decimal(cx, type, rule, value);
    if (value->type == to && !type->is_fixed && type->kind != LR_SCHEMA_ENUM)
        return LR_OK;
    switch (to) {
    case LR_BOOLEAN:
        return fit_boolean(cx, rule, value);
    case LR_STRING:
        return fit_text(cx, type, rule, value);
    case LR_BYTES:
        return fit_bytes(cx, type, rule, value);
    case LR_JSON:
        return fit_json(cx, is_json, value);
    case LR_INT:
    case LR_LONG:
    case LR_FLOAT:
    case LR_DOUBLE:
        return fit_number(cx, to, rule, value);
    default:
        return fit_time(to, value);
    }
}
