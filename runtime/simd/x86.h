/* The operations that AVX2 and AVX-512 do alike. */

#define AMONG_TAKES_ANY_SET

STEP uint32_t same_start(const char *a, const char *b)
{
    const __m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)a),
                                           _mm256_loadu_si256((const __m256i *)b));
    return _tzcnt_u32(~(uint32_t)_mm256_movemask_epi8(same));
}

STEP uint64_t running_parity(uint64_t mask)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1), 0));
}
