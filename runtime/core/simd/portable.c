#include "runtime/core/simd/sets.h"

#define KERNEL static
#define STEP static inline __attribute__((always_inline))

typedef struct block {
    uint8_t bytes[BLOCK_BYTES];
} block;

STEP block load_part(const char *bytes, size_t count)
{
    block loaded;
    memset(loaded.bytes, ' ', BLOCK_BYTES);
    memcpy(loaded.bytes, bytes, count);
    return loaded;
}

STEP block load(const char *bytes)
{
    return load_part(bytes, BLOCK_BYTES);
}

STEP void store(char *out, block in)
{
    memcpy(out, in.bytes, BLOCK_BYTES);
}

STEP char *store_kept(char *out, block in, uint64_t kept)
{
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        *out = (char)in.bytes[i];
        out += kept >> i & 1;
    }
    return out;
}

/* Tests fill a block with ones and zeros, which compilers can vectorise; a product then gathers
 * eight of them at a time. */
STEP uint64_t mask_of(const block *answers)
{
    uint64_t mask = 0;
    for (size_t at = 0; at < BLOCK_BYTES; at += 8)
        mask |= lr_load64(answers->bytes + at) * 0x0102040810204080U >> 56 << at;
    return mask;
}

STEP uint64_t equal(block in, uint8_t byte)
{
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        in.bytes[i] = in.bytes[i] == byte;
    return mask_of(&in);
}

STEP uint64_t below(block in, uint8_t byte)
{
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        in.bytes[i] = in.bytes[i] < byte;
    return mask_of(&in);
}

STEP uint64_t among(block in, const byte_set *set)
{
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        in.bytes[i] = set->rows[in.bytes[i] & 15] >> (in.bytes[i] >> 4) & 1;
    return mask_of(&in);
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

#include "runtime/core/simd/all_kernels.h"

const lr_kernels lr_portable_kernels = { .name = "portable", ALL_KERNELS };
