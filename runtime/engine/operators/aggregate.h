/* The functions that sum up a group's values. */
#pragma once

#include "runtime/data/value.h"
#include "runtime/engine/operators/key_table.h"

#define LR_TEXTS (LR_A(STRING) | LR_A(ENUM) | LR_A(CHAR))
#define LR_ORDERED (LR_NUMBERS | LR_TEXTS | LR_TEMPORALS | LR_A(INSTANT) | LR_A(BOOLEAN))

/* tag, name, the types that it takes besides null, the type of its result or 0 if that depends,
 * whether it gives something else than null for no values */
#define LR_AGGREGATE_FUNCTIONS(X)                                                                  \
    X(COUNT, "Count", LR_STORABLE, LR_A(LONG), true)                                               \
    X(COUNT_NULLS, "CountNulls", LR_STORABLE, LR_A(LONG), true)                                    \
    X(COUNT_DISTINCT, "CountDistinct", LR_STORABLE, LR_A(INT), true)                               \
    X(SUM, "Sum", LR_NUMBERS, 0, false)                                                            \
    X(MIN, "Min", LR_ORDERED, 0, false)                                                            \
    X(MAX, "Max", LR_ORDERED, 0, false)                                                            \
    X(AVG, "Avg", LR_NUMBERS, LR_A(DOUBLE), false)                                                 \
    X(VARIANCE, "Variance", LR_NUMBERS, LR_A(DOUBLE), false)                                       \
    X(STDDEV, "Stddev", LR_NUMBERS, LR_A(DOUBLE), false)                                           \
    X(SUM_OF_SQUARES, "SumOfSquares", LR_NUMBERS, LR_A(DOUBLE), true)                              \
    X(CORRECTED_SUM_OF_SQUARES, "CorrectedSumOfSquares", LR_NUMBERS, LR_A(DOUBLE), true)           \
    X(FIRST, "First", LR_STORABLE, 0, false)                                                       \
    X(LAST, "Last", LR_STORABLE, 0, false)                                                         \
    X(COLLECT_LIST, "CollectList", LR_STORABLE, LR_A(LIST), true)                                  \
    X(COLLECT_SET, "CollectSet", LR_STORABLE, LR_A(LIST), true)                                    \
    X(CONCAT, "Concat", LR_TEXTS, LR_A(STRING), true)                                              \
    X(CONCAT_DISTINCT, "ConcatDistinct", LR_TEXTS, LR_A(STRING), true)                             \
    X(LONGEST_STRING, "LongestString", LR_TEXTS, LR_A(STRING), false)                              \
    X(SHORTEST_STRING, "ShortestString", LR_TEXTS, LR_A(STRING), false)                            \
    X(LOGICAL_AND, "LogicalAnd", LR_A(BOOLEAN), LR_A(BOOLEAN), true)                               \
    X(LOGICAL_OR, "LogicalOr", LR_A(BOOLEAN), LR_A(BOOLEAN), true)
#define LR_AGGREGATE_TAG(tag, ...) LR_AGGREGATE_##tag,
typedef enum lr_aggregate_function {
    LR_AGGREGATE_FUNCTIONS(LR_AGGREGATE_TAG) LR_AGGREGATE_FUNCTION_COUNT
} lr_aggregate_function;

typedef struct lr_aggregate_declaration {
    const char *name;
    lr_types takes;
    lr_types gives;
    bool is_never_null;
} lr_aggregate_declaration;

extern const lr_aggregate_declaration lr_aggregate_declarations[LR_AGGREGATE_FUNCTION_COUNT];

/* The types that a function may give for a group with at least one value of these types. */
lr_types lr_aggregate_types(lr_aggregate_function function, lr_types values);

/* What one function has made of one group's values so far. It starts as zero, but for `kept`'s
 * arena and an `id` that no other accumulator has. */
typedef struct lr_accumulator {
    uint64_t id;
    int64_t count;
    int64_t whole; /* the sum of the integers is `whole` + 2^64 * `carry` */
    int64_t carry;
    double real;    /* the sum of the reals, or of the squares; or the mean */
    double spread;  /* the sum of the squared distances from that mean */
    lr_types types; /* that have been added up */
    lr_buffer kept; /* packed values, or text */
} lr_accumulator;

/* The values that accumulators have met, for the functions that take each once. */
typedef struct lr_seen_values {
    lr_key_table *table;
    const lr_key_table *earlier; /* optional: is only looked in */
} lr_seen_values;

/* Whether its accumulator's memory grows with the number of values. */
bool lr_aggregate_grows(lr_aggregate_function function);

lr_status lr_accumulate_any(lr_context *cx, lr_aggregate_function function, lr_accumulator *sum,
                            lr_value value, lr_seen_values seen);

/* The value is null or of a type that the function takes, and is not lazy. */
static inline lr_status lr_accumulate(lr_context *cx, lr_aggregate_function function,
                                      lr_accumulator *sum, lr_value value, lr_seen_values seen)
{
    if (function == LR_AGGREGATE_COUNT) {
        sum->count += value.type != LR_NULL;
        return LR_OK;
    }
    return lr_accumulate_any(cx, function, sum, value, seen);
}

/* For `Min` and `Max`: appends bytes that are lowest for the value that wins. NaN beats all. Text
 * loses to any other type, since `set-type` leaves blank text in a column of numbers or times. */
lr_status lr_rank_extreme(lr_context *cx, lr_value value, bool wants_max, lr_buffer *rank);

/* For `CountDistinct`: counts the value with that key, unless the table has it. */
lr_status lr_count_unless_seen(lr_context *cx, lr_accumulator *sum, lr_text key,
                               const lr_key_table *seen);

/* The result borrows from the accumulator. A sum that passes 64 bits is rejected, and still given.
 */
lr_status lr_aggregate_result(lr_context *cx, lr_aggregate_function function,
                              const lr_accumulator *sum, lr_value *out);
