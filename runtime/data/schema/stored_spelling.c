#include "runtime/data/schema/stored_spelling.h"

#include "runtime/data/schema/bigquery_spelling.h"
#include "runtime/data/schema/convert.h"
#include "runtime/data/schema/stored.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"
#include "runtime/time/temporal.h"

/* Java's bytes are signed and most other writers' are not, so either will do. */
static lr_status read_byte_list(lr_context *cx, lr_value *value)
{
    lr_value list;
    LR_TRY(lr_view_items(cx, *value, &list));
    char *bytes = lr_arena_alloc(&cx->arena, list.length);
    if (!bytes)
        return LR_NOMEM;
    for (uint32_t i = 0; i < list.length; i++) {
        lr_value item = list.items[i];
        LR_TRY(lr_view_plain(cx, &item));
        if (!lr_is(item, LR_INTEGERS) || item.integer < INT8_MIN || item.integer > UINT8_MAX)
            return lr_reject(cx, "%s is not a byte", lr_value_describe(cx, item));
        bytes[i] = (char)item.integer;
    }
    *value = lr_bytes((lr_text){ bytes, list.length });
    return LR_OK;
}

static bool is_stored_count(const lr_schema *type, lr_value value)
{
    if (!lr_is(value, LR_INTEGERS))
        return false;
    return type->kind == LR_SCHEMA_DATE
               ? lr_integer_fits(LR_INT, value.integer)
               : type->ticks > 0 && lr_seconds_in_range(value.integer / type->ticks);
}

lr_status lr_read_stored_spelling(lr_context *cx, const lr_schema *type, lr_value *value)
{
    switch (type->kind) {
    case LR_SCHEMA_BYTES:
        return lr_has_items(*value) ? read_byte_list(cx, value)
                                    : lr_read_bigquery_spelling(cx, type, false, value);
    case LR_SCHEMA_DECIMAL:
        if (lr_has_items(*value))
            LR_TRY(read_byte_list(cx, value));
        return value->type == LR_BYTES ? lr_from_stored(cx, type, value) : LR_OK;
    case LR_SCHEMA_FLOAT:
    case LR_SCHEMA_DOUBLE:
        return lr_is(*value, LR_NUMBERS) ? lr_convert(cx, lr_schema_value_type(type), value)
                                         : LR_OK;
    default:
        return is_stored_count(type, *value) ? lr_from_stored(cx, type, value) : LR_OK;
    }
}
