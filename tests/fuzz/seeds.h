/* Good inputs to start from. */
#pragma once

#include "tests/fuzz/target.h"

/* From the examples of directives and functions. */
void fuzz_seed_from_registry(const fuzz_target *target, fuzz_consumer *consume);

/* From one file of tests/conformance/cases. */
void fuzz_seed_from_cases(const fuzz_target *target, const char *path, fuzz_consumer *consume);
