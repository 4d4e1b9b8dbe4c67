/* What the two halves of the Parquet writer share: the encoder, which makes stored rows (column.h)
 * on the workers, and the transcoder, which makes a file of them. */
#pragma once

#include "runtime/formats/parquet/write_schema.h"

/* The writer's `layout`. */
typedef struct lr_parquet_layout {
    lr_parquet_column root;
    lr_parquet_file_schema file_schema;
} lr_parquet_layout;

/* What the encoder puts before each stored row. */
typedef struct lr_parquet_row_header {
    uint32_t length;
    uint32_t item_leaves; /* how many values its lists and maps give to the leaves' vectors */
} lr_parquet_row_header;
