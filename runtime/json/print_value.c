/* Values as JSON, and as the text that Java gives them. Each needs the other: the text of a record
 * is JSON, and in JSON the key of a map is its text. */
#include "runtime/json/print.h"

#include "runtime/json/document.h"
#include "runtime/number/decimal.h"
#include "runtime/number/print.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/base64.h"
#include "runtime/time/print.h"

#include "runtime/text/charset.h"
#include <math.h>
#include <unicode/utf16.h>

enum {
    KEY_COPY_BYTES = 32, /* keys are padded to this, so that most need one move of a fixed size */
    /* What a cell may need beyond its key and its `length`. */
    CELL_SLACK = KEY_COPY_BYTES + LR_KERNEL_SLACK + LR_ISO_TIME_SIZE + LR_NUMBER_SIZE,
};

static lr_status write_value(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out);
static lr_status write_row(lr_context *cx, const lr_row *row, uint64_t depth, lr_buffer *out);

static void write_lazy_container(lr_value container, lr_buffer *out)
{
    const lr_json_document *document = container.document;
    if (!document->has_blanks) {
        lr_buffer_text(out, lr_lazy_text(container));
        return;
    }
    const char *text = document->text.data;
    const uint32_t closer = document->partners[container.length];
    for (uint32_t at = container.length; at < closer; at++) {
        const uint32_t start = lr_json_after(text, document->marks[at], true);
        lr_buffer_put(out, text[document->marks[at]]);
        if (start < document->marks[at + 1])
            lr_buffer_append(out, text + start,
                             lr_json_before(text, document->marks[at + 1], true) - start);
    }
    lr_buffer_put(out, text[document->marks[closer]]);
}

/* Many values can share one long text, so what they come to is checked while it is written. */
static inline lr_status check_length(lr_context *cx, const lr_buffer *out, size_t start)
{
    return out->length - start > cx->limits.record_memory ? lr_reject_limit(cx, record_memory)
                                                          : LR_OK;
}

static lr_status write_sequence(lr_context *cx, lr_value list, uint64_t depth, lr_buffer *out)
{
    const size_t opening = out->length;
    lr_buffer_put(out, '[');
    for (uint32_t i = 0; i < list.length; i++) {
        if (i > 0)
            lr_buffer_put(out, ',');
        LR_TRY(write_value(cx, list.items[i], depth, out));
        LR_TRY(check_length(cx, out, opening));
    }
    lr_buffer_put(out, ']');
    return LR_OK;
}

static lr_status write_as_string(lr_context *cx, lr_value value, lr_buffer *out)
{
    lr_text text;
    LR_TRY(lr_value_text(cx, value, &text));
    lr_json_write_string(cx, text, LR_JSON_PLAIN, out);
    return LR_OK;
}

static lr_status write_map(lr_context *cx, const lr_map *map, uint64_t depth, lr_buffer *out)
{
    const size_t opening = out->length;
    lr_buffer_put(out, '{');
    for (size_t i = 0; i < map->count; i++) {
        if (i > 0)
            lr_buffer_put(out, ',');
        LR_TRY(write_as_string(cx, map->entries[2 * i], out));
        lr_buffer_put(out, ':');
        LR_TRY(write_value(cx, map->entries[2 * i + 1], depth, out));
        LR_TRY(check_length(cx, out, opening));
    }
    lr_buffer_put(out, '}');
    return LR_OK;
}

static lr_status write_nested(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_descend(cx, value, depth));
    return value.type == LR_RECORD ? write_row(cx, value.record, depth + 1, out)
           : value.type == LR_MAP  ? write_map(cx, value.map, depth + 1, out)
                                   : write_sequence(cx, value, depth + 1, out);
}

/* A number from the input is copied only if it would be printed the same. */
static inline bool needs_respelling(lr_value lazy)
{
    return lazy.flags & LR_MAY_RESPELL && lazy.chars[0] != '"' && lazy.chars[0] <= '9';
}

/* Writes the commonest values where there is room for CELL_SLACK bytes and `spare` more. NULL
 * leaves it to the caller. */
static LR_ALWAYS_INLINE char *print_simple(const lr_context *cx, const lr_value *cell, char *out,
                                           size_t spare)
{
    const lr_value value = *cell;
    if (value.type == LR_STRING) {
        *out++ = '"';
        if (value.length > spare ||
            cx->kernels->copy_plain_json(lr_chars(value), out) != value.length)
            return NULL;
        out[value.length] = '"';
        return out + value.length + 1;
    }
    if (value.type == LR_LAZY_SCALAR)
        return value.length > spare || needs_respelling(value)
                   ? NULL
                   : mempcpy(out, value.chars, value.length);
    switch (value.type) {
    case LR_NULL:
        return mempcpy(out, "null", 4);
    case LR_BOOLEAN:
        return (char *)mempcpy(out, value.integer ? "true" : "false", 5) - (value.integer != 0);
    case LR_SHORT:
    case LR_INT:
    case LR_LONG:
        return lr_print_long(out, value.integer);
    case LR_FLOAT:
        return isfinite(value.real) ? lr_print_float(out, (float)value.real) : NULL;
    case LR_DOUBLE:
        return isfinite(value.real) ? lr_print_double(out, value.real) : NULL;
    case LR_DATE:
    case LR_TIME:
    case LR_DATETIME:
    case LR_TIMESTAMP:
    case LR_INSTANT:
        *out = '"';
        out = lr_print_iso_time(out + 1, value);
        *out = '"';
        return out + 1;
    default:
        return NULL;
    }
}

static inline size_t simple_size(lr_value value)
{
    return CELL_SLACK + (lr_is(value, LR_A(STRING) | LR_A(LAZY_SCALAR)) ? value.length : 0);
}

static lr_status write_other(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    switch (value.type) {
    case LR_LAZY_SCALAR:
        LR_TRY(lr_value_resolve_lazy(cx, &value));
        return write_value(cx, value, depth, out);
    case LR_LAZY_CONTAINER:
        write_lazy_container(value, out);
        return LR_OK;
    case LR_JSON:
        lr_json_write(cx, value.json, LR_JSON_PLAIN, out);
        return LR_OK;
    case LR_BIGINT:
    case LR_DECIMAL:
        return lr_decimal_write_plain(cx, value.decimal, out);
    case LR_BYTES:
        lr_buffer_put(out, '"');
        lr_base64_encode(lr_chars(value), out);
        lr_buffer_put(out, '"');
        return LR_OK;
    default:
        return lr_is(value, LR_CONTAINERS) ? write_nested(cx, value, depth, out)
                                           : write_as_string(cx, value, out);
    }
}

static LR_NEVER_INLINE lr_status write_value(lr_context *cx, lr_value value, uint64_t depth,
                                             lr_buffer *out)
{
    char *start = lr_buffer_reserve(out, simple_size(value));
    if (!start)
        return LR_NOMEM;
    const char *end = print_simple(cx, &value, start, SIZE_MAX);
    if (!end)
        return write_other(cx, value, depth, out);
    out->length += (size_t)(end - start);
    return LR_OK;
}

lr_status lr_json_write_value(lr_context *cx, lr_value value, lr_buffer *out)
{
    LR_TRY(write_value(cx, value, 0, out));
    return lr_buffer_status(out);
}

static const uint64_t key_of_name;

/* `,"name":`, ready to copy. */
static const lr_text *key_of(lr_context *cx, const lr_name *name)
{
    lr_text *key = lr_shapes_cached(&cx->shapes, (uintptr_t)name, &key_of_name);
    if (key)
        return key;
    lr_buffer text = lr_scratch(cx);
    lr_buffer_put(&text, ',');
    lr_json_write_string(cx, name->text, LR_JSON_PLAIN, &text);
    lr_buffer_put(&text, ':');
    key = lr_arena_array(&cx->shapes.arena, 1, sizeof *key + text.length + KEY_COPY_BYTES);
    if (!key || text.failed)
        return NULL;
    *key = (lr_text){ memcpy(key + 1, text.data, text.length), text.length };
    lr_shapes_cache(&cx->shapes, (uintptr_t)name, &key_of_name, key);
    return key;
}

static LR_NEVER_INLINE const lr_text *spell_keys(lr_context *cx, const lr_shape *shape)
{
    lr_text *keys = lr_arena_alloc(&cx->shapes.arena, shape->width * sizeof *keys);
    for (uint32_t slot = 0; keys && slot < shape->width; slot++) {
        const lr_text *key = key_of(cx, shape->names[slot]);
        if (!key)
            return NULL;
        keys[slot] = *key;
    }
    return ((lr_shape *)shape)->json_keys = keys;
}

/* Writes cells with their keys for as long as they are simple and have room. Gives how many. */
static LR_ALWAYS_INLINE size_t write_simple_cells(const lr_context *cx, const lr_text *keys,
                                                  const lr_value *cells, size_t count,
                                                  lr_buffer *out)
{
    if (out->capacity - out->length <= CELL_SLACK)
        return 0;
    char *end = out->data + out->length;
    const char *const limit = out->data + out->capacity - CELL_SLACK;
    size_t done = 0;
    for (; done < count && end < limit && keys[done].length <= KEY_COPY_BYTES; done++) {
        memcpy(end, keys[done].data, KEY_COPY_BYTES);
        char *next = print_simple(cx, &cells[done], end + keys[done].length, (size_t)(limit - end));
        if (LR_UNLIKELY(!next))
            break;
        end = next;
    }
    out->length = (size_t)(end - out->data);
    return done;
}

static lr_status write_row(lr_context *cx, const lr_row *row, uint64_t depth, lr_buffer *out)
{
    const uint32_t width = lr_row_width(row);
    const lr_text *keys = row->shape->json_keys;
    if (LR_UNLIKELY(!keys) && !(keys = spell_keys(cx, row->shape)))
        return LR_NOMEM;
    const size_t opening = out->length;
    if (width == 0)
        lr_buffer_put(out, ',');
    for (size_t slot = 0; slot < width; slot++) {
        slot += write_simple_cells(cx, keys + slot, row->cells + slot, width - slot, out);
        if (LR_LIKELY(slot == width))
            break;
        lr_buffer_text(out, keys[slot]);
        LR_TRY(write_value(cx, row->cells[slot], depth, out));
        LR_TRY(check_length(cx, out, opening));
    }
    lr_buffer_put(out, '}');
    LR_TRY(lr_buffer_status(out));
    out->data[opening] = '{'; /* in place of the first key's comma */
    return LR_OK;
}

lr_status lr_json_write_row(lr_context *cx, const lr_row *row, lr_buffer *out)
{
    return write_row(cx, row, 0, out);
}

/* ---- As text ---- */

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
