/* A quote was a stray one if the quote that seems to close it is followed by more text. But two
 * stray quotes can also make a well-formed field of the rows between them. The evidence for that is
 * that the lines inside the field are as wide as the file's rows. A valid file must still be read
 * as it is, so a record that is valid as it stands needs much more evidence than one that is not.
 */
#include "runtime/formats/csv/stray_quote.h"

#include "runtime/formats/csv/sample.h"
#include "runtime/formats/decode.h"

enum {
    FEW = 8,                    /* one line in this many, or fewer, is an exception */
    CONVINCING_DELIMITERS = 32, /* in lines as wide as a row, which is too many for chance */
    CONVINCING_ROWS = 100,      /* against a record that is valid as it stands */
};

static bool is_delimiter_at(lr_text text, size_t at, lr_text delimiter)
{
    return text.data[at] == delimiter.data[0] &&
           (delimiter.length == 1 ||
            lr_text_starts_with(lr_text_slice(text, at, text.length), delimiter));
}

/* Gives `opening` itself if there is none. */
static size_t find_closing_quote(lr_text text, size_t opening)
{
    for (size_t at = opening + 1; at < text.length; at++) {
        if (text.data[at] != '"')
            continue;
        if (at + 1 == text.length || text.data[at + 1] != '"')
            return at;
        at++;
    }
    return opening;
}

lr_csv_width lr_csv_width_of(lr_text record, lr_text delimiter, const lr_csv_style *style)
{
    size_t fields = 1;
    size_t field_start = 0;
    for (size_t at = 0; at < record.length; at++) {
        if (is_delimiter_at(record, at, delimiter)) {
            fields++;
            field_start = at + delimiter.length;
            at = field_start - 1;
        } else if (at != field_start) {
            continue;
        } else if (record.data[at] == '"' && style->quoting != LR_QUOTE_NONE) {
            at = find_closing_quote(record, at);
        } else if (lr_csv_is_space(record.data[at], delimiter)) {
            field_start += style->trims || (style->has_spaces && fields > 1);
        }
    }
    return (lr_csv_width){ fields, fields > 1 && field_start == record.length };
}

/* Either may have a delimiter at its end that the other lacks. */
static bool is_as_wide(lr_csv_width a, lr_csv_width b)
{
    return a.fields == b.fields || a.fields - a.ends_in_delimiter == b.fields ||
           a.fields == b.fields - b.ends_in_delimiter;
}

static lr_csv_width width_between(const lr_csv_open_field *field, size_t start, size_t end)
{
    return lr_csv_width_of(lr_text_slice(field->record, start, end), field->delimiter,
                           field->style);
}

/* The whole lines inside a field, leaving out blank ones. */
typedef struct inner_lines {
    uint64_t rows; /* those that are as wide as a row */
    uint64_t others;
} inner_lines;

/* Stops early once there are more than `max_others`. */
static inner_lines count_lines(const lr_csv_open_field *field, lr_csv_width width,
                               uint64_t max_others)
{
    const lr_text text = field->record;
    inner_lines lines = { 0 };
    size_t start = field->first_line_end + 1;
    for (size_t at = start; at < field->last_line_start && lines.others <= max_others; at++) {
        if (!lr_is_line_end(text.data[at]))
            continue;
        const lr_text line = lr_text_slice(text, start, at);
        start = at + 1;
        if (lr_is_blank_record(line, field->delimiter))
            continue;
        if (is_as_wide(lr_csv_width_of(line, field->delimiter, field->style), width))
            lines.rows++;
        else
            lines.others++;
    }
    return lines;
}

static bool has_text_after_closing_quote(const lr_csv_open_field *field)
{
    const lr_text text = field->record;
    size_t at = field->closing_quote + 1;
    for (; at < text.length && !is_delimiter_at(text, at, field->delimiter); at++)
        if ((uint8_t)text.data[at] > ' ')
            return true;
    return false;
}

/* A quote right after a delimiter may be meant to open a field, whose row then goes on below. */
static bool is_last_line_a_row(const lr_csv_open_field *field)
{
    const lr_text text = field->record;
    const lr_csv_width last = width_between(field, field->last_line_start, text.length);
    const bool may_open_field =
        field->closing_quote >= field->delimiter.length &&
        is_delimiter_at(text, field->closing_quote - field->delimiter.length, field->delimiter);
    return is_as_wide(last, field->width) || (may_open_field && last.fields < field->width.fields);
}

static bool is_convincing(uint64_t rows, lr_csv_width width)
{
    return rows * (width.fields - 1) >= CONVINCING_DELIMITERS;
}

/* A doubled quote within a value shows that whoever wrote the lines meant them to be in a field. */
static bool has_escaped_quote(const lr_csv_open_field *field)
{
    const lr_text text = field->record;
    for (size_t at = field->first_line_end + 1; at + 2 < field->last_line_start; at++) {
        if (text.data[at] != '"')
            continue;
        at++;
        if (!lr_is_line_end(text.data[at + 1]) && !is_delimiter_at(text, at + 1, field->delimiter))
            return true;
    }
    return false;
}

static bool encloses_rows(const lr_csv_open_field *field)
{
    const lr_csv_width width = field->width;
    if (field->line_ends < 2 || width.fields < 2)
        return false;
    /* Most true fields are told by their last line, without a look at the others. */
    const bool ends_in_row = is_last_line_a_row(field);
    if (!ends_in_row && !is_convincing(field->line_ends - 1, width))
        return false;
    const inner_lines lines = count_lines(field, width, field->line_ends / FEW);
    if (lines.rows == 0 || lines.others > (lines.rows + lines.others) / FEW)
        return false;

    /* A table inside a true field makes the first line too wide, or the last one uneven. */
    const lr_csv_width first = width_between(field, 0, field->first_line_end);
    const bool are_ends_rows =
        ends_in_row && (first.fields < width.fields || is_as_wide(first, width));
    const bool are_many = is_convincing(lines.rows, width);
    const bool may_be_valid =
        field->is_partial || is_as_wide(width_between(field, 0, field->record.length), width);
    if (!may_be_valid)
        return are_ends_rows || are_many;
    return field->style->quoting != LR_QUOTE_DOUBLE && are_ends_rows &&
           lines.rows >= CONVINCING_ROWS && !has_escaped_quote(field);
}

/* The record is rejected either way. Rows that are taken for part of it are lost, so here a few of
 * them are enough. */
static bool runs_into_rows(const lr_csv_open_field *field)
{
    const lr_csv_width width =
        field->width.fields > 0 ? field->width : width_between(field, 0, field->first_line_end);
    const inner_lines lines = count_lines(field, width, UINT64_MAX);
    return width.fields < 2 || lines.rows > (lines.rows + lines.others) / FEW;
}

/* The lines of a true field share one row's delimiters, unless its text has some of its own. */
bool lr_csv_may_swallow_rows(const lr_csv_open_field *field)
{
    const lr_csv_style unquoted = { LR_QUOTE_NONE };
    uint64_t rows = 0;
    uint64_t others = 0;
    for (lr_text rest = field->record; rest.length > 0;) {
        const lr_text line = lr_csv_take_text_line(&rest);
        if (lr_csv_width_of(line, field->delimiter, &unquoted).fields == field->width.fields)
            rows++;
        else
            others += line.length > 0;
    }
    return field->width.fields > 1 && rows > 1 && rows > others && !has_escaped_quote(field);
}

bool lr_csv_is_stray_quote(const lr_csv_open_field *field)
{
    if (field->closing_quote == 0)
        return runs_into_rows(field);
    return has_text_after_closing_quote(field) || encloses_rows(field);
}
