#include "runtime/number/parse.h"

#include "runtime/number/powers.h"
#include "runtime/number/print.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* ---- Digits ---- */

static inline bool is_eight_digits(uint64_t chars)
{
    const uint64_t above_nine = chars + EACH_BYTE(0x7f - '9');
    const uint64_t below_zero = chars - EACH_BYTE('0');
    return ((above_nine | below_zero) & EACH_BYTE(0x80)) == 0;
}

/* Joins neighbours three times over: digits into pairs, pairs into fours, fours into the whole. */
static inline uint64_t eight_digits(uint64_t chars)
{
    const uint64_t ones = chars - EACH_BYTE('0');
    const uint64_t pairs = (ones * 10 + (ones >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    const uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (uint32_t)(fours * 10000 + (fours >> 32));
}

/* A text of one to eight bytes as the end of a word, after as many zero digits as fill it up. */
static LR_ALWAYS_INLINE uint64_t load_padded(lr_text text)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    const size_t last = text.length - 1;
    const uint64_t chars = text.length >= sizeof(uint32_t)
                               ? lr_load32(bytes) | (uint64_t)lr_load32(bytes + last - 3)
                                                        << 8 * (last - 3)
                               : bytes[0] | (uint64_t)bytes[last / 2] << 8 * (last / 2) |
                                     (uint64_t)bytes[last] << 8 * last;
    return chars << 8 * (7 - last) | EACH_BYTE('0') >> 8 >> 8 * last;
}

static LR_ALWAYS_INLINE bool fits_word(lr_text text)
{
    return text.length - 1 < sizeof(uint64_t);
}

/* Appends a run of digits to the number, which may wrap, and gives where the run ends. */
static LR_ALWAYS_INLINE const char *read_digits(const char *at, const char *end, uint64_t *number)
{
    uint64_t sum = *number;
    for (; end - at >= 8 && is_eight_digits(lr_load64(at)); at += 8)
        sum = sum * lr_power_of_ten(8) + eight_digits(lr_load64(at));
    for (; at < end && lr_is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *number = sum;
    return at;
}

/* Removes a sign, and tells whether it was a minus. */
static inline bool take_sign(lr_text *text)
{
    if (text->length == 0 || (text->data[0] != '-' && text->data[0] != '+'))
        return false;
    text->length--;
    return *text->data++ == '-';
}

/* ---- Integers ---- */

static inline bool give_sign(uint64_t magnitude, bool negative, int64_t *out)
{
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static LR_NEVER_INLINE bool parse_any_long(lr_text text, int64_t *out)
{
    const bool negative = take_sign(&text);
    while (LR_UNLIKELY(text.length > LR_WORD_DIGITS) && text.data[0] == '0')
        text = lr_text_slice(text, 1, text.length);
    if (text.length == 0 || text.length > LR_WORD_DIGITS)
        return false;
    const char *end = text.data + text.length;
    uint64_t magnitude = 0;
    return read_digits(text.data, end, &magnitude) == end && give_sign(magnitude, negative, out);
}

/* Most numbers in data are short and have no sign, and are read as one word without a loop. */
bool lr_parse_long(lr_text text, int64_t *out)
{
    const uint64_t chars = fits_word(text) ? load_padded(text) : 0;
    if (!is_eight_digits(chars))
        return parse_any_long(text, out);
    *out = (int64_t)eight_digits(chars);
    return true;
}

bool lr_parse_long_in_radix(lr_text text, int32_t radix, int64_t *out)
{
    const bool negative = take_sign(&text);
    if (text.length == 0 || radix < 2 || radix > 36)
        return false;
    uint64_t magnitude = 0;
    for (size_t at = 0; at < text.length;) {
        UChar32 c;
        U8_NEXT(text.data, at, text.length, c);
        const int32_t digit = U_IS_BMP(c) ? u_digit(c, (int8_t)radix) : -1;
        if (digit < 0 || __builtin_mul_overflow(magnitude, radix, &magnitude) ||
            __builtin_add_overflow(magnitude, digit, &magnitude))
            return false;
    }
    return give_sign(magnitude, negative, out);
}

/* ---- Floats and doubles. `bits` is the size of the significand: FLT_ or DBL_MANT_DIG. ---- */

/* Reads what follows the `e` or `p`. One too large for any text to offset is cut short. */
static bool read_exponent(lr_text text, int64_t *out)
{
    const int64_t beyond_any_text = INT64_C(1) << 40;
    const bool negative = take_sign(&text);
    int64_t exponent = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!lr_is_digit(text.data[i]))
            return false;
        if (exponent < beyond_any_text)
            exponent = exponent * 10 + (text.data[i] - '0');
    }
    *out = negative ? -exponent : exponent;
    return text.length > 0;
}

/* The method of Eisel and Lemire: multiply by 128 bits of the power. The product is short of the
 * truth by less than 2, which only matters next to a tie. False there, and outside normal numbers.
 */
static LR_ALWAYS_INLINE bool round_wide_product(uint64_t digits, int64_t exponent, int32_t bits,
                                                double *out)
{
    if (digits == 0 || exponent < LR_MIN_POWER || exponent > LR_MAX_POWER)
        return false;
    const int32_t padding = __builtin_clzll(digits);
    const lr_uint128 product =
        lr_power_times(lr_powers[exponent - LR_MIN_POWER], digits << padding);
    const int32_t spare = 127 + (int32_t)(product >> 127) - bits;
    const lr_uint128 half = (lr_uint128)1 << (spare - 1);
    const lr_uint128 dropped = product & (2 * half - 1);
    if (half - dropped <= 2)
        return false;

    const int32_t scale = lr_log2_of_power_of_ten((int32_t)exponent) - 63 - padding + spare;
    const bool is_float = bits == FLT_MANT_DIG;
    if (scale + bits < (is_float ? FLT_MIN_EXP : DBL_MIN_EXP) ||
        scale + bits >= (is_float ? FLT_MAX_EXP : DBL_MAX_EXP))
        return false;

    /* Adding to the exponent's field multiplies by a power of two. */
    const double significand = (double)((int64_t)(product >> spare) + (dropped > half));
    const uint64_t scaled = lr_load64(&significand) + ((uint64_t)scale << (DBL_MANT_DIG - 1));
    memcpy(out, &scaled, sizeof scaled);
    return true;
}

/* When the digits and the power are both exact in the type, one operation rounds correctly. */
static LR_ALWAYS_INLINE bool round_exact_quotient(uint64_t digits, int64_t exponent, int32_t bits,
                                                  double *out)
{
    const bool is_float = bits == FLT_MANT_DIG;
    const int64_t max_places = is_float ? 10 : 18;
    if (digits >> bits != 0 || exponent > 0 || exponent < -max_places)
        return false;
    const int64_t power = (int64_t)lr_power_of_ten(-exponent);
    *out =
        is_float ? (float)(int64_t)digits / (float)power : (double)(int64_t)digits / (double)power;
    return true;
}

/* Plain decimal notation, unsigned, with few digits. False leaves the text to parse_any. */
static LR_ALWAYS_INLINE bool parse_common(lr_text text, int32_t bits, double *out)
{
    const char *end = text.data + text.length;
    uint64_t digits = 0;
    const char *at = read_digits(text.data, end, &digits);
    int64_t count = at - text.data;
    int64_t exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (LR_UNLIKELY(count > LR_WORD_DIGITS))
        for (const char *lead = text.data; count > 1 && (*lead == '0' || *lead == '.'); lead++)
            count -= *lead == '0';
    if (count == 0 || count > LR_WORD_DIGITS)
        return false;
    if (at < end) {
        int64_t written;
        if ((*at | 0x20) != 'e' || !read_exponent((lr_text){ at + 1, end - at - 1 }, &written))
            return false;
        exponent += written;
    }
    return round_exact_quotient(digits, exponent, bits, out) ||
           round_wide_product(digits, exponent, bits, out);
}

/* No tie between two doubles has this many digits, so later ones only count as zero or not. */
enum { DECISIVE_DIGITS = 800 };

/* A number for strtod, without a point, which is all that a locale could change. */
typedef struct respelling {
    char chars[sizeof "0x1p" + DECISIVE_DIGITS + LR_NUMBER_SIZE];
    size_t length;
    int64_t places; /* how many digits to move the point to the left */
} respelling;

/* Takes digits with at most one point from the front of the text. False if there is no digit. */
static bool respell_significand(lr_text *text, int32_t radix, respelling *out)
{
    bool any = false, past_point = false, inexact = false;
    size_t kept = 0;
    for (; text->length > 0; *text = lr_text_slice(*text, 1, text->length)) {
        const char c = text->data[0];
        if (c == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (lr_hex_digit(c) < 0 || lr_hex_digit(c) >= radix)
            break;
        any = true;
        out->places += past_point;
        if (kept == DECISIVE_DIGITS) {
            inexact |= c != '0';
            out->places--;
        } else if (kept > 0 || c != '0') {
            out->chars[out->length++] = c;
            kept++;
        }
    }
    out->chars[out->length++] = inexact ? '1' : '0';
    out->places++;
    return any;
}

static bool parse_unsigned(lr_text text, int32_t bits, double *out)
{
    if (lr_text_is(text, "NaN") || lr_text_is(text, "Infinity")) {
        *out = text.data[0] == 'N' ? NAN : INFINITY;
        return true;
    }
    const int32_t suffix = text.length > 0 ? text.data[text.length - 1] | 0x20 : 0;
    if (suffix == 'f' || suffix == 'd')
        text.length--;

    const bool is_hex = text.length > 2 && lr_text_is_word(lr_text_slice(text, 0, 2), "0x");
    const char marker = is_hex ? 'p' : 'e';
    respelling number = { .chars = "0x", .length = is_hex ? 2 : 0 };
    text = lr_text_slice(text, number.length, text.length);
    if (!respell_significand(&text, is_hex ? 16 : 10, &number))
        return false;

    int64_t exponent = 0;
    if (text.length > 0 || is_hex)
        if (text.length == 0 || (text.data[0] | 0x20) != marker ||
            !read_exponent(lr_text_slice(text, 1, text.length), &exponent))
            return false;
    number.chars[number.length++] = marker;
    *lr_print_long(number.chars + number.length, exponent - number.places * (is_hex ? 4 : 1)) = 0;
    *out = bits == FLT_MANT_DIG ? strtof(number.chars, NULL) : strtod(number.chars, NULL);
    return true;
}

static bool parse_any(lr_text text, int32_t bits, double *out)
{
    text = lr_text_trim(text);
    const bool negative = take_sign(&text);
    if (!parse_unsigned(text, bits, out))
        return false;
    if (negative && !isnan(*out))
        *out = -*out;
    return true;
}

static LR_ALWAYS_INLINE bool parse_real(lr_text text, int32_t bits, double *out)
{
    lr_text unsigned_text = text;
    const bool negative = take_sign(&unsigned_text);
    double magnitude;
    if (LR_UNLIKELY(text.length == 0 || !parse_common(unsigned_text, bits, &magnitude)))
        return parse_any(text, bits, out);
    *out = negative ? -magnitude : magnitude;
    return true;
}

static LR_NEVER_INLINE bool parse_any_double(lr_text text, double *out)
{
    return parse_real(text, DBL_MANT_DIG, out);
}

/* As with integers, a short number is read as one word. The digits before its point move up to
 * close the gap. */
bool lr_parse_double(lr_text text, double *out)
{
    uint64_t chars = fits_word(text) && text.length > 1 ? load_padded(text) : 0;
    const uint64_t differences = chars ^ EACH_BYTE('.');
    const uint64_t points = (differences - EACH_BYTE(1)) & ~differences & EACH_BYTE(0x80);
    int64_t places = 0;
    if (points) {
        const uint64_t through_point = points ^ (points - 1);
        chars = (chars & ~through_point) | (chars << 8 & through_point) | '0';
        places = 7 - __builtin_ctzll(points) / 8;
    }
    return is_eight_digits(chars)
               ? round_exact_quotient(eight_digits(chars), -places, DBL_MANT_DIG, out)
               : parse_any_double(text, out);
}

bool lr_parse_float(lr_text text, float *out)
{
    double number;
    if (!parse_real(text, FLT_MANT_DIG, &number))
        return false;
    *out = (float)number;
    return true;
}

lr_status lr_parse_setting(const char *option, const char *value, uint64_t least, uint64_t *out,
                           lr_fault *fault)
{
    int64_t number = 0;
    if (!lr_is_digit(value[0]) || !lr_parse_long(lr_text_of(value), &number) ||
        (uint64_t)number < least)
        return lr_fail(fault, LR_USAGE, "%s needs a whole number from %" PRIu64 " up, not `%s`",
                       option, least, value);
    *out = (uint64_t)number;
    return LR_OK;
}
