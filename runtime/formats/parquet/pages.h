/* What the headers of a column chunk's pages say, before DuckDB is given the pages. */
#pragma once

#include "runtime/formats/parquet/footer.h"

typedef struct lr_parquet_page_totals {
    uint64_t value_count;     /* nulls included */
    uint64_t mean_entry_size; /* of the dictionary; 0 without one */
} lr_parquet_page_totals;

/* Also verifies the checksum of each page that has one, which DuckDB does not. Gives LR_IO with the
 * cause. The buffer is for the function's own use. */
lr_status lr_parquet_check_pages(int descriptor, const lr_parquet_chunk *chunk, lr_buffer *buffer,
                                 lr_parquet_page_totals *out, lr_fault *fault);
