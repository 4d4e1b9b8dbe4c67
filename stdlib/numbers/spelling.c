#include "stdlib/numbers/spelling.h"

#include "runtime/text/utf8.h"

#include <unicode/uchar.h>

enum {
    GROUP_DIGITS = 3,
    INDIAN_GROUP_DIGITS = 2,

    /* No locale uses these two in another way, so they hold in all. */
    ARABIC_POINT = 0x066B,
    ARABIC_SEPARATOR = 0x066C,
};

/* The ASCII character that stands for this one, if there is one. */
static uint32_t fold(uint32_t c)
{
    switch (c) {
    case U'\u00A0':
    case U'\u2007':
    case U'\u2009':
    case U'\u202F':
        return ' ';
    case U'\u02BC':
    case U'\u2019':
        return '\'';
    case U'\u2013':
    case U'\u2212':
    case U'\uFF0D':
        return '-';
    case U'\uFF0B':
        return '+';
    case U'\uFF0C':
        return ',';
    case U'\uFF0E':
        return '.';
    default:
        return u_isdigit((UChar32)c) ? '0' + (uint32_t)u_charDigitValue((UChar32)c) : c;
    }
}

/* The folded character at `*at`, which moves past it; UINT32_MAX at the end. */
static LR_ALWAYS_INLINE uint32_t next_mark(lr_text text, size_t *at)
{
    if (*at == text.length)
        return UINT32_MAX;
    if (LR_LIKELY((uint8_t)text.data[*at] < LR_ASCII_END))
        return (uint8_t)text.data[(*at)++];
    return fold(lr_utf8_next(text, at));
}

uint32_t lr_number_mark(const char *symbol)
{
    size_t at = 0;
    return symbol[0] ? next_mark(lr_text_of(symbol), &at) : 0;
}

/* Locales that write from right to left put invisible marks around a sign. */
static void skip_direction_marks(lr_text *text)
{
    for (size_t at = 0; text->length > 0 && (uint8_t)text->data[0] >= LR_ASCII_END; at = 0) {
        if (!u_hasBinaryProperty((UChar32)lr_utf8_next(*text, &at), UCHAR_BIDI_CONTROL))
            return;
        *text = lr_text_slice(*text, at, text->length);
    }
}

bool lr_take_number_sign(lr_text *text)
{
    skip_direction_marks(text);
    size_t at = 0;
    const uint32_t sign = next_mark(*text, &at);
    if (sign != '-' && sign != '+')
        return false;
    *text = lr_text_slice(*text, at, text->length);
    skip_direction_marks(text);
    return sign == '-';
}

/* ---- Reading. The plain spelling is never longer than the text. ---- */

typedef struct reader {
    lr_text text;
    uint32_t mark; /* the character at hand */
    size_t mark_at;
    size_t at; /* after it */
    char *out;
} reader;

static LR_ALWAYS_INLINE void advance(reader *r)
{
    r->mark_at = r->at;
    r->mark = next_mark(r->text, &r->at);
}

static bool is_digit_mark(uint32_t mark)
{
    return mark >= '0' && mark <= '9';
}

static LR_ALWAYS_INLINE size_t move_digits(reader *r)
{
    const char *start = r->out;
    for (; is_digit_mark(r->mark); advance(r))
        *r->out++ = (char)r->mark;
    return (size_t)(r->out - start);
}

static bool is_among(uint32_t mark, const uint32_t *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (marks[i] == mark)
            return mark != 0;
    return false;
}

static bool is_before_digit(const reader *r)
{
    size_t at = r->at;
    return is_digit_mark(next_mark(r->text, &at));
}

/* Tells whether the groups of the whole part, if it has any, are of the right sizes. */
static LR_ALWAYS_INLINE bool move_whole_part(reader *r, const lr_number_spelling *spelling)
{
    const bool starts_with_zero = r->mark == '0';
    const size_t first = move_digits(r);
    const uint32_t separator = r->mark;
    if (first == 0 || !is_before_digit(r) ||
        (separator != ARABIC_SEPARATOR &&
         !is_among(separator, spelling->separators, LR_MAX_SEPARATORS)))
        return true;
    advance(r);
    size_t last = move_digits(r);
    const size_t inner =
        spelling->may_group_in_twos && last == INDIAN_GROUP_DIGITS ? last : GROUP_DIGITS;
    while (r->mark == separator && is_before_digit(r)) {
        if (last != inner)
            return false;
        advance(r);
        last = move_digits(r);
    }
    return !starts_with_zero && first <= inner && last == GROUP_DIGITS;
}

static LR_ALWAYS_INLINE void move_exponent(reader *r)
{
    if (r->mark != 'E' && r->mark != 'e')
        return;
    reader ahead = *r;
    *ahead.out++ = 'E';
    advance(&ahead);
    if (ahead.mark == '-' || ahead.mark == '+') {
        *ahead.out++ = (char)ahead.mark;
        advance(&ahead);
    }
    if (move_digits(&ahead) > 0)
        *r = ahead;
}

const char *lr_respell_number(lr_context *cx, const lr_number_spelling *spelling, lr_text text,
                              lr_buffer *plain)
{
    char *start = lr_buffer_reserve(plain, text.length);
    if (!start)
        return NULL;
    reader r = { text, .out = start };
    advance(&r);
    if (!move_whole_part(&r, spelling))
        return "its separators of thousands are in the wrong places";
    bool has_digits = r.out > start;
    if (r.mark == ARABIC_POINT || is_among(r.mark, spelling->points, LR_COUNT(spelling->points))) {
        *r.out++ = '.';
        advance(&r);
        has_digits |= move_digits(&r) > 0;
    }
    if (!has_digits)
        return "it does not start with a digit";
    move_exponent(&r);
    plain->length += (size_t)(r.out - start);
    if (r.mark_at == text.length)
        return NULL;
    const char *problem = lr_arena_printf(&cx->arena, "`%.*s` is left over",
                                          LR_SHOW(lr_text_slice(text, r.mark_at, text.length)));
    plain->failed |= !problem;
    return problem;
}
