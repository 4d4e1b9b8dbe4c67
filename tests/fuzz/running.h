/* Compiling, loading and running, with no files and no hosts. */
#pragma once

#include "compiler/compile.h"
#include "tests/fuzz/target.h"

extern const lr_compile_options fuzz_options;

/* Each gives NULL for what is refused. A program lasts as long as `cx`'s record. */
const lr_program *fuzz_compile(lr_context *cx, lr_text recipe, bool unoptimised);
const lr_program *fuzz_load(lr_context *cx, lr_text file);

lr_text fuzz_file_of(lr_context *cx, const lr_program *program);

typedef struct fuzz_outcome {
    lr_text text;   /* the typed rows or the fault of each record */
    bool met_limit; /* equivalent programs may then differ */
} fuzz_outcome;

/* Runs each line of `records`, or a sample if there is none. Then runs the first again and again,
 * with a value of each type in all its columns. A program with an operator needs a plan, and so
 * gives an empty outcome. */
fuzz_outcome fuzz_outcome_of(lr_context *cx, const lr_program *program, lr_text records);
