#include "runtime/data/value.h"

#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/number/print.h"
#include "runtime/text/charset.h"
#include "runtime/time/print.h"

#include <unicode/utf16.h>

const char *lr_type_name(lr_type type)
{
#define AS_NAME(tag, name, written_as) name,
    static const char *const names[] = { LR_TYPES(AS_NAME) };
    return names[type];
}

lr_type lr_type_written_as(lr_type type)
{
#define AS_WRITTEN(tag, name, written_as) LR_##written_as,
    static const lr_type types[] = { LR_TYPES(AS_WRITTEN) };
    return types[type];
}

lr_status lr_value_descend(lr_context *cx, lr_value container, uint64_t depth)
{
    if (depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    if (depth == 0)
        return LR_OK;
    return lr_spend(cx, 1U + (container.type == LR_RECORD ? lr_row_width(container.record)
                              : container.type == LR_MAP  ? container.map->count
                                                          : container.length));
}

static lr_status write_text(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out);

static lr_status write_collection(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_descend(cx, value, depth));
    const bool is_map = value.type == LR_MAP;
    const lr_value *items = is_map ? value.map->entries : value.items;
    const size_t count = is_map ? 2 * (size_t)value.map->count : value.length;
    lr_buffer_put(out, is_map ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            lr_buffer_string(out, is_map && i % 2 == 1 ? "=" : ", ");
        LR_TRY(write_text(cx, items[i], depth + 1, out));
    }
    lr_buffer_put(out, is_map ? '}' : ']');
    return LR_OK;
}

static void write_binary_number(lr_value value, lr_buffer *out)
{
    char text[LR_NUMBER_SIZE];
    const char *end = value.type == LR_DOUBLE  ? lr_print_double(text, value.real)
                      : value.type == LR_FLOAT ? lr_print_float(text, (float)value.real)
                                               : lr_print_long(text, value.integer);
    lr_buffer_append(out, text, (size_t)(end - text));
}

static lr_status write_text(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_resolve(cx, &value));
    if (lr_is(value, LR_INTEGERS | LR_REALS)) {
        write_binary_number(value, out);
    } else if (lr_is(value, LR_A(STRING) | LR_A(ENUM) | LR_A(BYTES))) {
        lr_text text = lr_chars(value);
        if (value.type == LR_BYTES)
            LR_TRY(lr_utf8_decode(cx, text, &text));
        lr_buffer_text(out, text);
    } else if (lr_is(value, LR_TEMPORALS | LR_A(INSTANT))) {
        lr_temporal_write_text(value, out);
    } else if (lr_is(value, LR_A(DECIMAL) | LR_A(BIGINT))) {
        LR_TRY(lr_decimal_write(cx, value.decimal, out));
    } else if (lr_is(value, LR_SEQUENCES | LR_A(MAP))) {
        LR_TRY(write_collection(cx, value, depth, out));
    } else if (value.type == LR_JSON) {
        lr_json_write(cx, value.json, LR_JSON_ESCAPE_SEPARATORS, out);
    } else if (lr_is(value, LR_A(NULL) | LR_A(BOOLEAN) | LR_A(RECORD))) {
        LR_TRY(lr_json_write_value(cx, value, out));
    } else if (value.type == LR_CHAR && !U16_IS_SURROGATE(value.integer)) {
        lr_buffer_code_point(out, (uint16_t)value.integer);
    } else {
        return lr_reject(cx, "%s has no text",
                         value.type == LR_CHAR ? "half of a character" : "this value");
    }
    return lr_buffer_status(out);
}

lr_status lr_value_write_text(lr_context *cx, lr_value value, lr_buffer *out)
{
    return write_text(cx, value, 0, out);
}

lr_status lr_value_text(lr_context *cx, lr_value value, lr_text *out)
{
    if (value.type == LR_STRING) {
        *out = lr_chars(value);
        return LR_OK;
    }
    lr_buffer text = lr_scratch(cx);
    LR_TRY(write_text(cx, value, 0, &text));
    *out = lr_buffer_view(&text);
    return LR_OK;
}

const char *lr_value_describe(lr_context *cx, lr_value value)
{
    if (value.type == LR_NULL)
        return "null";
    if (lr_is_json(value, LR_JSON_NULL))
        return "JSON null";
    const char *type = value.type == LR_JSON ? "JSON value" : lr_type_name(value.type);
    lr_text text;
    if (lr_value_text(cx, value, &text) != LR_OK)
        return type;
    const char *description = lr_arena_printf(&cx->arena, "the %s `%.*s`%s", type, LR_SHOW(text),
                                              text.length > LR_SHOWN_BYTES ? "..." : "");
    return description ? description : type;
}
