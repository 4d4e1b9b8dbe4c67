#include "runtime/text/case.h"

#include "runtime/text/utf8.h"

#include <unicode/ucasemap.h>
#include <unicode/uchar.h>

#define EACH_BYTE(byte) ((uint64_t)(byte)*0x0101010101010101U)

enum { CASE_BIT = 0x20, LETTERS = 26, WORD = sizeof(uint64_t), HALF_WORD = sizeof(uint32_t) };

typedef int32_t case_mapping(const UCaseMap *map, char *out, int32_t capacity, const char *text,
                             int32_t length, UErrorCode *error);

static void close_map(void *state)
{
    ucasemap_close(*(UCaseMap **)state);
}

static const lr_local_kind map_kind = { sizeof(UCaseMap *), close_map };

static lr_status map_unicode(lr_context *cx, case_mapping *mapping, lr_text text, lr_text *out)
{
    UErrorCode error = U_ZERO_ERROR;
    UCaseMap **map = lr_context_local(cx, &map_kind);
    if (map && !*map)
        *map = ucasemap_open("", 0, &error);
    if (!map || !*map || text.length > INT32_MAX)
        return LR_NOMEM;

    /* If the result does not fit, ICU gives its length, and a second try has room for that. */
    int32_t length = (int32_t)text.length;
    do {
        char *mapped = lr_arena_alloc(&cx->arena, (size_t)length);
        if (!mapped)
            return LR_NOMEM;
        error = U_ZERO_ERROR;
        length = mapping(*map, mapped, length, text.data, (int32_t)text.length, &error);
        *out = (lr_text){ mapped, (size_t)length };
    } while (error == U_BUFFER_OVERFLOW_ERROR);
    return U_FAILURE(error) ? LR_NOMEM : LR_OK;
}

/* The case bit of each byte of an ASCII word that is one of the letters from `a` on. */
static LR_ALWAYS_INLINE uint64_t case_bits(uint64_t word, char a)
{
    const uint64_t from_a = word + EACH_BYTE(LR_ASCII_END - a);
    const uint64_t past_z = word + EACH_BYTE(LR_ASCII_END - a - LETTERS);
    return (from_a & ~past_z & LR_HIGH_BITS) / (LR_ASCII_END / CASE_BIT);
}

/* Loads the last eight bytes of the text. For a shorter text, it gives a word that has each of its
 * bytes somewhere. */
static LR_ALWAYS_INLINE uint64_t last_bytes(lr_text text)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.length >= WORD)
        return lr_load64(bytes + text.length - WORD);
    if (text.length >= HALF_WORD)
        return (uint64_t)lr_load32(bytes) << 32 | lr_load32(bytes + text.length - HALF_WORD);
    if (text.length > 0)
        return (uint64_t)bytes[0] << 16 | (uint64_t)bytes[text.length / 2] << 8 |
               bytes[text.length - 1];
    return 0;
}

static LR_ALWAYS_INLINE void flip_word(const char *from, char *to, char a)
{
    const uint64_t word = lr_load64(from) ^ case_bits(lr_load64(from), a);
    memcpy(to, &word, WORD);
}

static LR_ALWAYS_INLINE void flip_ascii(lr_text text, char *out, char a)
{
    if (text.length < WORD) {
        for (size_t at = 0; at < text.length; at++)
            out[at] = (char)(text.data[at] ^ ((uint8_t)(text.data[at] - a) < LETTERS) * CASE_BIT);
        return;
    }
    for (size_t at = 0; at + WORD < text.length; at += WORD)
        flip_word(text.data + at, out + at, a);
    flip_word(text.data + text.length - WORD, out + text.length - WORD, a);
}

/* `a` is the first letter of the case that must go. */
static LR_ALWAYS_INLINE lr_status change_case(lr_context *cx, case_mapping *mapping, char a,
                                              lr_text text, lr_text *out)
{
    uint64_t seen = last_bytes(text);
    uint64_t changes = case_bits(seen, a);
    for (size_t at = 0; at + WORD < text.length; at += WORD) {
        seen |= lr_load64(text.data + at);
        changes |= case_bits(lr_load64(text.data + at), a);
    }
    if (LR_UNLIKELY(seen & LR_HIGH_BITS))
        return map_unicode(cx, mapping, text, out);
    if (changes == 0) {
        *out = text;
        return LR_OK;
    }
    char *changed = lr_arena_alloc(&cx->arena, text.length);
    if (!changed)
        return LR_NOMEM;
    flip_ascii(text, changed, a);
    *out = (lr_text){ changed, text.length };
    return LR_OK;
}

lr_status lr_upper_case(lr_context *cx, lr_text text, lr_text *out)
{
    return change_case(cx, ucasemap_utf8ToUpper, 'a', text, out);
}

lr_status lr_lower_case(lr_context *cx, lr_text text, lr_text *out)
{
    return change_case(cx, ucasemap_utf8ToLower, 'A', text, out);
}

uint32_t lr_fold_case(uint32_t code_point)
{
    if (code_point < LR_ASCII_END)
        return code_point - 'A' < LETTERS ? code_point | CASE_BIT : code_point;
    return (uint32_t)u_tolower(u_toupper((UChar32)code_point));
}

static int32_t compare_units(uint32_t left, uint32_t right)
{
    char bytes[2][U8_MAX_LENGTH];
    size_t lengths[2] = { 0, 0 };
    U8_APPEND_UNSAFE(bytes[0], lengths[0], left);
    U8_APPEND_UNSAFE(bytes[1], lengths[1], right);
    return lr_utf16_compare((lr_text){ bytes[0], lengths[0] }, (lr_text){ bytes[1], lengths[1] });
}

int32_t lr_compare_ignoring_case(lr_text a, lr_text b)
{
    size_t in_a = 0;
    size_t in_b = 0;
    while (in_a < a.length && in_b < b.length) {
        const uint32_t left = lr_fold_case(lr_utf8_next(a, &in_a));
        const uint32_t right = lr_fold_case(lr_utf8_next(b, &in_b));
        if (left != right)
            return compare_units(left, right);
    }
    return lr_utf16_compare(lr_text_slice(a, in_a, a.length), lr_text_slice(b, in_b, b.length));
}
