#include "runtime/core/simd/sets.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,pclmul,popcnt")))
#define STEP KERNEL inline __attribute__((always_inline))

typedef __m512i block;

STEP block load(const char *bytes)
{
    return _mm512_loadu_si512(bytes);
}

STEP block load_part(const char *bytes, size_t count)
{
    return _mm512_mask_loadu_epi8(_mm512_set1_epi8(' '), _bzhi_u64(UINT64_MAX, count), bytes);
}

STEP void store(char *out, block bytes)
{
    _mm512_storeu_si512(out, bytes);
}

STEP char *store_kept(char *out, block bytes, uint64_t kept)
{
    /* Compressing straight to memory is many times slower on AMD. */
    store(out, _mm512_maskz_compress_epi8(kept, bytes));
    return out + __builtin_popcountll(kept);
}

STEP uint64_t equal(block bytes, uint8_t byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8((char)byte));
}

STEP uint64_t below(block bytes, uint8_t byte)
{
    return _mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8((char)byte));
}

STEP uint64_t among(block bytes, const byte_set *set)
{
    const block rows = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)set->rows));
    const block high = _mm512_and_si512(_mm512_srli_epi16(bytes, 4), _mm512_set1_epi8(7));
    return _mm512_test_epi8_mask(_mm512_shuffle_epi8(rows, bytes),
                                 _mm512_shuffle_epi8(_mm512_set1_epi64(BIT_OF_HIGH_HALF), high));
}

STEP uint64_t running_parity(uint64_t mask)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1), 0));
}

STEP uint32_t *store_offsets(uint32_t *out, uint32_t base, uint64_t mask)
{
    const block positions = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    const int32_t count = __builtin_popcountll(mask);
    block found = _mm512_maskz_compress_epi8(mask, positions);
    for (int32_t done = 0;; found = _mm512_alignr_epi32(found, found, 4)) {
        _mm512_storeu_si512(out + done,
                            _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(found)),
                                             _mm512_set1_epi32((int32_t)base)));
        done += 16;
        if (__builtin_expect(done >= count, 1))
            return out + count;
    }
}

#include "runtime/core/simd/all_kernels.h"

const lr_kernels lr_avx512_kernels = { .name = "avx512", ALL_KERNELS };
#endif
