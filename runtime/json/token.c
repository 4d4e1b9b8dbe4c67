#include "runtime/json/token.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

static bool skip_any(lr_text text, size_t *at, char one, char other)
{
    const bool is_there = *at < text.length && (text.data[*at] == one || text.data[*at] == other);
    *at += is_there;
    return is_there;
}

static bool skip_digits(lr_text text, size_t *at)
{
    const size_t start = *at;
    while (*at < text.length && lr_is_digit(text.data[*at]))
        ++*at;
    return *at > start;
}

lr_json_number lr_json_number_kind(lr_text text)
{
    size_t at = 0;
    (void)skip_any(text, &at, '-', '-');
    if (!skip_any(text, &at, '0', '0') && !skip_digits(text, &at))
        return LR_JSON_NOT_A_NUMBER;
    if (at == text.length)
        return LR_JSON_INTEGER;
    if (skip_any(text, &at, '.', '.') && !skip_digits(text, &at))
        return LR_JSON_NOT_A_NUMBER;
    if (skip_any(text, &at, 'e', 'E')) {
        (void)skip_any(text, &at, '+', '-');
        if (!skip_digits(text, &at))
            return LR_JSON_NOT_A_NUMBER;
    }
    return at == text.length ? LR_JSON_REAL : LR_JSON_NOT_A_NUMBER;
}

static uint32_t unit_at(const char *escape)
{
    uint32_t unit = 0;
    for (size_t i = 2; i < 6; i++)
        unit = unit << 4 | (uint32_t)((escape[i] & 15) + 9 * (escape[i] >> 6));
    return unit;
}

const char *lr_json_decode_escape(const char *escape, char **out)
{
    static const char controls[128] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'
    };
    if (escape[1] != 'u') {
        const char control = controls[escape[1] & 127];
        *(*out)++ = (char)(control ? control : escape[1]);
        return escape + 2;
    }
    uint32_t code_point = unit_at(escape);
    if (U16_IS_LEAD(code_point)) {
        escape += 6;
        code_point = (uint32_t)U16_GET_SUPPLEMENTARY(code_point, unit_at(escape));
    }
    size_t length = 0;
    U8_APPEND_UNSAFE(*out, length, code_point);
    *out += length;
    return escape + 6;
}
