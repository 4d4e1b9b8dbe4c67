/* libFuzzer's way in. FUZZ_TARGET names the target. `fuzzer --seed CASES...` does no fuzzing, and
 * writes the target's seeds into the current folder. */
#include "tests/fuzz/seeds.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target;

static void choose_target(void)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && fuzz_targets[i]; i++)
        if (strcmp(name, fuzz_targets[i]->name) == 0)
            target = fuzz_targets[i];
    if (target)
        return;
#define AS_WORD(name) " " #name
    (void)fputs("the targets are:" FUZZ_TARGETS(AS_WORD) "\n", stderr);
    exit(EXIT_FAILURE);
}

static void write_seed(lr_text input)
{
    static uint32_t count;
    char name[sizeof "seed-4294967295"];
    (void)snprintf(name, sizeof name, "seed-%u", (unsigned)count++);
    FILE *file = fopen(name, "wbe");
    require(file && fwrite(input.data, 1, input.length, file) == input.length && fclose(file) == 0,
            "cannot write %s", name);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    choose_target();
    if (*argc < 2 || strcmp((*argv)[1], "--seed") != 0)
        return 0;
    fuzz_seed_from_registry(target, write_seed);
    for (int i = 2; i < *argc; i++)
        fuzz_seed_from_cases(target, (*argv)[i], write_seed);
    exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, (lr_text){ (const char *)data, size });
    return 0;
}
