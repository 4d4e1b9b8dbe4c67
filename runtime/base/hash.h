/* Hashes for in-memory tables. Nothing stored or printed may depend on them. */
#pragma once

#include "runtime/base/slice.h"

static inline uint64_t lr_hash_mix(uint64_t a, uint64_t b)
{
    const __uint128_t product = (__uint128_t)(a ^ 0x9E3779B97F4A7C15U) * (b ^ 0xD1B54A32D192ED03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Every byte of a text of at most eight. Two texts of one length have the same word only if they
 * are equal. */
static inline uint64_t lr_short_text_word(lr_text text)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.length >= 4)
        return (uint64_t)lr_load32(bytes) << 32 | lr_load32(bytes + text.length - 4);
    return text.length == 0 ? 0
                            : (uint64_t)bytes[0] << 16 | (uint64_t)bytes[text.length / 2] << 8 |
                                  bytes[text.length - 1];
}

static inline uint64_t lr_hash_text(lr_text text, uint64_t seed)
{
    uint64_t hash = seed + text.length;
    uint64_t tail = 0;
    if (text.length >= 8) {
        for (size_t at = 0; at + 8 < text.length; at += 8)
            hash = lr_hash_mix(hash, lr_load64(text.data + at) ^ seed);
        tail = lr_load64(text.data + text.length - 8);
    } else {
        tail = lr_short_text_word(text);
    }
    return lr_hash_mix(hash, tail ^ seed);
}
