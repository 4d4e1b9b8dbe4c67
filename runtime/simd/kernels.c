#include "runtime/simd/kernels.h"

#include "runtime/simd/sets.h"

#include <stdlib.h>

const lr_kernels *lr_kernels_named(const char *name)
{
#ifdef __x86_64__
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                          __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512vbmi") &&
                            __builtin_cpu_supports("avx512vbmi2");
    if (has_avx512 && strcmp(name, lr_avx512_kernels.name) == 0)
        return &lr_avx512_kernels;
    if (has_avx2 && strcmp(name, lr_avx2_kernels.name) == 0)
        return &lr_avx2_kernels;
#endif
    return strcmp(name, lr_portable_kernels.name) == 0 ? &lr_portable_kernels : NULL;
}

const lr_kernels *lr_kernels_choose(void)
{
    const char *const preferences[] = { getenv("LARIAT_SIMD"), "avx512", "avx2" };
    for (size_t i = 0; i < sizeof preferences / sizeof *preferences; i++) {
        const lr_kernels *kernels = preferences[i] ? lr_kernels_named(preferences[i]) : NULL;
        if (kernels)
            return kernels;
    }
    return &lr_portable_kernels;
}
