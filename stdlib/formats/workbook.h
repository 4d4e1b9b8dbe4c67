/* What must be known about an .xlsx workbook before a sheet's cells can be read. */
#pragma once

#include "stdlib/formats/package.h"

typedef struct lr_workbook {
    lr_package *package;
    const char *sheet_path;
    bool counts_from_1904;
    lr_text *strings;
    size_t string_count;
    const char **date_formats; /* by style; NULL for one that does not show dates */
    size_t style_count;
    uint32_t string_capacity;
    uint32_t style_capacity;
} lr_workbook;

/* The sheet is a position from 0 if it spells an integer, or else a name in any case. */
lr_status lr_workbook_open(lr_context *cx, lr_text bytes, lr_text sheet, lr_workbook *out);

/* Gathers the text of a cell or a shared string from the events inside it. */
typedef struct lr_cell_text {
    lr_context *cx;
    lr_buffer gathered;
    bool is_in_value;
    bool is_in_reading_aid; /* the pronunciation of Japanese text, which is not part of it */
} lr_cell_text;

void lr_cell_text_tag(lr_cell_text *text, const char *name, bool opens);

/* A handler, for a state that starts with an lr_cell_text. */
lr_status lr_cell_text_add(void *state, lr_text piece);

/* Gives a decoded copy, and starts afresh. */
lr_status lr_cell_text_take(lr_cell_text *text, lr_text *out);
