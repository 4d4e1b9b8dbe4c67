/* The list of aggregates that `group-by` and Data Fusion's GroupByAggregate take:
 *
 *     n:Count(*), total:Sum(amount), large:CountIf(amount):condition(amount > 100)
 *
 * Either name may also be written as a quoted column: `:'Total, net':Sum(:'Unit Price')`.
 */
#pragma once

#include "compiler/compile.h"
#include "runtime/engine/operators/group.h"

/* The parts of an aggregate within the text that it was read from. */
typedef struct lr_written_aggregate {
    lr_text name;
    lr_text column;
    lr_text condition;
} lr_written_aggregate;

typedef struct lr_grouping {
    lr_group_settings settings;
    LR_VECTOR(lr_written_aggregate) written; /* one for each aggregate that was read */
    const lr_program *conditions; /* adds a column for each condition; NULL if there is none */
    bool has_unused_condition;    /* after a function whose name does not end in `If` */
} lr_grouping;

/* Reads the aggregates into a grouping that has its keys, and completes its settings. All is kept
 * in the context's arena. Rejects a bad list. */
lr_status lr_read_aggregates(lr_context *cx, const lr_compile_options *options, lr_text text,
                             lr_grouping *grouping);

/* Gives the aggregate a column for its condition, which differs by `number` and is not the input's.
 */
lr_status lr_name_condition(lr_arena *arena, uint32_t number, lr_aggregate *aggregate);

/* Whether a group may have no value for it, in which case it is null. */
bool lr_may_give_null(const lr_aggregate *aggregate, bool has_null_values, bool may_be_empty);
