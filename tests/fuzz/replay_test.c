/* Runs the fuzz targets without a fuzzer: on the inputs that are kept, and on their seeds. */
#include "tests/fuzz/seeds.h"
#include "tests/unit/support.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_INPUT_BYTES = 64 << 10 };

static const fuzz_target *target;
static uint32_t seed_count;

static void replay_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    char *input = lr_arena_alloc(&cx->arena, MAX_INPUT_BYTES);
    ck_assert(file && input);
    const size_t length = fread(input, 1, MAX_INPUT_BYTES, file);
    ck_assert(feof(file) && fclose(file) == 0);
    lr_arena_shrink(&cx->arena, input, length);
    tcase_fn_start(path, path, 1); /* so that a failure names the input */
    fuzz_run(target, (lr_text){ input, length });
    lr_context_next_record(cx);
}

START_TEST(findings_stay_mended)
{

    size_t replayed = 0;
    for (size_t i = 0; (target = fuzz_targets[i]); i++) {
        glob_t found;
        const char *pattern = lr_arena_printf(&cx->arena, "%s/%s/*",
                                              source_path("tests/fuzz/regressions"), target->name);
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        for (size_t at = 0; at < found.gl_pathc; at++)
            replay_file(found.gl_pathv[at]);
        replayed += found.gl_pathc;
        globfree(&found);
    }
    ck_assert_msg(replayed > 0, "no inputs were found; set srcdir to the sources");
}
END_TEST

static void replay_seed(lr_text input)
{
    fuzz_run(target, input);
    seed_count++;
}

START_TEST(every_target_takes_its_seeds)
{
    for (size_t i = 0; (target = fuzz_targets[i]); i++) {
        seed_count = 0;
        fuzz_seed_from_registry(target, replay_seed);
        ck_assert_msg(seed_count > 0, "%s has no seeds", target->name);
    }
}
END_TEST

SUITE(fuzz, findings_stay_mended, every_target_takes_its_seeds)
