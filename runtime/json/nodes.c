#include "runtime/json/nodes.h"

#include "runtime/data/fan_out.h"
#include "runtime/json/print.h"
#include "runtime/time/print.h"

#include <math.h>

lr_status lr_json_keep(lr_context *cx, lr_json node, const lr_json **out)
{
    lr_json *kept = lr_arena_alloc(&cx->arena, sizeof node);
    if (!kept)
        return LR_NOMEM;
    *kept = node;
    *out = kept;
    return LR_OK;
}

lr_status lr_json_keep_value(lr_context *cx, lr_json node, lr_value *out)
{
    *out = lr_json_value(NULL);
    return lr_json_keep(cx, node, &out->json);
}

static lr_status measure(lr_context *cx, const lr_json *node, uint64_t depth, uint64_t *size)
{
    /* What is made from a document as deep as the limit is a little deeper. */
    if (depth / 2 > cx->limits.depth)
        return lr_reject_limit(cx, depth);
    *size += sizeof *node + node->length;
    if (*size > cx->limits.record_memory)
        return lr_reject_limit(cx, record_memory);
    for (uint32_t i = 0; node->kind == LR_JSON_ARRAY && i < node->length; i++)
        LR_TRY(measure(cx, &node->items[i], depth + 1, size));
    for (uint32_t i = 0; node->kind == LR_JSON_OBJECT && i < node->length; i++) {
        *size += node->members[i].key.length;
        LR_TRY(measure(cx, &node->members[i].value, depth + 1, size));
    }
    return LR_OK;
}

lr_status lr_json_check_size(lr_context *cx, const lr_json *node)
{
    uint64_t size = 0;
    return measure(cx, node, 0, &size);
}

static lr_status convert(lr_context *cx, lr_value value, uint64_t depth, lr_json *out);

static lr_status convert_items(lr_context *cx, lr_value value, uint64_t depth, lr_json *out)
{
    lr_json *items = LR_NEW_ARRAY(&cx->arena, lr_json, value.length);
    if (!items)
        return LR_NOMEM;
    for (uint32_t i = 0; i < value.length; i++) {
        const lr_value item =
            value.type == LR_BYTES ? lr_int((int8_t)value.chars[i]) : value.items[i];
        LR_TRY(convert(cx, item, depth + 1, &items[i]));
    }
    *out = lr_json_array(items, value.length);
    return LR_OK;
}

static lr_status convert_members(lr_context *cx, lr_value value, uint64_t depth, lr_json *out)
{
    const bool is_map = value.type == LR_MAP;
    const uint32_t count = is_map ? value.map->count : lr_row_width(value.record);
    lr_json_member *members = LR_NEW_ARRAY(&cx->arena, lr_json_member, count);
    if (!members)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        if (is_map)
            LR_TRY(lr_value_text(cx, value.map->entries[2 * i], &members[i].key));
        else
            members[i].key = lr_row_name(value.record, i);
        const lr_value member = is_map ? value.map->entries[2 * i + 1] : value.record->cells[i];
        LR_TRY(convert(cx, member, depth + 1, &members[i].value));
    }
    return lr_json_object(cx, members, count, out);
}

static lr_status convert_scalar(lr_context *cx, lr_value value, lr_json *out)
{
    lr_text text;
    if (lr_is(value, LR_TEMPORALS | LR_A(INSTANT))) {
        char *iso = lr_arena_alloc(&cx->arena, LR_ISO_TIME_SIZE);
        if (!iso)
            return LR_NOMEM;
        text = (lr_text){ iso, (size_t)(lr_print_iso_time(iso, value) - iso) };
    } else {
        LR_TRY(lr_value_text(cx, value, &text));
    }
    if (lr_is(value, LR_REALS) && !isfinite(value.real))
        return lr_reject(cx, "JSON has no number `%.*s`", LR_SHOW(text));
    *out = lr_json_scalar(lr_is(value, LR_NUMBERS) ? LR_JSON_NUMBER : LR_JSON_STRING, text);
    return LR_OK;
}

static lr_status convert(lr_context *cx, lr_value value, uint64_t depth, lr_json *out)
{
    if (depth > cx->limits.depth)
        return lr_reject_limit(cx, depth);
    LR_TRY(lr_value_resolve(cx, &value));
    if (lr_is(value, LR_SEQUENCES | LR_A(BYTES)))
        return convert_items(cx, value, depth, out);
    if (lr_is(value, LR_A(MAP) | LR_A(RECORD)))
        return convert_members(cx, value, depth, out);
    if (value.type == LR_NULL)
        *out = lr_json_null;
    else if (value.type == LR_BOOLEAN)
        *out = (lr_json){ .kind = value.integer ? LR_JSON_TRUE : LR_JSON_FALSE };
    else if (value.type == LR_JSON)
        *out = *value.json;
    else
        return convert_scalar(cx, value, out);
    return LR_OK;
}

lr_status lr_json_of_value(lr_context *cx, lr_value value, lr_json *out)
{
    return convert(cx, value, 0, out);
}

static lr_status parse_leniently(lr_context *cx, void *unused, lr_value *value)
{
    (void)unused;
    const lr_text text = lr_chars(*value);
    *value = lr_json_value(NULL);
    return lr_json_parse(cx, text, LR_JSON_LENIENT, &value->json);
}

lr_status lr_json_document_of(lr_context *cx, lr_value json_or_string, const lr_json **out)
{
    if (json_or_string.type == LR_STRING)
        LR_TRY(lr_share_work(cx, parse_leniently, NULL, &json_or_string));
    *out = json_or_string.json;
    return LR_OK;
}

lr_status lr_json_map_write(lr_context *cx, lr_value value, lr_buffer *out)
{
    const uint32_t style =
        LR_JSON_ESCAPE_SEPARATORS | LR_JSON_ESCAPE_HTML | LR_JSON_OMIT_NULL_MEMBERS;
    lr_json node;
    LR_TRY(lr_json_of_value(cx, value, &node));
    lr_json_write(cx, &node, style, out);
    return lr_buffer_status(out);
}
