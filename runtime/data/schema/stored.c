#include "runtime/data/schema/stored.h"

#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

static lr_status store_decimal(lr_context *cx, const lr_schema *type, lr_value *value)
{
    lr_text bytes;
    if (type)
        LR_TRY(lr_fit_digits(cx, type, value));
    LR_TRY(lr_decimal_to_bytes(cx, value->decimal, &bytes));
    *value = lr_bytes(bytes);
    return LR_OK;
}

static lr_status store_time(lr_context *cx, const lr_schema *type, lr_value *value)
{
    const bool is_date = value->type == LR_DATE;
    const int32_t ticks = type                         ? type->ticks
                          : value->type == LR_DATETIME ? 0
                                                       : LR_MICROS_PER_SECOND;
    if (!is_date && ticks == 0) {
        lr_text text;
        LR_TRY(lr_view_text(cx, *value, &text));
        *value = lr_string(text);
        return LR_OK;
    }
    int64_t count = value->integer;
    if (is_date ? count != (int32_t)count : !lr_temporal_to_epoch(*value, ticks, &count))
        return lr_reject(cx, "%s is too far from 1970 to be stored", lr_value_describe(cx, *value));
    const bool is_int = is_date || (type && lr_schema_stored_type(type) == LR_INT);
    *value = is_int ? lr_int((int32_t)count) : lr_long(count);
    return LR_OK;
}

lr_status lr_to_stored(lr_context *cx, const lr_schema *declared, lr_value *value)
{
    LR_TRY(lr_view_plain(cx, value));
    const lr_type own = lr_type_written_as(value->type);
    if (own != LR_DECIMAL && !(LR_TEMPORALS >> own & 1))
        return LR_OK;
    const lr_schema *type = declared ? lr_schema_for_value(declared, *value) : NULL;
    if (type && lr_schema_value_type(type) != own)
        type = NULL;
    return own == LR_DECIMAL ? store_decimal(cx, type, value) : store_time(cx, type, value);
}

static lr_status load_time(lr_context *cx, const lr_schema *type, lr_value *value)
{
    const int64_t count = value->integer;
    if (type->kind != LR_SCHEMA_TIME) {
        *value = lr_timestamp_from_epoch(count, type->ticks);
        value->type = (uint8_t)lr_schema_value_type(type);
    } else if (count >= 0 && count / type->ticks < LR_SECONDS_PER_DAY) {
        *value = lr_time(count * (LR_NANOS_PER_SECOND / type->ticks));
    } else {
        return lr_reject(cx, "%s is not a time of day", lr_value_describe(cx, *value));
    }
    return LR_OK;
}

lr_status lr_from_stored(lr_context *cx, const lr_schema *type, lr_value *value)
{
    if (type->ticks > 0)
        return load_time(cx, type, value);
    if (type->kind == LR_SCHEMA_DATE) {
        *value = lr_date(value->integer);
    } else if (type->kind == LR_SCHEMA_DECIMAL) {
        const lr_decimal *decimal = NULL;
        LR_TRY(lr_decimal_from_bytes(cx, lr_chars(*value), type->scale, &decimal));
        *value = lr_decimal_value(decimal);
    } else if (value->type == LR_STRING && type->kind != LR_SCHEMA_STRING) {
        const lr_text text = lr_chars(*value);
        const lr_status status = lr_fit_scalar(cx, type, LR_FIT_DECLARED, false, value);
        return status != LR_MISMATCH ? status
                                     : lr_reject(cx, "`%.*s` does not fit the type `%s`",
                                                 LR_SHOW(text), lr_schema_kind_name(type->kind));
    }
    return LR_OK;
}
