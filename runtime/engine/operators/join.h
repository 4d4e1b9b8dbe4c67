/* Joins the rows of two inputs. The first to end is indexed, if it fits in memory, and the rows of
 * the other then pass straight through. The order of the rows that come out is not defined. */
#pragma once

#include "runtime/engine/operators/columns.h"
#include "runtime/engine/operators/join_pairs.h"
#include "runtime/engine/plan.h"

typedef struct lr_join_input {
    lr_text name;           /* for messages */
    lr_column_list keys;    /* or the columns that a condition reads */
    lr_column_list columns; /* that the output takes from it */
    bool keeps_unmatched;   /* a row without a match goes on, with nulls for the other's columns */
} lr_join_input;

/* Where a column of the output is among the `columns` of each input, or LR_MISSING. If both have
 * it, the second's value is used for a row that has no part of the first. */
typedef struct lr_join_output {
    int32_t places[2];
} lr_join_output;

typedef struct lr_join_settings {
    lr_join_input inputs[2];
    lr_column_list names; /* of the output's columns */
    LR_VECTOR(lr_join_output) outputs;
    bool nulls_match;
    const lr_join_condition *condition; /* NULL to match equal keys */
} lr_join_settings;

/* For a node whose `settings` are those, and that has two inputs and `passes_rows`. */
lr_operator_opener lr_join_open;

/* These two are also for a host that pairs rows itself. The first appends the values that the
 * output takes from a row. The second appends the packed row for two such lists, either of which is
 * NULL if its input has no part in the row. */
lr_status lr_join_pack_columns(lr_context *cx, const lr_join_input *input, const lr_row *row,
                               lr_buffer *out);
lr_status lr_join_pack_pair(lr_context *cx, const lr_join_settings *settings,
                            const lr_text *const columns[2], lr_buffer *out);
