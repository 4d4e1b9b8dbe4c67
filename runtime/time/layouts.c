#include "runtime/time/layouts.h"

#include "runtime/time/scan.h"

/* A layout spells a shape, one character for each piece:
 *
 *   Y y   four digits, two digits      M m   a month of two digits, of one or two
 *   D d   a day, likewise              H h   an hour to 23, from 1 to 12
 *   s     minutes or seconds           N W   a capitalised word of three letters, a month's name
 *   a     two letters                  z     two to five capitals
 *   E     a weekday's name
 *
 * Any other character stands for itself. Each list ends with NULL. */
static const char *const dates[] = {
    "Y-m-d", "Y/M/D", "YMD", "m/d/Y", "d/m/Y", "m/d/y", "d.m.Y", "N d, Y", "Y-M-D H:s:s", NULL,
};

static const char *const times[] = {
    "H:s", "H:s:s", "H:s:s z", "H.s", "H.s.s", "H.s.s z", "h:s a", "h:s:s a", "h:s:s a z", NULL,
};

/* These are no column's name either. */
static const char *const other_dates[] = {
    "Y/m/d", "d/m/y",  "m-d-Y", "d-m-Y",     "d.m.y",    "d W Y",           "d-W-Y",
    "d-W-y", "W d, Y", "Y.m.d", "E, W d, Y", "E, d W Y", "E W d H:s:s z Y", NULL,
};

static bool scan_between(lr_text *rest, size_t min_digits, int64_t low, int64_t high)
{
    int64_t number = 0;
    return lr_scan_digits(rest, min_digits, 2, &number) && number >= low && number <= high;
}

static bool scan_letters(lr_text *rest, size_t minimum, size_t maximum, char first, char last)
{
    size_t count = 0;
    while (count < maximum && count < rest->length && lr_is_letter(rest->data[count]) &&
           rest->data[count] >= first && rest->data[count] <= last)
        count++;
    lr_scan_skip(rest, count);
    return count >= minimum;
}

static bool scan_piece(lr_text *rest, char piece)
{
    int64_t unused;
    switch (piece) {
    case 'Y':
        return lr_scan_digits(rest, 4, 4, &unused);
    case 'y':
        return lr_scan_digits(rest, 2, 2, &unused);
    case 'M':
    case 'm':
        return scan_between(rest, piece == 'M' ? 2 : 1, 1, LR_MONTHS_PER_YEAR);
    case 'D':
    case 'd':
        return scan_between(rest, piece == 'D' ? 2 : 1, 1, LR_MAX_DAYS_PER_MONTH);
    case 'H':
        return scan_between(rest, 1, 0, LR_HOURS_PER_DAY - 1);
    case 'h':
        return scan_between(rest, 1, 1, LR_HOURS_PER_HALF_DAY);
    case 's':
        return scan_between(rest, 2, 0, LR_SECONDS_PER_MINUTE - 1);
    case 'N':
        return scan_letters(rest, 1, 1, 'A', 'Z') && scan_letters(rest, 2, 2, 'a', 'z');
    case 'W':
        return lr_scan_month(rest, &unused);
    case 'E':
        return lr_scan_weekday(rest, &unused);
    case 'a':
        return scan_letters(rest, 2, 2, 'A', 'z');
    case 'z':
        return scan_letters(rest, 2, 5, 'A', 'Z');
    default:
        return lr_scan_char(rest, piece);
    }
}

static bool scan_layout(lr_text *rest, const char *layout)
{
    for (; *layout; layout++)
        if (!scan_piece(rest, *layout))
            return false;
    return true;
}

static bool is_empty(lr_text rest)
{
    return rest.length == 0;
}

static bool is_empty_or_starts_time(lr_text rest)
{
    return is_empty(rest) ||
           ((lr_scan_char(&rest, ' ') || lr_scan_char(&rest, 'T')) && scan_layout(&rest, "H:s"));
}

static bool fits_any(lr_text text, const char *const *layouts, bool (*may_follow)(lr_text rest))
{
    for (; *layouts; layouts++) {
        lr_text rest = text;
        if (scan_layout(&rest, *layouts) && may_follow(rest))
            return true;
    }
    return false;
}

bool lr_looks_like_date(lr_text text)
{
    return fits_any(text, dates, is_empty);
}

bool lr_looks_like_time(lr_text text)
{
    return fits_any(text, times, is_empty);
}

bool lr_looks_like_date_or_time(lr_text text)
{
    return lr_looks_like_time(text) || fits_any(text, dates, is_empty_or_starts_time) ||
           fits_any(text, other_dates, is_empty_or_starts_time);
}
