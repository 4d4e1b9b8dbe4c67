/* Working out a schema that some rows fit. Every field is nullable. Types that differ widen to a
 * number that holds both, or else to a string. Blank text among numbers, booleans or times is null.
 *
 * Expected columns fill in what the rows cannot show: a declared type, the type of a column of
 * nulls, and the columns and wider types that only later rows may have. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/expected.h"

/* How many rows an output looks at before it chooses its columns. */
enum { LR_SAMPLE_ROWS = 1000 };

typedef struct lr_schema_inference lr_schema_inference;

lr_schema_inference *lr_schema_inference_new(void);
void lr_schema_inference_free(lr_schema_inference *inference);

/* Rejects a row that would take the schema past the limit on columns. */
lr_status lr_schema_inference_add(lr_schema_inference *inference, lr_context *cx,
                                  const lr_row *row);

/* Adds to what is expected, and copies what it keeps. NULL stands for unknown columns. `input` is a
 * hash of what they were worked out from, so that the work need not be done again for its like. */
lr_status lr_schema_inference_expect(lr_schema_inference *inference, uint64_t input,
                                     const lr_expected_columns *expected);
bool lr_schema_inference_knows(const lr_schema_inference *inference, uint64_t input);

/* Whether a column of that name only repeats part of an expected one. Threads may share this call.
 */
bool lr_schema_inference_is_redundant(const lr_schema_inference *inference, lr_text name);

/* How the rows that were added relate to those that the schema is for. */
typedef enum lr_sample_kind {
    LR_ALL_ROWS,     /* expected columns are added only if there is no row, and no others can be */
    LR_EXAMPLE_ROWS, /* expected columns are added after the rows' own */
    LR_FIRST_ROWS,   /* so they are here, and numbers are widened to what later ones may need */
} lr_sample_kind;

/* The record lasts as long as the inference. */
lr_status lr_schema_inference_result(lr_schema_inference *inference, lr_sample_kind sample,
                                     const lr_schema **out);
