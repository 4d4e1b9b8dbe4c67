/* What one record may cost. Passing a limit rejects the record, by the name of its flag. The last
 * is for a whole run instead, which goes on past it by using the disk. */
#pragma once

#include <stdint.h>

/* field, flag, default, what it bounds */
#define LR_LIMITS(X)                                                                               \
    X(record_bytes, "--max-record-bytes", 64U << 20, "bytes in a record")                          \
    X(blob_bytes, "--max-blob-bytes", 1U << 30, "bytes in a file read or unpacked whole")          \
    X(record_memory, "--max-record-memory", 4ULL << 30, "bytes of memory for one record")          \
    X(depth, "--max-depth", 512, "levels of nesting")                                              \
    X(columns, "--max-columns", 10000, "columns in a row")                                         \
    X(rows, "--max-rows", 1000000, "rows from one record")                                         \
    X(steps, "--max-steps", 10000000, "steps of loops and regular expressions")                    \
    X(js_millis, "--max-js-millis", 5000, "milliseconds for one call of JavaScript")               \
    X(js_memory, "--max-js-memory", 256U << 20, "bytes for one worker's copy of a script")         \
    X(recipe_bytes, "--max-recipe-bytes", 4U << 20, "bytes in a recipe")                           \
    X(memory, "--max-memory", 1U << 30, "bytes of memory for joins and groups")

#define LR_LIMIT_FIELD(field, flag, value, what) uint64_t field;
typedef struct lr_limits {
    LR_LIMITS(LR_LIMIT_FIELD)
} lr_limits;

#define LR_LIMIT_ID(field, flag, value, what) LR_LIMIT_##field,
typedef enum lr_limit { LR_LIMITS(LR_LIMIT_ID) LR_LIMIT_COUNT } lr_limit;

extern const lr_limits lr_default_limits;

/* The limit `memory`. If that is the default, it is at most a quarter of the container's memory. */
uint64_t lr_operator_memory(const lr_limits *limits);

struct lr_fault;
void lr_limit_describe(const lr_limits *limits, lr_limit passed, struct lr_fault *fault);
