/* The header is the first row that has a value. A sample of the rows under it shows which unnamed
 * columns are in use, and whether that row is more likely a title, or data. */
#include "runtime/formats/excel/header.h"

#include "runtime/base/hash_map.h"
#include "runtime/base/vector.h"
#include "runtime/formats/excel/cell_value.h"
#include "runtime/formats/excel/sheet.h"
#include "runtime/number/print.h"
#include "runtime/time/print.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    SAMPLE_ROWS = 1000,
    SAMPLE_BYTES = 4 << 20,
    TOP_ROWS = 60, /* among which a header is looked for */
    NEAR_ROWS = 6,
    FIRST_YEAR = 1800,
    LAST_YEAR = 2200,
};

/* ---- The sample ---- */

typedef struct row_summary {
    uint64_t number;
    uint32_t filled; /* cells that are not blank */
    bool is_all_text;
} row_summary;

typedef struct sample {
    const lr_workbook *book;
    uint32_t row_count; /* Blank rows are left out of all this. */
    uint64_t bytes;
    row_summary top[TOP_ROWS];
    lr_text first_rows[2]; /* their XML */
    bool is_used[LR_SHEET_COLUMNS];
    uint32_t width; /* up to the last column that is used */
} sample;

/* A row that cannot be read is rejected later, and counts here as far as it goes. */
static lr_status summarise(lr_context *cx, sample *seen, lr_text xml, row_summary *out)
{
    lr_cell_reader cells;
    lr_cell cell;
    lr_status status = lr_cell_reader_start(cx, seen->book, xml, &cells);
    while (status == LR_OK && (status = lr_next_cell(&cells, &cell)) == LR_OK) {
        if (lr_cell_is_blank(&cell))
            continue;
        out->filled++;
        out->is_all_text &= cell.kind == LR_CELL_TEXT;
        seen->is_used[cell.column] = true;
        if (cell.column >= seen->width)
            seen->width = cell.column + 1;
    }
    seen->bytes += out->filled > 0 ? xml.length + cells.shared_bytes : 0;
    return status == LR_END ? LR_OK : status;
}

static lr_status add_to_sample(lr_context *cx, lr_context *scratch, sample *seen,
                               const lr_sheet_row *row, bool is_header)
{
    row_summary summary = { row->number, .is_all_text = true };
    lr_context_next_record(scratch);
    const lr_status status = row->cells.is_oversized
                                 ? lr_reject_limit(scratch, record_bytes)
                                 : summarise(scratch, seen, row->cells.content, &summary);
    if (status == LR_REJECT && is_header)
        return lr_reject(cx, "in its header, row %" PRIu64 ": %s", row->number,
                         scratch->fault.message);
    if (status == LR_NOMEM || summary.filled == 0)
        return status == LR_NOMEM ? LR_NOMEM : LR_OK;
    if (seen->row_count < LR_COUNT(seen->first_rows)) {
        const lr_text xml = status == LR_OK ? row->cells.content : LR_TEXT("");
        seen->first_rows[seen->row_count] = (lr_text){ lr_arena_copy(&cx->arena, xml), xml.length };
        if (!seen->first_rows[seen->row_count].data)
            return LR_NOMEM;
    }
    if (seen->row_count < TOP_ROWS)
        seen->top[seen->row_count] = summary;
    seen->row_count++;
    return LR_OK;
}

static lr_status take_sample(lr_package *package, const lr_read_options *read_options, sample *seen)
{
    lr_context *scratch = lr_context_new(&package->cx->limits);
    if (!scratch)
        return LR_NOMEM;
    lr_sheet sheet;
    lr_sheet_row row;
    lr_status status = lr_sheet_open(package, seen->book, &sheet);
    while (status == LR_OK && seen->row_count < SAMPLE_ROWS && seen->bytes < SAMPLE_BYTES) {
        status = lr_sheet_next(&sheet, &row);
        if (status == LR_OK && row.number > read_options->skip_lines)
            status = add_to_sample(package->cx, scratch, seen, &row,
                                   seen->row_count == 0 && !read_options->lacks_header);
    }
    lr_sheet_release(&sheet);
    lr_context_free(scratch);
    return status == LR_END ? LR_OK : status;
}

/* A value for each column of the sample, which is null for a blank. */
static lr_status read_values(lr_context *cx, const sample *seen, lr_text xml, lr_value **out)
{
    *out = LR_NEW_ARRAY(&cx->arena, lr_value, seen->width);
    lr_cell_reader cells;
    lr_cell cell;
    lr_status status = *out ? lr_cell_reader_start(cx, seen->book, xml, &cells) : LR_NOMEM;
    while (status == LR_OK && (status = lr_next_cell(&cells, &cell)) == LR_OK)
        if (!lr_cell_is_blank(&cell) &&
            lr_cell_value(cx, seen->book, &cell, &(*out)[cell.column]) == LR_NOMEM)
            return LR_NOMEM;
    return status == LR_END ? LR_OK : status;
}

/* ---- A first row that is not the header ---- */

/* Whether a row starts a table that is clearly wider than the rows above, which have at most
 * `above` cells. A header may well leave one column unnamed, so a narrow margin needs more signs.
 */
static bool starts_wider_table(const row_summary *row, const row_summary *end, uint32_t above)
{
    if (row->is_all_text && above == 1 && row->filled > 2)
        return true;
    /* Only the nearest rows count, because a short table may have many notes under it. */
    const ptrdiff_t below = MIN(end - row - 1, NEAR_ROWS);
    ptrdiff_t wide_rows = 0;
    for (ptrdiff_t i = 1; i <= below; i++)
        wide_rows += row[i].filled > above;
    if (row->filled <= above || below == 0 || 2 * wide_rows < below)
        return false;
    if (!row->is_all_text)
        return row->filled > 2 * above;
    const bool follows_gap = row->number > row[-1].number + 1;
    return row->filled >= 2 * above || follows_gap || !row[1].is_all_text;
}

static lr_status refuse_title(lr_context *cx, const sample *seen)
{
    const row_summary *const end = seen->top + MIN(seen->row_count, TOP_ROWS);
    const row_summary *header = NULL;
    uint32_t above = seen->top[0].filled;
    for (const row_summary *row = seen->top + 1; row < end; row++) {
        if ((!header || row->is_all_text) && starts_wider_table(row, end, above))
            header = row;
        if (row->filled > above)
            above = row->filled;
    }
    return header
               ? lr_reject(cx,
                           "it seems to have a title above its header, which --skip-lines %" PRIu64
                           " passes over; if row %" PRIu64
                           " is the header, say --skip-lines %" PRIu64,
                           header->number - 1, seen->top[0].number, seen->top[0].number - 1)
               : LR_OK;
}

static bool is_same_kind(lr_value a, lr_value b)
{
    return a.type == b.type || (lr_is(a, LR_NUMBERS) && lr_is(b, LR_NUMBERS)) ||
           (lr_is(a, LR_TEMPORALS) && lr_is(b, LR_TEMPORALS));
}

/* Whether a row has numbers or dates in the same columns as the row below, and they are not what
 * a header has: years, or whole numbers that count up. */
static bool looks_like_data(const lr_value *first, const lr_value *second, uint32_t width)
{
    uint32_t typed = 0;
    bool are_years = true;
    bool counts_up = true;
    const lr_value *last = NULL;
    for (const lr_value *cell = first; cell < first + width; cell++) {
        const lr_value below = second[cell - first];
        if (cell->type == LR_NULL || below.type == LR_NULL)
            continue;
        if (!is_same_kind(*cell, below))
            return false;
        if (cell->type == LR_STRING)
            continue;
        const bool is_whole = cell->type == LR_LONG;
        typed++;
        are_years &= is_whole && cell->integer >= FIRST_YEAR && cell->integer <= LAST_YEAR;
        counts_up &= is_whole && cell > first &&
                     (!last || (uint64_t)cell->integer - (uint64_t)last->integer == 1);
        last = cell;
    }
    return typed > 0 && !are_years && !(counts_up && typed > 1);
}

static lr_status check_header(lr_context *cx, const sample *seen, const lr_value *header)
{
    LR_TRY(refuse_title(cx, seen));
    lr_value *below = NULL;
    /* A sheet's only row is compared with itself. */
    LR_TRY(read_values(cx, seen, seen->first_rows[seen->row_count > 1], &below));
    if (!looks_like_data(header, below, seen->width))
        return LR_OK;
    return lr_reject(cx,
                     "row %" PRIu64 " looks like data rather than a header; say --no-header, or "
                     "if it is the header, --skip-lines %" PRIu64,
                     seen->top[0].number, seen->top[0].number - 1);
}

/* ---- Names ---- */

/* NULL if memory runs out. */
static const char *name_of(lr_arena *arena, lr_value cell, uint32_t position)
{
    char text[LR_ISO_TIME_SIZE];
    const char *end = NULL;
    if (cell.type == LR_NULL)
        return lr_unnamed_column(arena, position);
    if (cell.type == LR_STRING)
        return lr_arena_copy(arena, lr_text_trim(lr_chars(cell)));
    if (cell.type == LR_BOOLEAN)
        return cell.integer ? "true" : "false";
    if (cell.type == LR_LONG)
        end = lr_print_long(text, cell.integer);
    else
        end = cell.type == LR_DOUBLE ? lr_print_double(text, cell.real)
                                     : lr_print_iso_time(text, cell);
    return lr_arena_copy(arena, (lr_text){ text, (size_t)(end - text) });
}

typedef struct name_use {
    lr_text name;
    uint32_t count; /* of the columns that have been named after it */
} name_use;

/* Notes the name if it is new. Gives NULL if memory runs out. */
static name_use *use_of(lr_arena *arena, lr_hash_map *uses, lr_text name)
{
    const lr_hash_key key = { lr_hash_text(name, 0) };
    name_use *use = NULL;
    for (size_t probes = 0; (use = lr_hash_map_next(uses, key, &probes));)
        if (lr_text_equal(use->name, name))
            return use;
    use = LR_NEW(arena, name_use);
    if (use)
        use->name = name;
    return use && lr_hash_map_add(uses, key, use) == LR_OK ? use : NULL;
}

/* The second `total` becomes `total_2`, unless the header has that name too. */
static lr_status number_repeats(lr_context *cx, lr_hash_map *uses, lr_arena *arena, lr_text *names,
                                uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        LR_TRY(use_of(&cx->arena, uses, names[i]) ? LR_OK : LR_NOMEM);
    for (uint32_t i = 0; i < count; i++) {
        name_use *use = use_of(&cx->arena, uses, names[i]);
        if (use->count++ == 0)
            continue;
        for (const size_t known = uses->count;; use->count++) {
            const char *name = lr_arena_printf(arena, "%s_%" PRIu32, use->name.data, use->count);
            if (!name || !use_of(&cx->arena, uses, lr_text_of(name)))
                return LR_NOMEM;
            names[i] = lr_text_of(name);
            if (uses->count > known)
                break;
        }
    }
    return LR_OK;
}

/* The table runs from the first column that is used to the header's last name, and then has those
 * columns that are used. Without a header, it runs from column A to the last that is used. */
static lr_status choose_columns(lr_context *cx, const sample *seen, const lr_value *header,
                                lr_arena *arena, lr_sheet_layout *out)
{
    lr_text *names = LR_NEW_ARRAY(arena, lr_text, seen->width);
    uint32_t *positions = LR_NEW_ARRAY(arena, uint32_t, seen->width);
    if (!names || !positions)
        return LR_NOMEM;
    uint32_t named_width = seen->width;
    while (header && named_width > 0 && header[named_width - 1].type == LR_NULL)
        named_width--;
    for (uint32_t column = 0; column < seen->width; column++) {
        if (header && !seen->is_used[column] && (out->count == 0 || column >= named_width))
            continue;
        if (out->count == cx->limits.columns)
            return lr_reject_limit(cx, columns);
        const char *name = name_of(arena, header ? header[column] : lr_null(), column);
        if (!name)
            return LR_NOMEM;
        names[out->count] = lr_text_of(name);
        positions[out->count++] = column;
    }
    out->names = names;
    out->positions = positions;
    lr_hash_map uses = { 0 };
    const lr_status status = number_repeats(cx, &uses, arena, names, out->count);
    lr_hash_map_release(&uses);
    return status;
}

lr_status lr_find_table(lr_package *package, const lr_workbook *book,
                        const lr_read_options *read_options, lr_arena *arena, lr_sheet_layout *out)
{
    lr_context *cx = package->cx;
    *out = (lr_sheet_layout){ .adds_other_cells = true, .skipped_rows = read_options->skip_lines };
    sample *seen = LR_NEW(&cx->arena, sample);
    if (!seen)
        return LR_NOMEM;
    seen->book = book;
    LR_TRY(take_sample(package, read_options, seen));
    if (seen->row_count == 0 || read_options->lacks_header)
        return choose_columns(cx, seen, NULL, arena, out);
    lr_value *header = NULL;
    LR_TRY(read_values(cx, seen, seen->first_rows[0], &header));
    if (!read_options->is_start_known)
        LR_TRY(check_header(cx, seen, header));
    out->skipped_rows = seen->top[0].number;
    return choose_columns(cx, seen, header, arena, out);
}
