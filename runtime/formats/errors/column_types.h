/* An error record shows a typed row as JSON, which has no dates, bytes or decimals. So it also
 * names the type of each such column, and a replay gives the columns those types again. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"
#include "runtime/json/tree.h"

/* A record of type names, such as {"placed":"date"}. It is null if JSON shows every column whole.
 */
lr_status lr_name_column_types(lr_context *cx, const lr_schema *record, lr_value *out);

/* The same from a row's values, for a source whose columns have no types of their own. */
lr_status lr_name_value_types(lr_context *cx, const lr_row *row, lr_value *out);

/* The reverse, in the arena: a record of just those columns. Rejects a name that is no type's. */
lr_status lr_read_column_types(lr_context *cx, const lr_json *names, lr_arena *arena,
                               const lr_schema **out);

/* For a row that was read from JSON. */
lr_status lr_restore_column_types(lr_context *cx, const lr_schema *record, lr_row *row);
