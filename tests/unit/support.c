#include "tests/unit/support.h"

#include "runtime/simd/kernels.h"

#include <stdlib.h>

const char *const kernel_names[3] = { "portable", "avx2", "avx512" };

uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(random_bits(state) % bound);
}

const char *source_path(const char *path)
{
    return lr_arena_printf(&cx->arena, "%s/%s", getenv("srcdir") ? getenv("srcdir") : ".", path);
}

void use_random_kernels(uint64_t *seed)
{
    const lr_kernels *kernels = lr_kernels_named(PICK(seed, kernel_names));
    cx->kernels = kernels ? kernels : cx->kernels;
}
