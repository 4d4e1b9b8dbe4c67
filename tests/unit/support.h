/* What every unit test has. A file ends with SUITE(name, test, test, ...), and needs no other
 * mention than its line in a module.am. CK_RUN_SUITE=name runs one suite. */
#pragma once

/* This must come before `cx` is declared, since its inline functions use that name too. */
#include "runtime/json/spread.h"

#include <check.h>

/* Fresh for each test. */
extern lr_context *cx;

void add_suite(const char *name, const TTest *const *tests, size_t count);

#define SUITE(name, ...)                                                                           \
    __attribute__((constructor)) static void add_##name##_suite(void)                              \
    {                                                                                              \
        const TTest *const tests[] = { __VA_ARGS__ };                                              \
        add_suite(#name, tests, LR_COUNT(tests));                                                  \
    }

/* Unlike Check's own assertions, these cost nothing when they hold, so loops can use them. */
#define expect(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)
#define expect_ok(call) expect((call) == LR_OK, "%s failed: %s", #call, cx->fault.message)
#define expect_text(text, wanted) ck_assert_str_eq(lr_arena_copy(&cx->arena, (text)), (wanted))

/* The path of a file of the project. `make check` says where they are; otherwise they are here. */
const char *source_path(const char *path);

/* Every set of kernels, whether or not this processor has it. */
extern const char *const kernel_names[3];

/* Gives `cx` one of the sets at random, if this processor has that one. */
void use_random_kernels(uint64_t *seed);

/* Seeded: the same numbers on every run. */
uint64_t random_bits(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t bound);
#define PICK(seed, array) (array)[random_below((seed), LR_COUNT(array))]
