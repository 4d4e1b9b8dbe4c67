#include "runtime/simd/sets.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL                                                                                     \
    static __attribute__((target("avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,pclmul,popcnt")))
#define STEP KERNEL inline __attribute__((always_inline))

#include "runtime/simd/x86.h"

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

/* On AMD, compressing straight to memory is many times slower, and the form that fills up with
 * zeros waits for whatever its register held before. */
STEP block compress(block bytes, uint64_t kept)
{
    return _mm512_mask_compress_epi8(bytes, kept, bytes);
}

STEP char *store_kept(char *out, block bytes, uint64_t kept)
{
    store(out, compress(bytes, kept));
    return out + __builtin_popcountll(kept);
}

/* Keeps a mask in a general register. Left alone, the compiler moves masks there and back to fold
 * them into comparisons, and each move adds cycles to the chain that every block waits on. */
STEP uint64_t plain(__mmask64 mask)
{
    uint64_t bits = mask;
    __asm__("" : "+r"(bits));
    return bits;
}

STEP uint64_t equal(block bytes, uint8_t byte)
{
    return plain(_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8((char)byte)));
}

STEP uint64_t below(block bytes, uint8_t byte)
{
    return plain(_mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8((char)byte)));
}

STEP uint64_t among(block bytes, const lr_byte_set *set)
{
    const block found = _mm512_permutex2var_epi8(load((const char *)set->members), bytes,
                                                 load((const char *)set->members + BLOCK_BYTES));
    return plain(_mm512_cmpeq_epi8_mask(found, bytes));
}

STEP uint32_t *store_offsets(uint32_t *out, uint32_t base, uint64_t mask)
{
    const block positions = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    const int32_t count = __builtin_popcountll(mask);
    block found = compress(positions, mask);
    for (int32_t done = 0;; found = _mm512_alignr_epi32(found, found, 4)) {
        _mm512_storeu_si512(out + done,
                            _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(found)),
                                             _mm512_set1_epi32((int32_t)base)));
        done += 16;
        if (__builtin_expect(done >= count, 1))
            return out + count;
    }
}

#include "runtime/simd/all_kernels.h"

const lr_kernels lr_avx512_kernels = { .name = "avx512", ALL_KERNELS };
#endif
