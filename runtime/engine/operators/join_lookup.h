/* A join to a table that is complete before the run starts. Each row keeps its place and its
 * columns, and gets the table's other columns after them. */
#pragma once

#include "runtime/engine/operators/columns.h"
#include "runtime/engine/operators/join_key.h"
#include "runtime/engine/operators/join_table.h"
#include "runtime/engine/plan.h"

typedef struct lr_join_lookup {
    lr_text name;              /* of the table; it goes before a column's name that is taken */
    lr_column_list keys;       /* of the rows */
    lr_column_list table_keys; /* as many */
    lr_key_kinds *kinds;       /* that each of those holds */
    bool is_inner;
    bool is_hosted; /* the table is the node's second input, which only a host can join; the rest is
                       empty */

    /* An entry's row is a packed value for each of these columns. It may end early. */
    lr_column_list columns;
    lr_join_table table;
} lr_join_lookup;

/* Rejects a row whose key could match no entry, whatever its values. */
lr_status lr_join_lookup_check(lr_context *cx, const lr_join_lookup *lookup, const lr_value *keys);

/* Appends the table's columns, with the values of an entry's row. Empty text gives nulls. */
lr_status lr_join_lookup_extend(lr_context *cx, const lr_join_lookup *lookup, lr_text packed,
                                lr_row *row);

/* For a node whose `settings` are a lookup with a table that has spilled. It holds every row until
 * the input ends. */
lr_operator_opener lr_join_lookup_open;
