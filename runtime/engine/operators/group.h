/* Gives one row for each key: the key's columns and then the aggregates, sorted by key. Without
 * keys it gives one row, even for no input. Its `pass` checks a row, and cuts it down to the
 * columns that are needed. Such a row may be packed, and passed or pushed to another group operator
 * with the same settings. */
#pragma once

#include "runtime/engine/operators/aggregate.h"
#include "runtime/engine/operators/columns.h"
#include "runtime/engine/plan.h"

typedef struct lr_aggregate {
    lr_text name;
    lr_aggregate_function function;
    lr_text column;    /* empty for `Count(*)` */
    lr_text condition; /* a column that is true in the rows that count; empty if all do */
    bool gives_int;    /* it is a sum that must fit an int */

    /* Of those two among the settings' `columns`, or LR_MISSING. */
    int32_t column_place;
    int32_t condition_place;
} lr_aggregate;

typedef struct lr_group_settings {
    lr_column_list keys;
    LR_VECTOR(lr_aggregate) aggregates;
    lr_column_list columns;      /* all that are needed; set by lr_group_settings_complete */
    const lr_types *plain_types; /* for each of those, the types that need no further check */
} lr_group_settings;

lr_status lr_group_settings_complete(lr_group_settings *settings, lr_arena *arena);

/* For a node whose `settings` are those. */
lr_operator_opener lr_group_open;

static inline void lr_make_group_node(lr_node *node, const lr_group_settings *settings)
{
    node->open = lr_group_open;
    node->settings = settings;
    node->operation = "group";
    node->reads = &settings->columns;
}

/* ---- The parts of the operator that a host which groups rows itself needs too ---- */

/* What `pass` does. The cells that it leaves are what the next two read. */
lr_status lr_group_check_row(lr_context *cx, const lr_group_settings *settings, lr_row *row);

static inline bool lr_aggregate_counts_row(const lr_aggregate *aggregate, const lr_value *cells)
{
    return aggregate->condition_place == LR_MISSING ||
           (cells[aggregate->condition_place].type == LR_BOOLEAN &&
            cells[aggregate->condition_place].integer);
}

/* `set-type` leaves blank text as it is, so that is null to a function that takes no text. */
static inline lr_value lr_aggregate_value(const lr_aggregate *aggregate, const lr_value *cells)
{
    if (aggregate->column_place == LR_MISSING)
        return lr_boolean(true);
    const lr_value value = cells[aggregate->column_place];
    const bool is_blank = value.type == LR_STRING &&
                          !lr_is(value, lr_aggregate_declarations[aggregate->function].takes) &&
                          lr_text_trim(lr_chars(value)).length == 0;
    return is_blank ? lr_null() : value;
}

/* A packed result is this header, the packed values of its keys, and then the totals. The second
 * rejects if an aggregate fails, and still appends all of them. */
lr_status lr_group_pack_header(lr_context *cx, const lr_group_settings *settings, lr_buffer *out);
lr_status lr_group_pack_totals(lr_context *cx, const lr_group_settings *settings,
                               const lr_accumulator *sums, lr_buffer *out);
