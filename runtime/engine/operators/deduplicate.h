/* Keeps one row for each key. The rows that are kept stay in input order. */
#pragma once

#include "runtime/engine/operators/columns.h"
#include "runtime/engine/plan.h"

typedef enum lr_row_choice {
    LR_CHOOSE_FIRST,
    LR_CHOOSE_LAST,
    LR_CHOOSE_ANY, /* the first whose `deciding_column` is not null, or else the first */
    LR_CHOOSE_MIN, /* by that column. Null loses, and a tie goes to the later row */
    LR_CHOOSE_MAX,
} lr_row_choice;

typedef struct lr_deduplicate_settings {
    lr_column_list keys; /* if empty, whole rows are compared */
    lr_row_choice choice;
    lr_column_list deciding_column; /* one, or none */
} lr_deduplicate_settings;

/* For a node whose `settings` are those, and that has `passes_rows`. */
lr_operator_opener lr_deduplicate_open;
