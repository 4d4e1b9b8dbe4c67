/* Goes through the entries of one complete table in order, with those of another that match each.
 * It uses the other's index if it has one, and otherwise DuckDB. */
#pragma once

#include "runtime/engine/operators/join_table.h"

/* Decides which entries match, in place of equal keys. An entry's key then holds the values that
 * the condition reads, as lr_join_operands makes them. */
typedef struct lr_join_condition {
    const char *sql;             /* names each value by its table's prefix and its number, from 0 */
    const char *const *types[2]; /* of those values, in DuckDB */
    uint32_t counts[2];
} lr_join_condition;

extern const char *const lr_join_operand_prefixes[2];

/* The key is in the context's arena. */
lr_status lr_join_operands(lr_context *cx, const lr_value *values, uint32_t count, lr_text *out);

typedef struct lr_join_pair {
    lr_join_entry entries[2];
    bool has[2];
} lr_join_pair;

typedef struct lr_join_pairs lr_join_pairs;

/* The condition may be NULL. The tables must outlive the result, which needs freeing even after a
 * failure. */
lr_status lr_join_pairs_new(const lr_join_table *first, const lr_join_table *second,
                            const lr_join_condition *condition,
                            const lr_operator_environment *environment, lr_join_pairs **out,
                            lr_fault *fault);
void lr_join_pairs_free(lr_join_pairs *pairs);

/* Gives an entry of the first table with each of its matches in order, or alone if it has none; and
 * at last LR_END. The pair lasts until the next call. */
lr_status lr_join_pairs_next(lr_join_pairs *pairs, lr_join_pair *out, lr_fault *fault);
