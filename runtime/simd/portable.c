#include "runtime/simd/sets.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define KERNEL static
#define STEP static inline __attribute__((always_inline))

/* SSE2 and NEON have vectors of this size. For any other processor the compiler splits them. */
enum { LANE_BYTES = 16, LANES = BLOCK_BYTES / LANE_BYTES };
typedef uint8_t lane __attribute__((vector_size(LANE_BYTES)));
typedef uint64_t lane_words __attribute__((vector_size(LANE_BYTES)));

typedef struct block {
    lane lanes[LANES];
} block;

#define EACH_LANE(i) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < LANES; (i)++)

STEP block load_part(const char *bytes, size_t count)
{
    block loaded;
    memset(&loaded, ' ', BLOCK_BYTES);
    memcpy(&loaded, bytes, count);
    return loaded;
}

STEP block load(const char *bytes)
{
    return load_part(bytes, BLOCK_BYTES);
}

STEP void store(char *out, block in)
{
    memcpy(out, &in, BLOCK_BYTES);
}

STEP char *store_kept(char *out, block in, uint64_t kept)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_BYTES; i++, kept >>= 1) {
        *out = ((const char *)&in)[i];
        out += kept & 1;
    }
    return out;
}

/* Each answer is a byte of ones or of zeros. SSE2 has an instruction that gathers them. Elsewhere a
 * product gathers eight at a time. */
STEP uint64_t mask_of(block answers)
{
    uint64_t mask = 0;
#ifdef __SSE2__
    EACH_LANE (i)
        mask |= (uint64_t)_mm_movemask_epi8((__m128i)answers.lanes[i]) << i * LANE_BYTES;
#else
    const lane_words any =
        (lane_words)(answers.lanes[0] | answers.lanes[1] | answers.lanes[2] | answers.lanes[3]);
    if (!(any[0] | any[1]))
        return 0;
    EACH_LANE (i) {
        const lane_words bits = (lane_words)answers.lanes[i] & 0x8040201008040201U;
        const uint64_t low = bits[0] * 0x0101010101010101U >> 56;
        const uint64_t high = bits[1] * 0x0101010101010101U >> 56;
        mask |= (low | high << 8) << i * LANE_BYTES;
    }
#endif
    return mask;
}

STEP uint64_t equal(block in, uint8_t byte)
{
    EACH_LANE (i)
        in.lanes[i] = (lane)(in.lanes[i] == byte);
    return mask_of(in);
}

STEP uint64_t below(block in, uint8_t byte)
{
    EACH_LANE (i)
        in.lanes[i] = (lane)(in.lanes[i] < byte);
    return mask_of(in);
}

/* The set is a constant, so unrolling leaves a comparison for each of its members. */
STEP uint64_t among(block in, const lr_byte_set *set)
{
    block found = { 0 };
#pragma GCC unroll 128
    for (size_t byte = 0; byte < sizeof set->members; byte++)
        if (set->members[byte] == byte)
            EACH_LANE (i)
                found.lanes[i] |= (lane)(in.lanes[i] == (uint8_t)byte);
    return mask_of(found);
}

STEP uint32_t same_start(const char *a, const char *b)
{
    for (uint32_t at = 0; at < BLOCK_BYTES / 2; at += 8) {
        const uint64_t differences = lr_load64(a + at) ^ lr_load64(b + at);
        if (differences)
            return at + (uint32_t)__builtin_ctzll(differences) / 8;
    }
    return BLOCK_BYTES / 2;
}

STEP uint64_t running_parity(uint64_t mask)
{
    for (uint32_t shift = 1; shift < BLOCK_BYTES; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

STEP uint32_t *store_offsets(uint32_t *out, uint32_t base, uint64_t mask)
{
    for (; mask; mask &= mask - 1)
        *out++ = base + (uint32_t)__builtin_ctzll(mask);
    return out;
}

#include "runtime/simd/all_kernels.h"

const lr_kernels lr_portable_kernels = { .name = "portable", ALL_KERNELS };
