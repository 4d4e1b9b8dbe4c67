/* What the analysis, which is in a later layer, can tell of the columns of a plan's rows once those
 * of its inputs are known. The compiler gives one to each plan. */
#pragma once

#include "runtime/data/schema/expected.h"
#include "runtime/engine/plan.h"

struct lr_column_needs;

/* One file, table or queue of a source. */
typedef struct lr_known_input {
    uint32_t node; /* of the source */
    lr_expected_columns columns;
    const lr_headers *headers; /* that the steps have learnt from it; may be NULL */
} lr_known_input;

typedef struct lr_column_finder {
    /* For lr_column_needs. */
    lr_status (*narrow)(const struct lr_column_needs *needs, const lr_schema *rows,
                        bool *is_needed);

    /* Given a record or NULL for each of the plan's sources, gives the same for each sink, in the
     * arena. These are facts: every row has just those columns and types. */
    lr_status (*find_columns)(const lr_plan *plan, const lr_schema *const *inputs, lr_arena *arena,
                              const lr_schema **out);

    /* Guesses at the columns that one input gives the sink at that node. `*out` may be NULL. */
    lr_status (*expect_columns)(const lr_plan *plan, const lr_known_input *input, uint32_t sink,
                                lr_arena *arena, const lr_expected_columns **out);
} lr_column_finder;
