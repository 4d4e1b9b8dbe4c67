#include "runtime/text/escape.h"

#include "runtime/text/utf8.h"

#include <unicode/utf16.h>

enum { UNIT_DIGITS = 4, MAX_OCTAL_DIGITS = 3 };

int32_t lr_read_hex(lr_text text, size_t *at, size_t digits)
{
    if (text.length - *at < digits)
        return -1;
    int32_t number = 0;
    for (size_t i = 0; i < digits; i++) {
        const int32_t digit = lr_hex_digit(text.data[*at + i]);
        if (digit < 0)
            return -1;
        number = number * 16 + digit;
    }
    *at += digits;
    return number;
}

int32_t lr_read_unicode_escape(lr_text text, size_t *at)
{
    const lr_text opening = LR_TEXT("\\u");
    const int32_t lead = lr_read_hex(text, at, UNIT_DIGITS);
    if (!U16_IS_LEAD(lead) || !lr_text_starts_with(lr_text_slice(text, *at, text.length), opening))
        return lead;
    size_t after = *at + opening.length;
    const int32_t trail = lr_read_hex(text, &after, UNIT_DIGITS);
    if (!U16_IS_TRAIL(trail))
        return lead;
    *at = after;
    return U16_GET_SUPPLEMENTARY(lead, trail);
}

int32_t lr_read_octal(lr_text text, size_t *at)
{
    const size_t start = *at;
    int32_t number = 0;
    for (; *at < text.length && *at - start < MAX_OCTAL_DIGITS; ++*at) {
        const int32_t digit = text.data[*at] - '0';
        if (digit < 0 || digit >= 8 || number * 8 > UINT8_MAX)
            break;
        number = number * 8 + digit;
    }
    return *at > start ? number : -1;
}

/* What follows a backslash; -1 for a bad \u. */
static int32_t read_escape(lr_text text, size_t *at)
{
    const int32_t octal = lr_read_octal(text, at);
    if (octal >= 0)
        return octal;
    const uint32_t letter = lr_utf8_next(text, at);
    switch (letter) {
    case 'b':
        return '\b';
    case 't':
        return '\t';
    case 'n':
        return '\n';
    case 'f':
        return '\f';
    case 'r':
        return '\r';
    case 'u':
        while (*at < text.length && text.data[*at] == 'u')
            ++*at;
        return lr_read_unicode_escape(text, at);
    default:
        return (int32_t)letter;
    }
}

lr_status lr_unescape_java(lr_context *cx, lr_text text, lr_text *out)
{
    const lr_text backslash = LR_TEXT("\\");
    lr_buffer plain = lr_scratch(cx);
    size_t at = 0;
    for (size_t next; (next = lr_text_find(text, backslash, at)) != LR_NO_POSITION;) {
        lr_buffer_text(&plain, lr_text_slice(text, at, next));
        at = next + 1;
        if (at == text.length)
            break;
        const int32_t code_point = read_escape(text, &at);
        if (code_point < 0)
            return lr_reject(cx, "`\\u` needs four hexadecimal digits in `%.*s`", LR_SHOW(text));
        if (U_IS_SURROGATE(code_point))
            return lr_reject(cx, "`\\u%X` is only half a character", (uint32_t)code_point);
        lr_buffer_code_point(&plain, (uint32_t)code_point);
    }
    if (at > 0)
        lr_buffer_text(&plain, lr_text_slice(text, at, text.length));
    *out = at > 0 ? lr_buffer_view(&plain) : text;
    return lr_buffer_status(&plain);
}
