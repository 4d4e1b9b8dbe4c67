/* Data Fusion's BigQuery sink writes each value by its own type, and takes only the columns from
 * its `schema`. So a schema that went stale when an earlier stage changed a type still works. */
#pragma once

#include "compiler/fusion/plugin.h"

/* A table has one type for int and long, and one for float and double. Where the rows have the
 * wider of a pair, `*columns` gets it too. Either record may be NULL. */
lr_status lr_widen_columns(lr_arena *arena, const lr_schema *rows, const lr_schema **columns);

/* Adds a node that turns timestamps into microseconds where their column is a long, if there are
 * any. Older aggregators gave the least or greatest timestamp as such a number. */
lr_status lr_count_timestamps(lr_lowering *l, const lr_schema *columns);
