#include "runtime/simd/sets.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))
#define STEP KERNEL inline __attribute__((always_inline))

#include "runtime/simd/x86.h"

typedef struct block {
    __m256i low;
    __m256i high;
} block;

STEP block load(const char *bytes)
{
    return (block){ _mm256_loadu_si256((const __m256i *)bytes),
                    _mm256_loadu_si256((const __m256i *)(bytes + 32)) };
}

STEP void store(char *out, block bytes)
{
    _mm256_storeu_si256((__m256i *)out, bytes.low);
    _mm256_storeu_si256((__m256i *)(out + 32), bytes.high);
}

/* Of `words` whole words, one more that is `last`, and then spaces: the half from word `first`. */
STEP __m256i load_half(const char *bytes, int32_t first, int32_t words, uint32_t last)
{
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i end = _mm256_set1_epi32(words - first);
    const __m256i is_whole = _mm256_cmpgt_epi32(end, lanes);
    const __m256i rest = _mm256_blendv_epi8(_mm256_set1_epi8(' '), _mm256_set1_epi32((int32_t)last),
                                            _mm256_cmpeq_epi32(end, lanes));
    const int *start = (const int *)(bytes + (words > first ? first * sizeof last : 0));
    return _mm256_blendv_epi8(rest, _mm256_maskload_epi32(start, is_whole), is_whole);
}

/* Copying the bytes to a padded buffer would stall the load that follows. */
STEP block load_part(const char *bytes, size_t count)
{
    const uint64_t spaces = 0x20202020;
    const size_t odd = count % sizeof(uint32_t);
    uint64_t last = spaces;
    if (count >= sizeof(uint32_t))
        last = (spaces << 32 | lr_load32(bytes + count - sizeof(uint32_t))) >> (32 - 8 * odd);
    else
        for (size_t at = count; at-- > 0;)
            last = last << 8 | (uint8_t)bytes[at];
    const int32_t words = (int32_t)(count / sizeof(uint32_t));
    return (block){ load_half(bytes, 0, words, (uint32_t)last),
                    load_half(bytes, 8, words, (uint32_t)last) };
}

/* For each mask of eight bytes, the shuffle that moves those in it to the front. */
#define KEEP_BIT(mask, bit)                                                                        \
    ((uint64_t)((mask) >> (bit)&1) * (bit) << 8 * __builtin_popcount((mask) & ((1U << (bit)) - 1)))
#define KEEP_1(mask)                                                                               \
    (KEEP_BIT(mask, 1) | KEEP_BIT(mask, 2) | KEEP_BIT(mask, 3) | KEEP_BIT(mask, 4) |               \
     KEEP_BIT(mask, 5) | KEEP_BIT(mask, 6) | KEEP_BIT(mask, 7))
#define KEEP_4(mask) KEEP_1(mask), KEEP_1((mask) + 1), KEEP_1((mask) + 2), KEEP_1((mask) + 3)
#define KEEP_16(mask) KEEP_4(mask), KEEP_4((mask) + 4), KEEP_4((mask) + 8), KEEP_4((mask) + 12)
#define KEEP_64(mask)                                                                              \
    KEEP_16(mask), KEEP_16((mask) + 16), KEEP_16((mask) + 32), KEEP_16((mask) + 48)
static const uint64_t keeping[256] = { KEEP_64(0), KEEP_64(64), KEEP_64(128), KEEP_64(192) };

STEP char *store_kept_8(char *out, __m128i bytes, uint8_t kept)
{
    const __m128i shuffle = _mm_loadl_epi64((const __m128i *)&keeping[kept]);
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(bytes, shuffle));
    return out + __builtin_popcount(kept);
}

STEP char *store_kept_32(char *out, __m256i bytes, uint32_t kept)
{
    const __m128i low = _mm256_castsi256_si128(bytes);
    const __m128i high = _mm256_extracti128_si256(bytes, 1);
    out = store_kept_8(out, low, (uint8_t)kept);
    out = store_kept_8(out, _mm_srli_si128(low, 8), (uint8_t)(kept >> 8));
    out = store_kept_8(out, high, (uint8_t)(kept >> 16));
    return store_kept_8(out, _mm_srli_si128(high, 8), (uint8_t)(kept >> 24));
}

STEP char *store_kept(char *out, block bytes, uint64_t kept)
{
    out = store_kept_32(out, bytes.low, (uint32_t)kept);
    return store_kept_32(out, bytes.high, (uint32_t)(kept >> 32));
}

STEP uint64_t mask_of(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

STEP uint64_t equal(block bytes, uint8_t byte)
{
    const __m256i wanted = _mm256_set1_epi8((char)byte);
    return mask_of(_mm256_cmpeq_epi8(bytes.low, wanted), _mm256_cmpeq_epi8(bytes.high, wanted));
}

STEP uint64_t below(block bytes, uint8_t byte)
{
    const __m256i maximum = _mm256_set1_epi8((char)(byte - 1));
    return mask_of(_mm256_cmpeq_epi8(_mm256_min_epu8(bytes.low, maximum), bytes.low),
                   _mm256_cmpeq_epi8(_mm256_min_epu8(bytes.high, maximum), bytes.high));
}

/* Byte n of this is bit n: what the high four bits of an ASCII byte choose. */
#define BIT_OF_HIGH_HALF ((int64_t)0x8040201008040201U)

STEP __m256i among_32(__m256i bytes, __m256i rows)
{
    const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(7));
    const __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(BIT_OF_HIGH_HALF), high);
    return _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, bytes), bit), bit);
}

STEP uint64_t among(block bytes, const lr_byte_set *set)
{
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)set->rows));
    return mask_of(among_32(bytes.low, rows), among_32(bytes.high, rows));
}

STEP uint32_t *store_offsets(uint32_t *out, uint32_t base, uint64_t mask)
{
    /* Stores eight offsets at a time, even if there are fewer. A branch for each would often be
     * mispredicted. */
    uint32_t *end = out + __builtin_popcountll(mask);
    for (; mask; out += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            ((volatile uint32_t *)out)[i] = base + (uint32_t)_tzcnt_u64(mask);
            mask = _blsr_u64(mask);
        }
    }
    return end;
}

#include "runtime/simd/all_kernels.h"

const lr_kernels lr_avx2_kernels = { .name = "avx2", ALL_KERNELS };
#endif
