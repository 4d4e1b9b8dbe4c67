/* The cells of one row, as they are stored. Any thread may read a row, in its own context. */
#pragma once

#include "runtime/formats/excel/workbook.h"

enum { LR_SHEET_COLUMNS = 16384, LR_SHEET_ROWS = 1 << 20 };

typedef enum lr_cell_kind {
    LR_CELL_NUMBER,
    LR_CELL_TEXT,
    LR_CELL_BOOLEAN,
    LR_CELL_ERROR,
    LR_CELL_ISO_TIME, /* a date or a time as text, which is how strict workbooks store them */
} lr_cell_kind;

typedef struct lr_cell {
    uint32_t column; /* from 0 */
    lr_cell_kind kind;
    bool has_formula;
    const lr_cell_format *date_format; /* NULL unless its style shows dates */
    /* Its value, or its formula's saved result; empty if it has neither. It may borrow the row. */
    lr_text text;
} lr_cell;

static inline bool lr_cell_is_true(const lr_cell *cell)
{
    return lr_text_is(cell->text, "1") || lr_text_is(cell->text, "true");
}

static inline bool lr_cell_is_blank(const lr_cell *cell)
{
    return lr_text_trim(cell->text).length == 0;
}

typedef struct lr_cell_reader {
    lr_context *cx;
    const lr_workbook *book;
    lr_text rest;
    uint32_t next_column;
    uint32_t count;
    uint64_t shared_bytes;
} lr_cell_reader;

lr_status lr_cell_reader_start(lr_context *cx, const lr_workbook *book, lr_text row,
                               lr_cell_reader *out);

/* Gives LR_END after the last cell. A rejection ends the row too. */
lr_status lr_next_cell(lr_cell_reader *reader, lr_cell *out);

/* A column's letters, such as `AB`, with a NUL after them. */
typedef struct lr_column_letters {
    char text[sizeof "XFD"];
} lr_column_letters;

lr_column_letters lr_letters_of_column(uint32_t column);

/* Takes the letters at the front, and gives the number of their column from 1, or 0 if there are
 * none. That may be past the last column. */
uint32_t lr_take_column_letters(lr_text *rest);
