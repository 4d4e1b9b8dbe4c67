/* Gives every row one more column for each function, computed over the rows of its partition, as
 * SQL's window functions are. The rows come out in input order once the input has ended. Where the
 * order leaves rows tied and a function must tell them apart, the earlier one comes first. */
#pragma once

#include "runtime/engine/operators/columns.h"
#include "runtime/engine/plan.h"

typedef enum lr_window_function_kind {
    LR_WINDOW_ROW_NUMBER,
    LR_WINDOW_RANK,
    LR_WINDOW_DENSE_RANK,
    LR_WINDOW_PERCENT_RANK,
    LR_WINDOW_CUMULATIVE_DISTRIBUTION,
    LR_WINDOW_TILE, /* `argument` is the number of tiles */
    /* The rest read a column. */
    LR_WINDOW_LEAD, /* `argument` is the offset */
    LR_WINDOW_LAG,
    /* The rest are over the frame. */
    LR_WINDOW_FIRST,
    LR_WINDOW_LAST,
    LR_WINDOW_SUM,
    LR_WINDOW_CONTINUOUS_PERCENTILE,
    LR_WINDOW_DISCRETE_PERCENTILE,
} lr_window_function_kind;

typedef struct lr_window_function {
    lr_window_function_kind kind;
    lr_text name;
    /* Of its values, without null. A sum or a discrete percentile has that of its column, which is
     * an int, a long, a float, a double or a decimal. */
    const lr_schema *type;
    lr_column_list column; /* one, or none */
    int64_t argument;
    double fraction;  /* of a percentile */
    bool skips_nulls; /* for the first and the last */
} lr_window_function;

typedef enum lr_frame_unit {
    LR_FRAME_ROWS,
    /* An offset of 0 takes in the row's ties. Any other is added to the value of the one column of
     * the order, which is a number or a date. */
    LR_FRAME_RANGE,
} lr_frame_unit;

/* Offsets from the current row. INT64_MIN and INT64_MAX stand for the ends of the partition. */
typedef struct lr_window_frame {
    lr_frame_unit unit;
    int64_t start;
    int64_t end;
} lr_window_frame;

static inline bool lr_is_frame_offset(int64_t bound)
{
    return bound != 0 && bound != INT64_MIN && bound != INT64_MAX;
}

static inline bool lr_frame_measures_values(lr_window_frame frame)
{
    return frame.unit == LR_FRAME_RANGE &&
           (lr_is_frame_offset(frame.start) || lr_is_frame_offset(frame.end));
}

typedef struct lr_window_order {
    lr_column_list column; /* one */
    const lr_schema *type; /* without null */
    bool is_descending;    /* null is the least value */
} lr_window_order;

typedef struct lr_window_function_settings {
    lr_column_list partition;
    LR_VECTOR(lr_window_order) order;
    lr_window_frame frame;
    LR_VECTOR(lr_window_function) functions;
} lr_window_function_settings;

/* For a node whose `settings` are those. */
lr_operator_opener lr_window_functions_open;
