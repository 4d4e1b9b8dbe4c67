/* Powers of ten, exact and approximate, for turning binary numbers into decimal ones and back. */
#pragma once

#include <stdint.h>

__extension__ typedef unsigned __int128 lr_uint128;

/* Any number of this many digits fits 64 bits. */
enum { LR_WORD_DIGITS = 19 };

/* For an exponent from 0 to LR_WORD_DIGITS. */
static inline uint64_t lr_power_of_ten(int64_t exponent)
{
    static const uint64_t powers[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
    return powers[exponent];
}

/* The first 128 bits of a power of ten, rounded down. The build makes the table. */
typedef struct lr_power {
    uint64_t high;
    uint64_t low;
} lr_power;

enum { LR_MIN_POWER = -326, LR_MAX_POWER = 324 };
extern const lr_power lr_powers[LR_MAX_POWER - LR_MIN_POWER + 1];

/* The first 128 bits of the 192 in `power` times `factor`. */
static inline lr_uint128 lr_power_times(lr_power power, uint64_t factor)
{
    return (lr_uint128)power.high * factor + ((lr_uint128)power.low * factor >> 64);
}

/* Rounded down, for an exponent within the table. The factor is log2(10) in fixed point. */
static inline int32_t lr_log2_of_power_of_ten(int32_t exponent)
{
    return exponent * 1741647 >> 19;
}
