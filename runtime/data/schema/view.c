#include "runtime/data/schema/view.h"

#include "runtime/json/print.h"

lr_status lr_view_plain(lr_context *cx, lr_value *value)
{
    LR_TRY(lr_value_resolve(cx, value));
    if (lr_is_json(*value, LR_JSON_NULL))
        *value = lr_null();
    return value->type == LR_JSON ? lr_json_unwrap(cx, value->json, value) : LR_OK;
}

lr_status lr_view_items(lr_context *cx, lr_value value, lr_value *out)
{
    const bool is_json = value.type == LR_JSON;
    const uint32_t count = is_json ? value.json->length : value.length;
    lr_value *items = lr_arena_alloc(&cx->arena, count * sizeof *items);
    if (!items)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++)
        items[i] = is_json ? lr_json_value(&value.json->items[i]) : value.items[i];
    *out = lr_sequence(LR_LIST, items, count);
    return LR_OK;
}

lr_status lr_view_members(lr_context *cx, lr_value value, lr_row *out)
{
    if (value.type == LR_RECORD) {
        *out = *value.record;
        return LR_OK;
    }
    const bool is_json = value.type == LR_JSON;
    const uint32_t count = is_json ? value.json->length : value.map->count;
    const lr_name **names = lr_arena_alloc(&cx->arena, count * sizeof *names);
    lr_value *cells = lr_arena_alloc(&cx->arena, count * sizeof *cells);
    if (!names || !cells)
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        lr_text key;
        if (is_json)
            key = value.json->members[i].key;
        else
            LR_TRY(lr_value_text(cx, value.map->entries[2 * i], &key));
        if (!(names[i] = lr_name_of(&cx->shapes, key)))
            return LR_NOMEM;
        cells[i] =
            is_json ? lr_json_value(&value.json->members[i].value) : value.map->entries[2 * i + 1];
    }
    *out =
        (lr_row){ lr_shape_extended(&cx->shapes, &cx->shapes.empty, names, count), cells, count };
    return out->shape ? LR_OK : LR_NOMEM;
}

lr_status lr_view_text(lr_context *cx, lr_value value, lr_text *out)
{
    if (value.type != LR_LAZY_CONTAINER)
        LR_TRY(lr_view_plain(cx, &value));
    *out = LR_TEXT("");
    if (value.type == LR_NULL)
        return LR_OK;
    if (lr_type_written_as(value.type) == LR_STRING)
        return lr_value_text(cx, value, out);
    lr_buffer json = lr_scratch(cx);
    LR_TRY(lr_json_write_value(cx, value, &json));
    /* What is left of JSON's strings, such as times and base64, has no escapes. */
    const size_t quote = json.data[0] == '"';
    *out = lr_text_slice(lr_buffer_view(&json), quote, json.length - quote);
    return LR_OK;
}
