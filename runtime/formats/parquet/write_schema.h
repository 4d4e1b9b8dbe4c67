/* From the schema of an output's rows to the columns of its Parquet files. */
#pragma once

#include "runtime/formats/parquet/column.h"
#include "runtime/formats/parquet/footer.h"

/* Makes the root, a struct of the columns, in the context's arena. Every column may hold nulls.
 * Rejects a schema that has more leaves than the limit on columns. */
lr_status lr_parquet_plan_columns(lr_context *cx, const lr_schema *record, lr_parquet_column *root);

/* What the footers of an output's files have in common. */
typedef struct lr_parquet_file_schema {
    lr_parquet_elements elements;
    lr_parquet_placement *leaves; /* for each leaf in turn, without a shift */
} lr_parquet_file_schema;

lr_status lr_parquet_write_schema(const lr_parquet_column *root, lr_arena *arena,
                                  lr_parquet_file_schema *out);
