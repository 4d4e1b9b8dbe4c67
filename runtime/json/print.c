/* JSON strings and trees as text. */
#include "runtime/json/print.h"

#include "runtime/simd/kernels.h"

enum { LONGEST_ESCAPE = 6 };

static void write_escape(uint32_t code_point, lr_buffer *out)
{
    static const char letters[] = { ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                    ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\' };
    static const char hex[] = "0123456789abcdef";
    if (code_point < sizeof letters && letters[code_point]) {
        lr_buffer_append(out, (char[]){ '\\', letters[code_point] }, 2);
        return;
    }
    const char escape[LONGEST_ESCAPE] = { '\\',
                                          'u',
                                          hex[code_point >> 12],
                                          hex[code_point >> 8 & 15],
                                          hex[code_point >> 4 & 15],
                                          hex[code_point & 15] };
    lr_buffer_append(out, escape, sizeof escape);
}

static void write_plainly(const lr_context *cx, lr_text text, lr_buffer *out)
{
    for (;;) {
        char *end = lr_buffer_reserve(out, text.length + LR_KERNEL_SLACK);
        if (!end)
            return;
        const size_t plain = cx->kernels->copy_plain_json(text, end);
        out->length += plain;
        if (plain == text.length)
            return;
        write_escape((uint8_t)text.data[plain], out);
        text = lr_text_slice(text, plain + 1, text.length);
    }
}

static void write_in_style(const lr_context *cx, lr_text text, uint32_t style, lr_buffer *out)
{
    size_t written = 0;
    for (size_t at = 0; at < text.length; at++) {
        const lr_text rest = lr_text_slice(text, at, text.length);
        const char c = text.data[at];
        const bool is_html = style & LR_JSON_ESCAPE_HTML && c && strchr("<>&='", c);
        const bool is_separator =
            style & LR_JSON_ESCAPE_SEPARATORS && (lr_text_starts_with(rest, LR_TEXT("\u2028")) ||
                                                  lr_text_starts_with(rest, LR_TEXT("\u2029")));
        if (is_html || is_separator) {
            write_plainly(cx, lr_text_slice(text, written, at), out);
            write_escape(is_html ? (uint32_t)c : 0x2028U + (rest.data[2] & 1), out);
            written = at + (is_html ? 1 : 3);
        }
    }
    write_plainly(cx, lr_text_slice(text, written, text.length), out);
}

void lr_json_write_string(const lr_context *cx, lr_text text, uint32_t style, lr_buffer *out)
{
    lr_buffer_put(out, '"');
    const bool may_have_separator = style & LR_JSON_ESCAPE_SEPARATORS && text.length > 0 &&
                                    memchr(text.data, "\u2028"[0], text.length);
    if (may_have_separator || (style & LR_JSON_ESCAPE_HTML && text.length > 0))
        write_in_style(cx, text, style, out);
    else
        write_plainly(cx, text, out);
    lr_buffer_put(out, '"');
}

static void write_object(const lr_context *cx, const lr_json *node, uint32_t style, lr_buffer *out)
{
    lr_buffer_put(out, '{');
    bool is_first = true;
    for (uint32_t i = 0; i < node->length && !out->failed; i++) {
        const lr_json_member *member = &node->members[i];
        if (style & LR_JSON_OMIT_NULL_MEMBERS && member->value.kind == LR_JSON_NULL)
            continue;
        if (!is_first)
            lr_buffer_put(out, ',');
        is_first = false;
        lr_json_write_string(cx, member->key, style, out);
        lr_buffer_put(out, ':');
        lr_json_write(cx, &member->value, style, out);
    }
    lr_buffer_put(out, '}');
}

void lr_json_write(const lr_context *cx, const lr_json *node, uint32_t style, lr_buffer *out)
{
    switch (node->kind) {
    case LR_JSON_OBJECT:
        write_object(cx, node, style, out);
        break;
    case LR_JSON_ARRAY:
        lr_buffer_put(out, '[');
        for (uint32_t i = 0; i < node->length && !out->failed; i++) {
            if (i > 0)
                lr_buffer_put(out, ',');
            lr_json_write(cx, &node->items[i], style, out);
        }
        lr_buffer_put(out, ']');
        break;
    case LR_JSON_STRING:
        lr_json_write_string(cx, lr_json_chars(node), style, out);
        break;
    case LR_JSON_NUMBER:
        lr_buffer_text(out, lr_json_chars(node));
        break;
    default:
        lr_buffer_string(out, node->kind == LR_JSON_NULL   ? "null"
                              : node->kind == LR_JSON_TRUE ? "true"
                                                           : "false");
    }
}
