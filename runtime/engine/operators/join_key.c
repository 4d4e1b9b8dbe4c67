#include "runtime/engine/operators/join_key.h"

#include "runtime/data/schema/view.h"

/* UTF-8 never has this byte, so a key that starts with it is not a string's. */
enum { NOT_A_STRING = 0xFF, USUAL_KEY_BYTES = 64 };

lr_status lr_join_key_of_any(lr_context *cx, const lr_value *values, uint32_t count,
                             bool nulls_match, lr_text *out)
{
    lr_buffer key = { lr_arena_alloc(&cx->arena, USUAL_KEY_BYTES), 0, USUAL_KEY_BYTES, &cx->arena };
    *out = LR_TEXT("");
    if (!key.data)
        return LR_NOMEM;
    lr_buffer_put(&key, (char)NOT_A_STRING);
    for (uint32_t i = 0; i < count; i++) {
        const size_t start = key.length;
        LR_TRY(lr_key_add(cx, values[i], &key));
        if (key.data[start] == LR_KEY_NULL && !nulls_match)
            return LR_OK;
    }
    if (count == 1 && key.data[1] == LR_KEY_TEXT)
        LR_TRY(lr_view_text(cx, values[0], out));
    if (out->length == 0)
        *out = lr_buffer_view(&key);
    return LR_OK;
}

lr_status lr_key_kinds_add(lr_context *cx, lr_value value, lr_key_kinds *kinds)
{
    LR_TRY(lr_value_resolve(cx, &value));
    if (value.type == LR_STRING) {
        *kinds |= lr_text_trim(lr_chars(value)).length > 0 ? 1U << LR_KEY_TEXT : 0;
        return LR_OK;
    }
    lr_buffer key = lr_scratch(cx);
    LR_TRY(lr_key_add(cx, value, &key));
    *kinds |= key.data[0] != LR_KEY_NULL ? 1U << key.data[0] : 0;
    return LR_OK;
}

lr_key_kinds lr_key_kinds_of(lr_types types)
{
    static const lr_types by_kind[] = {
        [LR_KEY_BOOLEAN] = LR_A(BOOLEAN) | LR_A(JSON),
        [LR_KEY_NUMBER] = LR_NUMBERS | LR_A(JSON),
        [LR_KEY_TEXT] = LR_A(STRING) | LR_A(ENUM) | LR_A(CHAR) | LR_A(JSON),
        [LR_KEY_BYTES] = LR_A(BYTES),
        [LR_KEY_DATE] = LR_A(DATE),
        [LR_KEY_TIME] = LR_A(TIME),
        [LR_KEY_DATETIME] = LR_A(DATETIME),
        [LR_KEY_TIMESTAMP] = LR_A(TIMESTAMP) | LR_A(INSTANT),
        [LR_KEY_LIST] = LR_SEQUENCES | LR_A(JSON),
        [LR_KEY_OBJECT] = LR_A(MAP) | LR_A(RECORD) | LR_A(JSON),
    };
    lr_key_kinds kinds = 0;
    for (uint32_t kind = 0; kind < LR_COUNT(by_kind); kind++)
        kinds |= types & by_kind[kind] ? 1U << kind : 0;
    return kinds;
}
