/* How a workbook is read.
 *
 * An .xlsx file is a zip file (package.h) of XML parts (part.h). The small parts and the shared
 * strings are read first, into the origin (workbook.h). The top of the sheet then shows where its
 * table is (header.h). After that, this file only unpacks the sheet and cuts it into rows
 * (sheet.h). A record is the XML of a row's cells, which the workers decode (rows.h).
 *
 * There is a record for every row number, so that a record's number is that of its row. The rows
 * that a sheet leaves out are empty records. */
#include "runtime/formats/excel/reader.h"

#include "runtime/formats/excel/header.h"
#include "runtime/formats/excel/rows.h"
#include "runtime/formats/excel/sheet.h"
#include "runtime/formats/row_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct workbook_reader {
    lr_file_reader base;
    lr_context *cx;      /* holds the package, so it stays at its first record */
    lr_context *scratch; /* for looking into a row */
    const lr_origin *origin;
    const lr_sheet_layout *layout;
    uint64_t skipped_rows;
    lr_sheet sheet;
    lr_sheet_row row;     /* the last that was read from the sheet */
    uint64_t next_number; /* of a record; past that of `row` once that has been added */
    uint64_t stored_rows; /* that have been added, below the skipped ones */
    uint64_t kept_rows;
    bool has_ended; /* by the layout, so the remaining rows are filtered */
} workbook_reader;

static lr_status report(const workbook_reader *self, lr_status status, lr_fault *fault)
{
    if (status != LR_REJECT && status != LR_NOT_FOUND)
        return status;
    *fault = self->cx->fault;
    return status == LR_REJECT ? LR_IO : LR_USAGE;
}

/* ---- Which rows are kept ---- */

static lr_status judge_gap(workbook_reader *self, bool *is_kept)
{
    const lr_empty_row_rule rule = self->layout->empty_rows;
    if (self->row.number > LR_SHEET_ROWS)
        return lr_reject(self->cx, "row %" PRIu64 " is past the last row of a sheet",
                         self->row.number);
    if (rule == LR_GAP_FAILS && self->next_number > 1 && !self->has_ended)
        return lr_reject(self->cx, "row %" PRIu64 " is empty, and `terminateIfEmptyRow` is true",
                         self->next_number);
    self->has_ended |= rule == LR_EMPTY_ROW_ENDS && self->stored_rows > 0;
    *is_kept = rule == LR_EMPTY_ROWS_KEPT && self->stored_rows > 0;
    return LR_OK;
}

static lr_status has_only_nulls(const workbook_reader *self, bool *out)
{
    lr_context *cx = self->scratch;
    const lr_row_reader *rows = self->origin->row_reader;
    lr_context_next_record(cx);
    lr_value *values = LR_NEW_ARRAY(&cx->arena, lr_value, self->layout->count);
    const lr_status status =
        values ? rows->read(rows, cx, self->row.cells.content, values) : LR_NOMEM;
    *out = status == LR_OK && !self->row.cells.is_oversized;
    for (uint32_t i = 0; *out && i < self->layout->count; i++)
        *out = values[i].type == LR_NULL;
    return status == LR_NOMEM ? LR_NOMEM : LR_OK;
}

static lr_status judge_stored_row(workbook_reader *self, bool *is_kept)
{
    const lr_sheet_layout *layout = self->layout;
    if (self->row.number <= self->skipped_rows ||
        (self->stored_rows++ == 0 && layout->skips_first_stored_row))
        return LR_OK;
    if (layout->empty_rows == LR_EMPTY_ROW_ENDS && !self->has_ended)
        LR_TRY(has_only_nulls(self, &self->has_ended));
    *is_kept = !self->has_ended;
    return LR_OK;
}

/* ---- Records ---- */

static lr_status reject_oversized(const workbook_reader *self, lr_batch *batch, lr_record *record)
{
    lr_fault fault;
    lr_limit_describe(&self->cx->limits, LR_LIMIT_record_bytes, &fault);
    lr_early_result *result = lr_batch_early_result(batch, &fault);
    if (!result)
        return LR_NOMEM;
    result->is_truncated = true;
    result->offset = self->row.cells.offset;
    result->length = self->row.cells.length;
    record->early_result = result;
    return LR_OK;
}

/* The record's bytes go to the end of the batch's, and it is not yet pointed at them. */
static lr_status add_record(workbook_reader *self, lr_batch *batch)
{
    const lr_sheet_layout *layout = self->layout;
    const bool is_stored = self->next_number == self->row.number;
    bool is_kept = false;
    self->has_ended |= layout->has_row_limit && self->kept_rows == layout->row_limit;
    LR_TRY(is_stored ? judge_stored_row(self, &is_kept) : judge_gap(self, &is_kept));
    self->next_number++;
    self->kept_rows += is_kept;

    lr_record record = { .early_result = is_kept ? NULL : &lr_early_result_filtered };
    if (is_kept && is_stored) {
        if (self->row.cells.is_oversized)
            LR_TRY(reject_oversized(self, batch, &record));
        record.bytes.length = self->row.cells.content.length;
        lr_buffer_text(&batch->bytes, self->row.cells.content);
    }
    return lr_batch_add(batch, record);
}

static lr_status fill(workbook_reader *self, lr_batch *batch)
{
    for (uint64_t bytes = 0; batch->count < LR_BATCH_RECORDS && bytes < LR_BATCH_BYTES;) {
        if (self->next_number > self->row.number) {
            LR_TRY(lr_sheet_next(&self->sheet, &self->row));
            bytes += self->row.cells.length;
        }
        LR_TRY(add_record(self, batch));
    }
    return LR_OK;
}

static lr_status next_batch(lr_file_reader *base, lr_batch *batch, lr_fault *fault)
{
    workbook_reader *self = (workbook_reader *)base;
    const lr_status status = fill(self, batch);
    LR_TRY(lr_buffer_status(&batch->bytes));
    lr_batch_point_records(batch);
    const lr_package_entry *entry = &self->sheet.part.entry;
    base->progress =
        entry->read_bytes < entry->size ? (double)entry->read_bytes / (double)entry->size : 1;
    return report(self, status, fault);
}

/* ---- Opening ---- */

static void close_reader(lr_file_reader *base)
{
    workbook_reader *self = (workbook_reader *)base;
    lr_sheet_release(&self->sheet);
    lr_context_free(self->scratch);
    lr_context_free(self->cx);
    free(self);
}

static lr_status find_layout(lr_package *package, const lr_workbook *book,
                             const lr_read_options *read_options, lr_arena *arena,
                             const lr_sheet_layout **out)
{
    lr_sheet_layout *layout = LR_NEW(arena, lr_sheet_layout);
    LR_TRY(layout ? lr_find_table(package, book, read_options, arena, layout) : LR_NOMEM);
    *out = layout;
    const bool is_default = !read_options->sheet && read_options->skip_lines == 0;
    if (layout->count > 0 || !is_default || book->sheet_count == 1)
        return LR_OK;
    return lr_reject(package->cx,
                     "its sheet `%.*s` is empty; say which to read with --sheet, among %s",
                     LR_SHOW(book->sheet_name), book->sheet_names);
}

static lr_status start(workbook_reader *self, int descriptor, const lr_read_options *read_options,
                       lr_origin *origin)
{
    self->layout = read_options->hint.sheet_layout;
    lr_sheet_choice choice = self->layout ? self->layout->sheet : (lr_sheet_choice){ 0 };
    if (read_options->sheet)
        choice.name = choice.position = lr_text_of(read_options->sheet);
    lr_package *package = NULL;
    lr_workbook *book = LR_NEW(&origin->arena, lr_workbook);
    LR_TRY(book ? lr_package_open_file(self->cx, descriptor, &package) : LR_NOMEM);
    LR_TRY(lr_workbook_read(package, choice, &origin->arena, book));
    if (!self->layout)
        LR_TRY(find_layout(package, book, read_options, &origin->arena, &self->layout));
    /* The first sheet may be only a cover, or one month of twelve. */
    if (!read_options->hint.sheet_layout && !read_options->sheet && book->sheet_count > 1)
        self->base.notice = lr_arena_printf(
            &origin->arena, "only the sheet `%.*s` of %s is read; --sheet chooses among %s",
            LR_SHOW(book->sheet_name), origin->name, book->sheet_names);
    self->skipped_rows = MAX(self->layout->skipped_rows, read_options->skip_lines);
    LR_TRY(lr_origin_take_sheet(origin, book, self->layout));
    return lr_sheet_open(package, book, &self->sheet);
}

lr_status lr_open_workbook(int descriptor, const lr_read_options *read_options, lr_origin *origin,
                           lr_file_reader **out, lr_fault *fault)
{
    workbook_reader *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (workbook_reader){ .base = { next_batch, close_reader },
                               .cx = lr_context_new(read_options->limits),
                               .scratch = lr_context_new(read_options->limits),
                               .origin = origin,
                               .next_number = 1 };
    const lr_status status =
        self->cx && self->scratch
            ? report(self, start(self, descriptor, read_options, origin), fault)
            : LR_NOMEM;
    if (status == LR_OK)
        *out = &self->base;
    else
        close_reader(&self->base);
    return status;
}
