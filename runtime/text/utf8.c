#include "runtime/text/utf8.h"

#include <unicode/uchar.h>
#include <unicode/utf16.h>

enum { FIRST_FOUR_BYTE_LEAD = 0xF0, HASH_FACTOR = 31 };

/* The units that a byte adds to a text: all of a code point's are counted at its first. */
static size_t units_at(char byte)
{
    return (size_t)!U8_IS_TRAIL(byte) + ((uint8_t)byte >= FIRST_FOUR_BYTE_LEAD);
}

/* How many bytes, up to `maximum`, are seen to be ASCII when looking a word at a time. */
static size_t skip_ascii(lr_text text, size_t maximum)
{
    const size_t end = maximum < text.length ? maximum : text.length;
    size_t at = 0;
    while (at + sizeof(uint64_t) <= end && (lr_load64(text.data + at) & LR_HIGH_BITS) == 0)
        at += sizeof(uint64_t);
    return at;
}

size_t lr_utf8_length(lr_text text)
{
    size_t length = skip_ascii(text, text.length);
    for (size_t at = length; at < text.length; at++)
        length += !U8_IS_TRAIL(text.data[at]);
    return length;
}

size_t lr_utf8_offset(lr_text text, size_t code_points)
{
    size_t at = skip_ascii(text, code_points);
    for (size_t passed = at; passed < code_points && at < text.length; passed++)
        U8_FWD_1_UNSAFE(text.data, at);
    return at;
}

size_t lr_utf16_length(lr_text text)
{
    size_t length = skip_ascii(text, text.length);
    for (size_t at = length; at < text.length; at++)
        length += units_at(text.data[at]);
    return length;
}

bool lr_utf16_offset(lr_text text, size_t units, size_t *offset)
{
    size_t at = skip_ascii(text, units);
    size_t passed = at;
    while (passed < units && at < text.length) {
        passed += units_at(text.data[at]);
        if (passed <= units)
            U8_FWD_1_UNSAFE(text.data, at);
    }
    *offset = at;
    return passed <= units;
}

static int32_t first_unit(uint32_t code_point)
{
    return U_IS_BMP(code_point) ? (int32_t)code_point : U16_LEAD(code_point);
}

int32_t lr_utf16_compare(lr_text a, lr_text b)
{
    const size_t common = lr_utf8_common_prefix(a, b);
    if (common == a.length)
        return -(int32_t)lr_utf16_length(lr_text_slice(b, common, b.length));
    if (common == b.length)
        return (int32_t)lr_utf16_length(lr_text_slice(a, common, a.length));
    const uint32_t left = lr_utf8_next(a, &(size_t){ common });
    const uint32_t right = lr_utf8_next(b, &(size_t){ common });
    const int32_t difference = first_unit(left) - first_unit(right);
    return difference != 0 ? difference : U16_TRAIL(left) - U16_TRAIL(right);
}

int32_t lr_utf16_hash(lr_text text)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < text.length;) {
        const uint32_t code_point = lr_utf8_next(text, &at);
        hash = HASH_FACTOR * hash + (uint32_t)first_unit(code_point);
        if (!U_IS_BMP(code_point))
            hash = HASH_FACTOR * hash + U16_TRAIL(code_point);
    }
    return (int32_t)hash;
}

size_t lr_text_find(lr_text text, lr_text wanted, size_t from)
{
    if (from > text.length || wanted.length > text.length - from)
        return LR_NO_POSITION;
    if (wanted.length == 0)
        return from;
    /* `memmem` builds a table first, which only pays once the first byte has proved common. */
    enum { MAX_FALSE_STARTS = 8 };
    const char *next = text.data + from;
    const char *const starts_end = text.data + text.length - wanted.length + 1;
    for (uint32_t i = 0; i < MAX_FALSE_STARTS; i++, next++) {
        if (!(next = memchr(next, wanted.data[0], (size_t)(starts_end - next))))
            return LR_NO_POSITION;
        if (next[wanted.length - 1] == wanted.data[wanted.length - 1] &&
            (wanted.length <= 2 || memcmp(next, wanted.data, wanted.length) == 0))
            return (size_t)(next - text.data);
    }
    next = memmem(next, (size_t)(text.data + text.length - next), wanted.data, wanted.length);
    return next ? (size_t)(next - text.data) : LR_NO_POSITION;
}

size_t lr_utf8_common_prefix(lr_text a, lr_text b)
{
    size_t at = 0;
    while (at < a.length && at < b.length && a.data[at] == b.data[at])
        at++;
    while (at > 0 && at < a.length && U8_IS_TRAIL(a.data[at]))
        at--;
    return at;
}

bool lr_is_white_space(uint32_t code_point)
{
    return u_isWhitespace((UChar32)code_point);
}

static bool is_blank(uint32_t code_point)
{
    return code_point <= ' ' || u_isUWhiteSpace((UChar32)code_point);
}

lr_text lr_utf8_trim_slowly(lr_text text)
{
    size_t start = 0;
    size_t end = text.length;
    for (size_t at = start; at < end && is_blank(lr_utf8_next(text, &at));)
        start = at;
    for (size_t at = end; at > start && is_blank(lr_utf8_previous(text, &at));)
        end = at;
    return lr_text_slice(text, start, end);
}
