#include "runtime/text/regex/scan_class.h"

#include "runtime/base/status.h"
#include "runtime/text/utf8.h"
#include "runtime/time/scan.h"

/* The members between the brackets, before any `^` is applied. */
typedef struct listed_members {
    bool ascii[LR_ASCII_END];
    lr_scan_class *out; /* for the ranges past ASCII */
} listed_members;

static bool add_range(listed_members *listed, uint32_t first, uint32_t last)
{
    for (; first <= last && first < LR_ASCII_END; first++)
        listed->ascii[first] = true;
    if (first > last)
        return true;
    lr_scan_class *out = listed->out;
    if (out->range_count == LR_MAX_WIDE_RANGES)
        return false;
    out->ranges[out->range_count++] = (lr_code_point_range){ first, last };
    return true;
}

static bool is_in_shorthand(char small_letter, char c)
{
    if (small_letter == 's')
        return c == ' ' || (c >= '\t' && c <= '\r');
    return lr_is_digit(c) || (small_letter == 'w' && (lr_is_letter(c) || c == '_'));
}

/* A capital letter stands for the complement. */
static bool add_shorthand(listed_members *listed, char letter)
{
    const bool is_complement = letter < 'a';
    for (size_t c = 0; c < LR_ASCII_END; c++)
        listed->ascii[c] |= is_in_shorthand((char)(letter | 0x20), (char)c) != is_complement;
    return !is_complement || add_range(listed, LR_ASCII_END, UINT32_MAX);
}

static bool read_character(lr_text *rest, uint32_t *out)
{
    static const struct {
        const char *escape;
        char character;
    } controls[] = { { "\\t", '\t' }, { "\\n", '\n' }, { "\\r", '\r' } };
    for (size_t i = 0; i < LR_COUNT(controls); i++) {
        *out = (uint8_t)controls[i].character;
        if (lr_scan_literal(rest, lr_text_of(controls[i].escape)))
            return true;
    }
    if (lr_scan_literal(rest, LR_TEXT("\\x{"))) {
        for (*out = 0; rest->length > 0 && lr_hex_digit(rest->data[0]) >= 0; lr_scan_skip(rest, 1))
            *out = *out * 16 + (uint32_t)lr_hex_digit(rest->data[0]);
        return lr_scan_literal(rest, LR_TEXT("}"));
    }
    if (rest->length == 0 || !(is_in_shorthand('w', rest->data[0]) || rest->data[0] == ' '))
        return false;
    *out = (uint8_t)rest->data[0];
    lr_scan_skip(rest, 1);
    return true;
}

static bool read_member(lr_text *rest, listed_members *listed)
{
    if (rest->length >= 2 && rest->data[0] == '\\' &&
        lr_text_has_char(LR_TEXT("dswDSW"), rest->data[1])) {
        const char letter = rest->data[1];
        lr_scan_skip(rest, 2);
        return add_shorthand(listed, letter);
    }
    uint32_t first = 0;
    if (!read_character(rest, &first))
        return false;
    uint32_t last = first;
    if (lr_scan_literal(rest, LR_TEXT("-")) && !read_character(rest, &last))
        return false;
    return add_range(listed, first, last);
}

bool lr_scan_class_read(lr_text translated, lr_scan_class *out)
{
    *out = (lr_scan_class){ 0 };
    listed_members listed = { .out = out };
    lr_text rest = translated;
    if (!lr_scan_literal(&rest, LR_TEXT("[")))
        return false;
    out->is_negated = lr_scan_literal(&rest, LR_TEXT("^"));
    while (!lr_text_is(rest, "]"))
        if (!read_member(&rest, &listed))
            return false;
    for (size_t c = 0; c < LR_ASCII_END; c++)
        lr_byte_set_place(&out->ascii, (uint8_t)c, listed.ascii[c] != out->is_negated);
    return true;
}

bool lr_scan_class_has(const lr_scan_class *members, uint32_t code_point)
{
    if (code_point < LR_ASCII_END)
        return lr_byte_set_has(&members->ascii, (uint8_t)code_point);
    bool is_listed = false;
    for (uint32_t i = 0; i < members->range_count; i++)
        is_listed |=
            code_point >= members->ranges[i].first && code_point <= members->ranges[i].last;
    return is_listed != members->is_negated;
}
