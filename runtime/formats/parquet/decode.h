/* From a stored row (column.h) to lariat's values, on the workers. */
#pragma once

#include "runtime/formats/parquet/column.h"
#include "runtime/formats/row_reader.h"

typedef struct lr_parquet_decoder {
    lr_row_reader reader;
    lr_parquet_column root;
} lr_parquet_decoder;

/* For its `reader.read`. */
lr_status lr_parquet_decode_row(const lr_row_reader *reader, lr_context *cx, lr_text record,
                                lr_value *cells);
