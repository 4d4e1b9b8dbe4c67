/* Years and dates may be the names of columns, as in `country,2019,2020`. They count as data only
 * above other years or dates, and as names above other numbers. */
#include "runtime/formats/csv/line_role.h"

#include "runtime/time/layouts.h"
#include "runtime/time/scan.h"

enum { YEAR_DIGITS = 4, FIRST_YEAR = 1800, LAST_YEAR = 2100 };

static void skip_any(lr_text *rest, const char *const *marks)
{
    for (const char *const *mark = marks; *mark;)
        mark = lr_scan_literal(rest, lr_text_of(*mark)) ? marks : mark + 1;
}

/* In any locale's spelling, with or without a currency. */
static bool is_number(lr_text text)
{
    static const char *const before[] = { "+", "-", "(", ".", " ", "$", "€", "£", "¥", NULL };
    static const char *const between[] = { ".", ",", "'", ":", " ", "\xC2\xA0", NULL };
    static const char *const after[] = { "-", ")", "%", " ", "$", "€", "£", NULL };
    skip_any(&text, before);
    if (lr_leading_digits(text) == 0)
        return false;
    while (lr_leading_digits(text) > 0) {
        lr_scan_skip(&text, lr_leading_digits(text));
        skip_any(&text, between);
    }
    skip_any(&text, after);
    return text.length == 0;
}

static bool is_year(lr_text text)
{
    int64_t year = 0;
    return text.length == YEAR_DIGITS && lr_scan_digits(&text, YEAR_DIGITS, YEAR_DIGITS, &year) &&
           year >= FIRST_YEAR && year <= LAST_YEAR;
}

lr_field_kind lr_csv_field_kind(const lr_csv_line *line, uint32_t column)
{
    const lr_text text =
        column < line->filled ? lr_text_trim(lr_chars(line->split.fields[column])) : LR_TEXT("");
    if (text.length == 0)
        return LR_FIELD_BLANK;
    /* Eight digits may be a date, but may as well be an account's number. */
    if (lr_leading_digits(text) == text.length)
        return is_year(text) ? LR_FIELD_YEAR : LR_FIELD_NUMBER;
    if (lr_looks_like_date_or_time(text))
        return lr_looks_like_time(text) ? LR_FIELD_NUMBER : LR_FIELD_DATE;
    return is_number(text) ? LR_FIELD_NUMBER : LR_FIELD_TEXT;
}

bool lr_csv_has_value(const lr_csv_line *line)
{
    for (uint32_t column = 0; column < line->filled; column++)
        if (lr_is_value_kind(lr_csv_field_kind(line, column)))
            return true;
    return false;
}

/* What most of a column's fields are, on the lines after this one. */
static lr_field_kind kind_below(const lr_csv_sample *sample, uint32_t line, uint32_t column)
{
    enum { COMPARED_LINES = 16 };
    uint32_t counts[LR_FIELD_DATE + 1] = { 0 };
    for (uint32_t below = line + 1; below < sample->count && below <= line + COMPARED_LINES;
         below++)
        counts[lr_csv_field_kind(&sample->lines[below], column)]++;
    const uint32_t values = counts[LR_FIELD_NUMBER] + counts[LR_FIELD_YEAR] + counts[LR_FIELD_DATE];
    if (values <= counts[LR_FIELD_TEXT])
        return LR_FIELD_TEXT;
    if (2 * counts[LR_FIELD_DATE] > values)
        return LR_FIELD_DATE;
    return counts[LR_FIELD_YEAR] == values ? LR_FIELD_YEAR : LR_FIELD_NUMBER;
}

lr_line_role lr_csv_line_role(const lr_csv_sample *sample, uint32_t line)
{
    const bool is_alone = line + 1 == sample->count;
    bool has_name = false;
    bool has_number = false;
    bool has_date = false;
    for (uint32_t column = 0; column < sample->lines[line].filled; column++) {
        const lr_field_kind kind = lr_csv_field_kind(&sample->lines[line], column);
        const lr_field_kind below = kind_below(sample, line, column);
        has_number |= is_alone && kind == LR_FIELD_NUMBER;
        if (kind == LR_FIELD_BLANK || !lr_is_value_kind(below))
            continue;
        if (kind == LR_FIELD_DATE && below == LR_FIELD_DATE)
            has_date = true;
        else if (kind == below || kind == LR_FIELD_NUMBER)
            has_number = true;
        else
            has_name = true;
    }
    if (has_date)
        return has_name ? LR_ROLE_LIKELY_DATA : LR_ROLE_DATA;
    if (has_name == has_number)
        return LR_ROLE_UNKNOWN;
    return has_name ? LR_ROLE_HEADER : LR_ROLE_LIKELY_DATA;
}
