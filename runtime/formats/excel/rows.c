#include "runtime/formats/excel/rows.h"

#include "runtime/formats/excel/cell_value.h"
#include "runtime/formats/row_reader.h"
#include "runtime/text/charset.h"

typedef struct sheet_rows {
    lr_row_reader base;
    const lr_workbook *book;
    const lr_sheet_layout *layout;
    lr_text file_name;
    uint16_t slots[LR_POSITION_COUNT]; /* by position, from 1; 0 if it is no column */
} sheet_rows;

/* It goes on past a value that cannot be read, so that the error record shows the others. */
static lr_status read_row(const lr_row_reader *base, lr_context *cx, lr_text record,
                          lr_value *values)
{
    const sheet_rows *self = (const sheet_rows *)base;
    const lr_sheet_layout *layout = self->layout;
    for (uint32_t i = 0; i < layout->count; i++)
        values[i] = layout->absent;
    if (self->slots[LR_SHEET_NAME_POSITION] > 0)
        values[self->slots[LR_SHEET_NAME_POSITION] - 1] = lr_string(self->book->sheet_name);
    if (self->slots[LR_FILE_NAME_POSITION] > 0) {
        lr_text name;
        LR_TRY(lr_utf8_decode(cx, self->file_name, &name));
        values[self->slots[LR_FILE_NAME_POSITION] - 1] = lr_string(name);
    }

    lr_cell_reader cells;
    lr_cell cell;
    bool is_blank = true;
    bool has_other_cells = false;
    bool has_bad_value = false;
    lr_status status = lr_cell_reader_start(cx, self->book, record, &cells);
    while (status == LR_OK && (status = lr_next_cell(&cells, &cell)) == LR_OK) {
        is_blank = is_blank && lr_cell_is_blank(&cell);
        if (LR_UNLIKELY(self->slots[cell.column] == 0)) {
            has_other_cells |= layout->adds_other_cells && !lr_cell_is_blank(&cell);
            continue;
        }
        const uint32_t slot = self->slots[cell.column] - 1U;
        status = layout->convert
                     ? layout->convert(layout, cx, self->book, &cell, slot, &values[slot])
                     : lr_cell_value(cx, self->book, &cell, &values[slot]);
        if (LR_UNLIKELY(status == LR_REJECT)) {
            values[slot] = lr_string(cell.text);
            has_bad_value = true;
            status = LR_OK;
        }
    }
    if (status != LR_END || has_bad_value)
        return status == LR_END ? LR_REJECT : status;
    if (is_blank && layout->empty_rows == LR_EMPTY_ROWS_FILTERED)
        return LR_DROP;
    return has_other_cells ? LR_TOO_LARGE : LR_OK;
}

static lr_status add_column(lr_context *cx, lr_row *row, uint32_t position, lr_value value)
{
    const char *name = lr_unnamed_column(&cx->arena, position);
    if (name && lr_row_find_named(cx, row, lr_text_of(name)) != LR_MISSING)
        name = lr_arena_printf(&cx->arena, "%s_2", name);
    return name ? lr_row_add_named(cx, row, lr_text_of(name), value) : LR_NOMEM;
}

static lr_status add_other_cells(const lr_row_reader *base, lr_context *cx, lr_text record,
                                 lr_row *row)
{
    const sheet_rows *self = (const sheet_rows *)base;
    lr_cell_reader cells;
    lr_cell cell;
    lr_status status = lr_cell_reader_start(cx, self->book, record, &cells);
    while (status == LR_OK && (status = lr_next_cell(&cells, &cell)) == LR_OK) {
        if (self->slots[cell.column] > 0 || lr_cell_is_blank(&cell))
            continue;
        lr_value value;
        status = lr_cell_value(cx, self->book, &cell, &value);
        LR_TRY(add_column(cx, row, cell.column, value));
    }
    return status == LR_END ? LR_OK : status;
}

lr_status lr_origin_take_sheet(lr_origin *origin, const lr_workbook *book,
                               const lr_sheet_layout *layout)
{
    sheet_rows *self = LR_NEW(&origin->arena, sheet_rows);
    if (!self)
        return LR_NOMEM;
    self->base = (lr_row_reader){ read_row, layout->adds_other_cells ? add_other_cells : NULL };
    const char *slash = strrchr(origin->name, '/');
    self->file_name = lr_text_of(slash ? slash + 1 : origin->name);
    self->book = book;
    self->layout = layout;
    for (uint32_t i = 0; i < layout->count; i++)
        self->slots[layout->positions[i]] = (uint16_t)(i + 1);
    origin->format = LR_FROM_JSONL;
    origin->columns = layout->names;
    origin->column_count = layout->count;
    origin->row_reader = &self->base;
    return LR_OK;
}

bool lr_origin_is_sheet(const lr_origin *origin)
{
    return origin->row_reader && origin->row_reader->read == read_row;
}
