/* What a cell stands for: a value of its true type, or the text that Wrangler makes of it. */
#pragma once

#include "runtime/data/value.h"
#include "runtime/formats/excel/cells.h"

/* Null for an empty cell or an error. If it rejects, `*out` is the cell's text. */
lr_status lr_cell_value(lr_context *cx, const lr_workbook *book, const lr_cell *cell,
                        lr_value *out);

/* For a cell that holds a number. */
lr_status lr_cell_number(lr_context *cx, const lr_cell *cell, double *out);

/* A number as Java prints a double, a date as its format shows it, and an error as nothing. */
lr_status lr_cell_show(lr_context *cx, const lr_workbook *book, const lr_cell *cell, lr_text *out);
