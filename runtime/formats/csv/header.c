/* A header gives an origin its columns. If the recipe starts with parse-as-csv, that step is to
 * learn the same names from the line. Where the file's own line would not do for it, because a name
 * is missing, the origin gets a line that is written from the names, which the step is shown
 * first. */
#include "runtime/formats/csv/header.h"

#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/csv/line_role.h"
#include "runtime/formats/csv/recipe_header.h"
#include "runtime/simd/kernels.h"

#include <inttypes.h>
#include <sys/param.h>

static bool is_for_recipe(const lr_origin *origin)
{
    return !lr_is_delimited(origin->format);
}

static lr_status split_line(lr_context *cx, const lr_origin *origin, lr_text line,
                            lr_csv_fields *out)
{
    const lr_status status = lr_csv_split_as(cx, line, origin->delimiter, origin->csv_style, out);
    if (status != LR_REJECT)
        return status;
    return lr_reject(cx, "in its header, %s; see --delimiter, --quote and --skip-lines",
                     cx->fault.message);
}

static lr_status check_encoding(lr_context *cx, lr_text line)
{
    if (!cx->kernels->is_utf8(line))
        return lr_reject(cx, "its header is not UTF-8; name its encoding with --encoding");
    if (memchr(line.data, '\0', line.length))
        return lr_reject(cx, "its header has NUL bytes, as UTF-16 would; name its encoding with "
                             "--encoding");
    return LR_OK;
}

/* ---- Names ---- */

/* Finds the first name that is used twice, or NULL. */
static lr_status find_repeat(lr_context *cx, lr_text *names, uint32_t count, const lr_text **out)
{
    lr_hash_map seen = { 0 };
    lr_status status = LR_OK;
    *out = NULL;
    for (uint32_t i = 0; status == LR_OK && i < count && !*out; i++) {
        const lr_hash_key key = { (uintptr_t)lr_name_of(&cx->shapes, names[i]) };
        *out = lr_hash_map_get(&seen, key);
        status = key.first ? lr_hash_map_add(&seen, key, &names[i]) : LR_NOMEM;
    }
    lr_hash_map_release(&seen);
    return status;
}

static lr_status name_column(lr_origin *origin, lr_text field, uint32_t number, lr_text *out)
{
    field = lr_text_trim(field);
    if (field.length > 0)
        return lr_origin_keep(origin, field, out);
    const char *name = lr_arena_printf(&origin->arena, "column_%" PRIu32, number);
    if (!name)
        return LR_NOMEM;
    *out = lr_text_of(name);
    return LR_OK;
}

/* Gives LR_MISMATCH, with the cause in cx->fault, if a name is used twice. */
static lr_status name_columns(lr_origin *origin, lr_context *cx, const lr_csv_fields *split,
                              uint32_t width)
{
    origin->named_columns = lr_csv_filled_width(split);
    origin->header_fields = split->count;
    const uint32_t count = MAX(origin->named_columns, MIN(width, split->count));
    lr_text *names = LR_NEW_ARRAY(&origin->arena, lr_text, count);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++)
        LR_TRY(name_column(origin, lr_chars(split->fields[i]), i + 1, &names[i]));
    const lr_text *repeat = NULL;
    LR_TRY(find_repeat(cx, names, count, &repeat));
    if (repeat)
        return lr_fail(&cx->fault, LR_MISMATCH, "its header repeats the name `%.*s`",
                       LR_SHOW(*repeat));
    origin->columns = names;
    origin->column_count = count;
    /* Rewriting the lines takes a trailing delimiter off each. */
    if (is_for_recipe(origin) && count < split->count && origin->body_delimiter.length == 0)
        origin->body_delimiter = origin->delimiter;
    return LR_OK;
}

/* A header that names that many columns by their numbers, and may end in an unnamed field. */
static lr_status numbered_line(lr_context *cx, lr_text delimiter, const lr_csv_fields *row,
                               uint32_t named, lr_text *out)
{
    lr_buffer line = lr_scratch(cx);
    for (uint32_t i = 0; i < row->count; i++) {
        if (i > 0)
            lr_buffer_text(&line, delimiter);
        if (i < named)
            lr_buffer_printf(&line, "column_%" PRIu32, i + 1);
    }
    *out = lr_buffer_view(&line);
    return lr_buffer_status(&line);
}

/* Keeps the origin's names as a line. Gives LR_MISMATCH if parse-as-csv would take it for data. */
static lr_status write_line_for_recipe(lr_origin *origin, lr_context *cx)
{
    const bool has_quotes = !origin->csv_style || origin->csv_style->quoting != LR_QUOTE_NONE;
    lr_buffer line = lr_scratch(cx);
    for (uint32_t i = 0; i < origin->header_fields; i++) {
        if (i > 0)
            lr_buffer_text(&line, origin->delimiter);
        if (i < origin->column_count && has_quotes)
            lr_csv_write_quoted(origin->columns[i], &line);
        else if (i < origin->column_count)
            lr_buffer_text(&line, origin->columns[i]);
    }
    LR_TRY(lr_buffer_status(&line));
    lr_csv_fields split;
    LR_TRY(split_line(cx, origin, lr_buffer_view(&line), &split));
    split.count = MIN(split.count, origin->column_count);
    lr_text *names = NULL;
    LR_TRY(lr_csv_header_names(cx, &split, &names));
    if (!names)
        return lr_fail(&cx->fault, LR_MISMATCH,
                       "its first line has numbers or dates and a field with no name, so "
                       "parse-as-csv would take it for data");
    origin->named_columns = origin->column_count;
    return lr_origin_keep(origin, lr_buffer_view(&line), &origin->header);
}

static bool has_blank_field(const lr_csv_fields *split, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (lr_text_trim(lr_chars(split->fields[i])).length == 0)
            return true;
    return false;
}

lr_status lr_origin_recall_header(lr_origin *origin, lr_context *cx, lr_text line, uint32_t width,
                                  bool numbers_columns)
{
    lr_csv_fields split;
    LR_TRY(check_encoding(cx, line));
    LR_TRY(split_line(cx, origin, line, &split));
    if (numbers_columns) {
        LR_TRY(numbered_line(cx, origin->delimiter, &split, lr_csv_filled_width(&split), &line));
        LR_TRY(split_line(cx, origin, line, &split));
    }
    const lr_status status = name_columns(origin, cx, &split, width);
    LR_TRY(status == LR_MISMATCH ? LR_REJECT : status);
    return lr_origin_keep(origin, line, &origin->header);
}

/* ---- The first record of a file ---- */

static lr_csv_dialect dialect_of(const lr_origin *origin, const lr_csv_first_record *first)
{
    return (lr_csv_dialect){ origin->delimiter, first->read_options->comment,
                             first->read_options->csv };
}

/* How many fields the rows at hand fill, if the first line ends in blank ones. A row that has more
 * fields than that line is damaged, and says nothing. This empties the context's arena. */
static lr_status find_width(lr_context *cx, const lr_origin *origin,
                            const lr_csv_first_record *first, uint32_t *out)
{
    lr_csv_fields split;
    LR_TRY(split_line(cx, origin, first->line, &split));
    const lr_csv_dialect dialect = dialect_of(origin, first);
    *out = lr_csv_filled_width(&split);
    for (lr_text rest = first->text; *out < split.count;) {
        lr_context_next_record(cx);
        lr_csv_line row;
        const lr_status status = lr_csv_take_line(cx, &dialect, &rest, &row);
        if (status != LR_OK || row.is_broken)
            return status == LR_NOMEM ? LR_NOMEM : LR_OK;
        if (row.split.count <= split.count)
            *out = MAX(*out, row.filled);
    }
    return LR_OK;
}

/* One empty field at the end may be no more than a delimiter that ends every line. */
static uint32_t count_sure_columns(const lr_csv_first_record *first, const lr_csv_fields *row)
{
    const bool ends_in_delimiter = row->count > 1 && lr_csv_filled_width(row) < row->count &&
                                   !lr_csv_was_quoted(first->line, row->fields[row->count - 1]) &&
                                   !lr_csv_is_null(&first->read_options->csv, LR_TEXT(""));
    return row->count - ends_in_delimiter;
}

static lr_status number_columns(lr_origin *origin, lr_context *cx, const lr_csv_first_record *first,
                                uint32_t width)
{
    lr_csv_fields split;
    lr_text line;
    LR_TRY(split_line(cx, origin, first->line, &split));
    LR_TRY(numbered_line(cx, origin->delimiter, &split, count_sure_columns(first, &split), &line));
    LR_TRY(split_line(cx, origin, line, &split));
    LR_TRY(name_columns(origin, cx, &split, width));
    return is_for_recipe(origin) ? write_line_for_recipe(origin, cx)
                                 : lr_origin_keep(origin, line, &origin->header);
}

static lr_status find_role(lr_context *cx, const lr_origin *origin,
                           const lr_csv_first_record *first, lr_line_role *out)
{
    const lr_csv_dialect dialect = dialect_of(origin, first);
    lr_csv_sample sample;
    LR_TRY(lr_csv_read_sample(cx, &dialect, first->text, &sample));
    *out = sample.count > 0 && lr_csv_has_value(&sample.lines[0]) ? lr_csv_line_role(&sample, 0)
                                                                  : LR_ROLE_UNKNOWN;
    return LR_OK;
}

/* Adds the way out to the cause in cx->fault. */
static lr_status refuse_names(lr_context *cx, const lr_origin *origin,
                              const lr_csv_first_record *first)
{
    const lr_fault cause = cx->fault;
    lr_line_role role = LR_ROLE_UNKNOWN;
    LR_TRY(find_role(cx, origin, first, &role));
    if (role >= LR_ROLE_LIKELY_DATA)
        return lr_reject(cx, "%s, and that line looks like a row; if it is one, say --no-header",
                         cause.message);
    /* The rows may not show the delimiter as clearly as the lines that are then skipped. */
    const bool is_usual = lr_text_is(origin->delimiter, ",") || lr_text_is(origin->delimiter, "\t");
    const char *delimiter = is_usual ? "" : lr_csv_delimiter_option(cx, origin->delimiter);
    if (!delimiter)
        return LR_NOMEM;
    return lr_reject(cx,
                     "%s; change that line, or say --skip-lines %" PRIu64
                     " --no-header%s to number the columns, which set-headers can then name%s",
                     cause.message, first->lines_before + lr_csv_count_text_lines(first->line),
                     delimiter,
                     role == LR_ROLE_HEADER ? "" : "; if that line is a row, do not skip it");
}

static lr_status take_names(lr_origin *origin, lr_context *cx, const lr_csv_first_record *first,
                            uint32_t width)
{
    lr_csv_fields split;
    LR_TRY(split_line(cx, origin, first->line, &split));
    if (lr_csv_filled_width(&split) == 0)
        return LR_DROP;
    LR_TRY(name_columns(origin, cx, &split, width));
    if (!is_for_recipe(origin))
        return lr_origin_keep(origin, first->line, &origin->header);
    if (!has_blank_field(&split, origin->column_count))
        return LR_OK;
    const lr_status status = write_line_for_recipe(origin, cx);
    /* A line of data that merely ends in blanks is left to the step, which takes it as a row. */
    const bool is_row = status == LR_MISMATCH && !has_blank_field(&split, origin->named_columns);
    return is_row ? name_columns(origin, cx, &split, 0) : status;
}

/* Someone who has chosen the line is not refused, and one who has chosen the first is believed. */
static lr_status check_role(lr_context *cx, const lr_origin *origin,
                            const lr_csv_first_record *first, const char **notice)
{
    const lr_read_options *options = first->read_options;
    if (is_for_recipe(origin) || options->hint.is_declared ||
        (options->is_start_known && options->skip_lines == 0) ||
        lr_is_option_given(options, LR_READ_NO_HEADER))
        return LR_OK;
    lr_line_role role = LR_ROLE_UNKNOWN;
    LR_TRY(find_role(cx, origin, first, &role));
    if (role == LR_ROLE_DATA && !options->is_start_known)
        return lr_reject(cx,
                         "its first line, `%.*s`, looks like a row and not a header; say "
                         "--no-header if it is a row, or --skip-lines 0 if it is the header",
                         LR_SHOW(first->line));
    if (role < LR_ROLE_LIKELY_DATA)
        return LR_OK;
    *notice = lr_arena_printf(
        &cx->lasting,
        "line %" PRIu64 " of %s is taken for its header, but looks like a row; say --no-header if "
        "it is a row%s",
        first->lines_before + 1, strcmp(origin->name, "-") == 0 ? "standard input" : origin->name,
        options->is_start_known ? "" : ", or --skip-lines 0 if it is the header");
    return *notice ? LR_OK : LR_NOMEM;
}

lr_status lr_origin_take_first_record(lr_origin *origin, lr_context *cx,
                                      const lr_csv_first_record *first, const char **notice)
{
    uint32_t width = 0;
    if (!first->read_options->lacks_header)
        LR_TRY(check_encoding(cx, first->line));
    LR_TRY(find_width(cx, origin, first, &width));
    if (first->read_options->lacks_header)
        return number_columns(origin, cx, first, width);
    const lr_status status = take_names(origin, cx, first, width);
    if (status == LR_MISMATCH)
        return refuse_names(cx, origin, first);
    LR_TRY(status);
    return check_role(cx, origin, first, notice);
}
