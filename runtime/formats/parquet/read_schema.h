/* From the schema in a Parquet file's footer to its columns and their types. */
#pragma once

#include "runtime/formats/parquet/column.h"

enum { LR_PARQUET_INT96_SIZE = 12 };

/* Makes the root, a struct of the columns, in the arena. `plain` gets the same schema as DuckDB is
 * to see it: the root as its only column, with names of lariat's own, and no logical type but that
 * of a list. Gives LR_IO if the schema is damaged or passes a limit. */
lr_status lr_parquet_read_schema(lr_thrift_value elements, const lr_limits *limits, lr_arena *arena,
                                 lr_parquet_column *root, lr_parquet_elements *plain,
                                 lr_fault *fault);
