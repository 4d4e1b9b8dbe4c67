/* The columns that an operator's settings name. Threads share the list, and each remembers in its
 * own context where a shape has them. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/row.h"

/* Starts the name of a column that lariat adds for its own use, and that no output has. */
enum { LR_HIDDEN_MARK = 1 };

/* A list must stay where it is, and outlive the contexts that have used it. */
typedef LR_VECTOR(lr_text) lr_column_list;

/* The slot of each column in a row with a flat shape, or LR_MISSING. A name that is spelt exactly
 * so comes before one that differs in case. NULL when memory runs out. */
const int32_t *lr_column_list_slots(lr_context *cx, const lr_column_list *list, const lr_row *row);

/* Appends the key of those columns' values. A missing column counts as null. */
lr_status lr_column_list_key(lr_context *cx, const lr_column_list *list, const lr_row *row,
                             lr_buffer *key);

/* Makes a row of just those columns, in the list's order. None of its values is lazy. */
lr_status lr_column_list_select(lr_context *cx, const lr_column_list *list, const lr_row *row,
                                lr_row *out);
