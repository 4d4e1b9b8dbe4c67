/* Which of a sheet's cells become which columns, and how. `--from xlsx` works one out from the
 * header, and an export's source declares one. */
#pragma once

#include "runtime/data/value.h"
#include "runtime/formats/excel/cells.h"

/* A sheet may store a row that has no values, or leave a gap in its rows' numbers. */
typedef enum lr_empty_row_rule {
    LR_EMPTY_ROWS_FILTERED, /* both kinds */
    LR_EMPTY_ROWS_KEPT,     /* both kinds, but for a gap at the top */
    LR_EMPTY_ROW_ENDS,      /* the first row of nulls and all that follow it are filtered */
    LR_GAPS_FILTERED,       /* and stored rows are kept */
    LR_GAP_FAILS,           /* the same, but a gap below the first row stops the run */
} lr_empty_row_rule;

/* Positions that stand for the sheet's name and the file's, rather than for a cell. */
enum { LR_SHEET_NAME_POSITION = LR_SHEET_COLUMNS, LR_FILE_NAME_POSITION, LR_POSITION_COUNT };

typedef struct lr_sheet_layout {
    lr_sheet_choice sheet;
    const lr_text *names;
    const uint32_t *positions; /* for each name, a different column of the sheet, from 0 */
    uint32_t count;
    bool adds_other_cells; /* a value in another column gives its row one more column */

    uint64_t skipped_rows; /* by number, from the top */
    bool skips_first_stored_row;
    bool has_row_limit;
    uint64_t row_limit; /* after that many, rows are filtered */
    lr_empty_row_rule empty_rows;

    lr_value absent; /* for a cell that is not stored */
    /* Optional, in place of lr_cell_value. `slot` is the place of the cell's column in `names`. */
    lr_status (*convert)(const struct lr_sheet_layout *layout, lr_context *cx,
                         const lr_workbook *book, const lr_cell *cell, uint32_t slot,
                         lr_value *out);
} lr_sheet_layout;

/* The name of a column that its header does not name, or NULL if memory runs out. */
static inline const char *lr_unnamed_column(lr_arena *arena, uint32_t position)
{
    return lr_arena_printf(arena, "column_%u", position + 1);
}
