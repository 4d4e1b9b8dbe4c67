#include "runtime/number/print.h"

#include "runtime/base/slice.h"
#include "runtime/base/status.h"
#include "runtime/number/powers.h"

#include <float.h>
#include <math.h>

/* ---- Integers, in blocks of eight digits ---- */

enum { BLOCK = 100000000 };

/* A digit's value in each byte, the first digit lowest. Splits three times over, into fours, pairs
 * and digits; the multiplications divide every lane at once, by 100 and then by 10. */
static inline uint64_t spread_block(uint32_t number)
{
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

static inline char *put_block(char *out, uint64_t spread)
{
    const uint64_t chars = spread | UINT64_C(0x3030303030303030);
    memcpy(out, &chars, sizeof chars);
    return out + sizeof chars;
}

/* Both keep one digit of a block that is all zeros. */
static inline char *put_without_leading_zeros(char *out, uint32_t number)
{
    const uint64_t spread = spread_block(number);
    const int32_t zeros = __builtin_ctzll(spread | UINT64_C(1) << 56) / 8;
    return put_block(out, spread >> zeros * 8) - zeros;
}

static inline char *put_without_trailing_zeros(char *out, uint32_t number)
{
    const uint64_t spread = spread_block(number);
    return put_block(out, spread) - __builtin_clzll(spread | 1) / 8;
}

static LR_ALWAYS_INLINE char *put_unsigned(char *out, uint64_t number)
{
    if (number < BLOCK)
        return put_without_leading_zeros(out, (uint32_t)number);
    const uint64_t upper = number / BLOCK;
    if (upper < BLOCK) {
        out = put_without_leading_zeros(out, (uint32_t)upper);
    } else {
        out = put_without_leading_zeros(out, (uint32_t)(upper / BLOCK));
        out = put_block(out, spread_block((uint32_t)(upper % BLOCK)));
    }
    return put_block(out, spread_block((uint32_t)(number % BLOCK)));
}

char *lr_print_long(char *out, int64_t number)
{
    *out = '-';
    return put_unsigned(out + (number < 0), number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

/* ---- The shortest digits, by Giulietti's Schubfach method ---- */

/* `digits` times a power of two or of ten. */
typedef struct scaled {
    uint64_t digits;
    int32_t exponent;
} scaled;

/* The whole part of the product, made odd if it has a fraction, so that it compares with even
 * numbers as the exact product would. */
static inline uint64_t sticky_product(lr_power power, uint64_t factor)
{
    const lr_uint128 product = lr_power_times(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Picks a power of ten so that the numbers which read back as this one span 1 to 10 units. They
 * then include at most one multiple of ten, which is shortest, or else a neighbouring whole number.
 * `is_asymmetric` says that the number below is half as far away as the one above. */
static LR_ALWAYS_INLINE scaled shortest(scaled binary, bool is_asymmetric)
{
    /* log10(2) and log10(4/3), in fixed point. */
    const int32_t exponent = (binary.exponent * 1262611 - (is_asymmetric ? 524031 : 0)) >> 22;
    const int32_t shift = binary.exponent + lr_log2_of_power_of_ten(-exponent) + 1;
    lr_power power = lr_powers[-exponent - LR_MIN_POWER];
    power.low++; /* now rounded up; no entry carries */

    /* In quarters of a unit. The ends only read back as a number whose digits are even. */
    const uint64_t quarters = 4 * binary.digits;
    const uint64_t odd = binary.digits & 1;
    const uint64_t least = sticky_product(power, (quarters - 2 + is_asymmetric) << shift) + odd;
    const uint64_t exact = sticky_product(power, quarters << shift);
    const uint64_t maximum = sticky_product(power, (quarters + 2) << shift) - odd;

    const uint64_t units = exact / 4;
    const uint64_t tens = units / 10;
    const bool next_ten_fits = 40 * (tens + 1) <= maximum;
    /* Two digits are always shown, so fewer would only lose accuracy. */
    if (units >= 100 && (least <= 40 * tens || next_ten_fits))
        return (scaled){ tens + next_ten_fits, exponent + 1 };

    const bool next_is_nearer = exact + (units & 1) > 4 * units + 2;
    const bool next_fits = 4 * (units + 1) <= maximum;
    return (scaled){ units + (least > 4 * units || (next_fits && next_is_nearer)), exponent };
}

/* Of a positive number, given as the bits of a type with that size of significand and least
 * exponent, both as <float.h> counts them. */
static LR_ALWAYS_INLINE scaled shortest_of_bits(uint64_t bits, int32_t size, int32_t min_exponent)
{
    const uint64_t hidden_bit = UINT64_C(1) << (size - 1);
    const uint64_t fraction = bits % hidden_bit;
    const int32_t field = (int32_t)(bits / hidden_bit);
    if (LR_UNLIKELY(field == 0)) {
        /* The least number of all would get one digit. Ten times it has the two that are wanted. */
        const bool is_least = fraction == 1;
        const scaled binary = { is_least ? 10 : fraction, min_exponent - size };
        const scaled decimal = shortest(binary, false);
        return (scaled){ decimal.digits, decimal.exponent - is_least };
    }
    const scaled binary = { hidden_bit | fraction, min_exponent - size + field - 1 };
    return shortest(binary, fraction == 0 && field > 1);
}

/* ---- Java's layout ---- */

/* Numbers from 10^-3 to below 10^7 are written without an exponent. */
enum { MIN_PLAIN = -3, MAX_PLAIN = 6, MAX_DIGITS = 24 };

/* Copies are of a fixed size, which is quicker than the right one. */
static char *put_decimal(char *out, scaled number)
{
    char digits[2 * MAX_DIGITS];
    memset(digits, '0', sizeof digits);
    int32_t count = (int32_t)(put_unsigned(digits, number.digits) - digits);
    const int32_t leading = number.exponent + count - 1;
    while (count > 1 && digits[count - 1] == '0')
        count--;

    const bool plain = leading >= MIN_PLAIN && leading <= MAX_PLAIN;
    if (plain && leading < 0) {
        put_block(out, 0);
        out[1] = '.';
        memcpy(out + 1 - leading, digits, MAX_DIGITS);
        return out + 1 - leading + count;
    }
    const int32_t whole = plain ? leading + 1 : 1;
    memcpy(out, digits, MAX_PLAIN + 2);
    out[whole] = '.';
    memcpy(out + whole + 1, digits + whole, MAX_DIGITS);
    out += 1 + (count > whole ? count : whole + 1);
    if (plain)
        return out;
    *out = 'E';
    return lr_print_long(out + 1, leading);
}

static inline char *put_sign(char *out, double number)
{
    *out = '-';
    return out + (signbit(number) && !isnan(number));
}

/* Zero, infinity or NaN. */
static char *put_special(char *out, double magnitude)
{
    return stpcpy(out, magnitude == 0 ? "0.0" : isinf(magnitude) ? "Infinity" : "NaN");
}

char *lr_print_double(char *out, double number)
{
    out = put_sign(out, number);
    const double magnitude = fabs(number);

    /* Most doubles were read from a few decimal places. No two numbers of 15 digits are the same
     * double, so if eight places read back, they are the shortest digits and some zeros. */
    if (magnitude >= 1e-3 && magnitude < 1e7) {
        const int64_t fixed = (int64_t)(magnitude * BLOCK + 0.5);
        if ((double)fixed / BLOCK == magnitude) {
            const uint32_t whole = (uint32_t)magnitude;
            out = put_without_leading_zeros(out, whole);
            *out = '.';
            return put_without_trailing_zeros(out + 1, (uint32_t)(fixed - (int64_t)whole * BLOCK));
        }
    } else if (magnitude == 0 || !isfinite(magnitude)) {
        return put_special(out, magnitude);
    }
    return put_decimal(out, shortest_of_bits(lr_load64(&magnitude), DBL_MANT_DIG, DBL_MIN_EXP));
}

char *lr_print_float(char *out, float number)
{
    out = put_sign(out, number);
    const float magnitude = fabsf(number);
    if (magnitude == 0 || !isfinite(magnitude))
        return put_special(out, magnitude);
    return put_decimal(out, shortest_of_bits(lr_load32(&magnitude), FLT_MANT_DIG, FLT_MIN_EXP));
}
