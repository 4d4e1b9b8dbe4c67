/* Finds the table in a CSV file that starts with something else: a title, or the keys and values
 * that a bank puts above a statement. */
#pragma once

#include "runtime/formats/csv/sample.h"

typedef struct lr_preamble_search {
    bool lacks_header;
    bool is_other_delimiter; /* the first line suggests another, so only a clear header counts */
} lr_preamble_search;

/* The line of the sample at which the table starts. It is 0 if nothing seems to be above it. */
uint32_t lr_csv_find_table(const lr_csv_sample *sample, lr_preamble_search search);

/* How many lines after this one could be rows under it. */
uint32_t lr_csv_count_rows(const lr_csv_sample *sample, uint32_t header);
