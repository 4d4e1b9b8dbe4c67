/* The expected columns of all the inputs of one output, merged by name. For infer.c. */
#pragma once

#include "runtime/data/schema/expected.h"
#include "runtime/data/shape.h"

typedef struct lr_expectation {
    lr_expected_column column; /* its `type` is nullable, and its `types` are as they are written */
    bool is_claimed;           /* by a column that a row has */
    bool is_overruled;         /* a value did not fit its `type`, or was never tried */
    uint64_t input;            /* the last that had it, counting from 1 */
} lr_expectation;

/* A zeroed one is empty. */
typedef struct lr_expectations {
    lr_arena arena;
    LR_VECTOR(lr_expectation *) all;
    lr_hash_map by_name;
    lr_hash_map inputs;
    uint32_t claimed_count;
    bool is_open;
    LR_VECTOR(lr_text) redundant_prefixes;
} lr_expectations;

/* As lr_schema_inference_expect. */
lr_status lr_expectations_add(lr_expectations *self, uint64_t input,
                              const lr_expected_columns *expected);
bool lr_expectations_know(const lr_expectations *self, uint64_t input);

/* The one for a column of that name, in any case, that no other column has claimed; or NULL. */
lr_expectation *lr_expectations_claim(lr_expectations *self, lr_text name);

void lr_expectations_release(lr_expectations *self);
