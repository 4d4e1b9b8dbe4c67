/* The rows that a sheet stores, in order. They are only cut apart here; cells.h reads one. */
#pragma once

#include "runtime/formats/excel/part.h"
#include "runtime/formats/excel/workbook.h"

typedef struct lr_sheet {
    lr_part part;
    uint64_t last_number;
    bool is_in_data;
} lr_sheet;

typedef struct lr_sheet_row {
    uint64_t number; /* from 1, and always above that of the row before */
    lr_element cells;
} lr_sheet_row;

/* The sheet must be released even if this fails. */
lr_status lr_sheet_open(lr_package *package, const lr_workbook *book, lr_sheet *out);

/* The row lasts until the next call. Gives LR_END after the last. */
lr_status lr_sheet_next(lr_sheet *sheet, lr_sheet_row *out);
void lr_sheet_release(lr_sheet *sheet);
