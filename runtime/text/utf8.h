/* Walking and measuring text, which must be valid UTF-8. Offsets count bytes. Java counts UTF-16
 * units, of which a code point past U+FFFF is two. */
#pragma once

#include "runtime/base/slice.h"

#include <unicode/utf8.h>

enum { LR_ASCII_END = 0x80 };
#define LR_HIGH_BITS 0x8080808080808080U
#define LR_NO_POSITION SIZE_MAX

static inline bool lr_is_ascii(lr_text text)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + sizeof seen <= text.length; at += sizeof seen)
        seen |= lr_load64(text.data + at);
    for (; at < text.length; at++)
        seen |= (uint8_t)text.data[at];
    return (seen & LR_HIGH_BITS) == 0;
}

/* The code point that starts at `*at`, which moves past it. */
static inline uint32_t lr_utf8_next(lr_text text, size_t *at)
{
    UChar32 code_point;
    U8_NEXT_UNSAFE(text.data, *at, code_point);
    return (uint32_t)code_point;
}

/* The code point that ends at `*at`, which moves back to its start. */
static inline uint32_t lr_utf8_previous(lr_text text, size_t *at)
{
    UChar32 code_point;
    U8_PREV_UNSAFE(text.data, *at, code_point);
    return (uint32_t)code_point;
}

/* In code points. */
size_t lr_utf8_length(lr_text text);

/* The offset after that many code points, or the end. */
size_t lr_utf8_offset(lr_text text, size_t code_points);

size_t lr_utf16_length(lr_text text);

/* The offset after that many units, or the end. If that is in the middle of a code point, gives
 * false and the offset of its start. */
bool lr_utf16_offset(lr_text text, size_t units, size_t *offset);

/* Java's `compareTo`: the difference of the first unequal units, or else of the lengths. */
int32_t lr_utf16_compare(lr_text a, lr_text b);

/* Java's `hashCode`. */
int32_t lr_utf16_hash(lr_text text);

/* The first offset of `wanted` at or after `from`, or LR_NO_POSITION. */
size_t lr_text_find(lr_text text, lr_text wanted, size_t from);

/* How many bytes of whole code points both start with. */
size_t lr_utf8_common_prefix(lr_text a, lr_text b);

/* Java's `isWhitespace`, which leaves out the no-break spaces. */
bool lr_is_white_space(uint32_t code_point);

lr_text lr_utf8_trim_slowly(lr_text text);

/* Strips from both ends what lr_text_trim does, and Unicode's other white space, such as U+00A0. */
static inline lr_text lr_utf8_trim(lr_text text)
{
    const bool is_plain =
        text.length > 0 && (int8_t)text.data[0] > ' ' && (int8_t)text.data[text.length - 1] > ' ';
    return is_plain ? text : lr_utf8_trim_slowly(text);
}
