/* Typed pieces of DuckDB's SQL, and Spark's operators and functions that combine them. */
#pragma once

#include "runtime/base/arena.h"

/* tag, name in messages, name in DuckDB. Of two numbers or times, the later holds the earlier. */
#define LR_TERM_TYPES(X)                                                                           \
    X(NULL, "null", "INTEGER")                                                                     \
    X(TEXT, "a string", "VARCHAR")                                                                 \
    X(BOOLEAN, "a boolean", "BOOLEAN")                                                             \
    X(INTEGER, "an integer", "BIGINT")                                                             \
    X(DECIMAL, "a decimal", "DECIMAL(38, 10)")                                                     \
    X(DOUBLE, "a double", "DOUBLE")                                                                \
    X(DATE, "a date", "DATE")                                                                      \
    X(TIMESTAMP, "a timestamp", "TIMESTAMP")                                                       \
    X(TIME, "a time", "TIME")                                                                      \
    X(INTERVAL, "an interval", "INTERVAL")

#define LR_TERM_TYPE_TAG(tag, name, sql) LR_TERM_##tag,
typedef enum lr_term_type { LR_TERM_TYPES(LR_TERM_TYPE_TAG) } lr_term_type;

const char *lr_term_type_in_duckdb(lr_term_type type);
const char *lr_term_type_name(lr_term_type type);

/* Its text needs no parentheses around it, wherever it is put. */
typedef struct lr_sql_term {
    const char *text;
    lr_term_type type;
} lr_sql_term;

/* Applies the operator or function of that name, in any case, with the conversions that Spark
 * makes. Gives LR_INVALID with the cause if there is none for these arguments. */
lr_status lr_sql_apply(lr_arena *arena, lr_text name, const lr_sql_term *arguments, uint32_t count,
                       lr_sql_term *out, lr_fault *fault);
