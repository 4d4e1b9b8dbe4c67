/* The functions that sum up a group's values. */
#pragma once

#include "runtime/data/value.h"

#define LR_TEXTS (LR_A(STRING) | LR_A(ENUM) | LR_A(CHAR))
#define LR_ORDERED (LR_NUMBERS | LR_TEXTS | LR_TEMPORALS | LR_A(INSTANT) | LR_A(BOOLEAN))

/* tag, name, the types that it takes besides null, the type of its result or 0 if that depends */
#define LR_AGGREGATE_FUNCTIONS(X)                                                                  \
    X(COUNT, "Count", LR_STORABLE, LR_A(LONG))                                                     \
    X(COUNT_NULLS, "CountNulls", LR_STORABLE, LR_A(LONG))                                          \
    X(COUNT_DISTINCT, "CountDistinct", LR_STORABLE, LR_A(INT))                                     \
    X(SUM, "Sum", LR_NUMBERS, 0)                                                                   \
    X(MIN, "Min", LR_ORDERED, 0)                                                                   \
    X(MAX, "Max", LR_ORDERED, 0)                                                                   \
    X(AVG, "Avg", LR_NUMBERS, LR_A(DOUBLE))                                                        \
    X(VARIANCE, "Variance", LR_NUMBERS, LR_A(DOUBLE))                                              \
    X(STDDEV, "Stddev", LR_NUMBERS, LR_A(DOUBLE))                                                  \
    X(SUM_OF_SQUARES, "SumOfSquares", LR_NUMBERS, LR_A(DOUBLE))                                    \
    X(CORRECTED_SUM_OF_SQUARES, "CorrectedSumOfSquares", LR_NUMBERS, LR_A(DOUBLE))                 \
    X(FIRST, "First", LR_STORABLE, 0)                                                              \
    X(LAST, "Last", LR_STORABLE, 0)                                                                \
    X(COLLECT_LIST, "CollectList", LR_STORABLE, LR_A(LIST))                                        \
    X(COLLECT_SET, "CollectSet", LR_STORABLE, LR_A(LIST))                                          \
    X(CONCAT, "Concat", LR_TEXTS, LR_A(STRING))                                                    \
    X(CONCAT_DISTINCT, "ConcatDistinct", LR_TEXTS, LR_A(STRING))                                   \
    X(LONGEST_STRING, "LongestString", LR_TEXTS, LR_A(STRING))                                     \
    X(SHORTEST_STRING, "ShortestString", LR_TEXTS, LR_A(STRING))                                   \
    X(LOGICAL_AND, "LogicalAnd", LR_A(BOOLEAN), LR_A(BOOLEAN))                                     \
    X(LOGICAL_OR, "LogicalOr", LR_A(BOOLEAN), LR_A(BOOLEAN))

#define LR_AGGREGATE_TAG(tag, ...) LR_AGGREGATE_##tag,
typedef enum lr_aggregate_function {
    LR_AGGREGATE_FUNCTIONS(LR_AGGREGATE_TAG) LR_AGGREGATE_FUNCTION_COUNT
} lr_aggregate_function;

typedef struct lr_aggregate_declaration {
    const char *name;
    lr_types takes;
    lr_types gives;
} lr_aggregate_declaration;

extern const lr_aggregate_declaration lr_aggregate_declarations[LR_AGGREGATE_FUNCTION_COUNT];
