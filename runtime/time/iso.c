#include "runtime/time/iso.h"

#include "runtime/time/scan.h"
#include "runtime/time/temporal.h"

enum { YEAR_DIGITS = 4, SIGNED_YEAR_DIGITS = 9 };

static bool scan_date(lr_text *rest, int64_t *days)
{
    const bool is_negative = lr_scan_char(rest, '-');
    const bool is_signed = is_negative || lr_scan_char(rest, '+');
    int64_t year;
    int64_t month;
    int64_t day;
    if (!lr_scan_digits(rest, YEAR_DIGITS, is_signed ? SIGNED_YEAR_DIGITS : YEAR_DIGITS, &year) ||
        !lr_scan_pair(rest, '-', &month) || !lr_scan_pair(rest, '-', &day) ||
        !lr_civil_exists(year, month, day))
        return false;
    *days = lr_days_from_civil(is_negative ? -year : year, (int32_t)month, day);
    return true;
}

static bool scan_clock(lr_text *rest, int64_t *seconds, uint32_t *nanos)
{
    int64_t hour;
    int64_t minute;
    int64_t second = 0;
    if (!lr_scan_digits(rest, 2, 2, &hour) || !lr_scan_pair(rest, ':', &minute))
        return false;
    if (lr_scan_char(rest, ':')) {
        if (!lr_scan_digits(rest, 2, 2, &second))
            return false;
        if (lr_scan_char(rest, '.') && !lr_scan_fraction(rest, 1, LR_FRACTION_DIGITS, nanos))
            return false;
    }
    *seconds = lr_seconds_from(0, hour, minute, second);
    return lr_clock_exists(hour, minute, second);
}

bool lr_parse_iso_time(lr_text text, lr_type type, lr_value *out)
{
    int64_t days = 0;
    int64_t seconds = 0;
    uint32_t nanos = 0;
    int32_t offset = 0;
    if (type != LR_TIME && !scan_date(&text, &days))
        return false;
    if (type != LR_TIME && type != LR_DATE && !lr_scan_word(&text, "T") &&
        !lr_scan_char(&text, ' '))
        return false;
    if (type != LR_DATE && !scan_clock(&text, &seconds, &nanos))
        return false;
    if ((type == LR_TIMESTAMP || type == LR_INSTANT) && !lr_scan_word(&text, "Z") &&
        !lr_scan_word(&text, " UTC"))
        (void)lr_scan_offset(&text, LR_OFFSET_ISO | LR_OFFSET_SECONDS, &offset);
    seconds += days * LR_SECONDS_PER_DAY - offset;
    if (text.length > 0 || !lr_seconds_in_range(seconds))
        return false;
    if (type == LR_DATE)
        *out = lr_date(days);
    else if (type == LR_TIME)
        *out = lr_time(seconds * LR_NANOS_PER_SECOND + nanos);
    else
        *out = (lr_value){ .type = (uint8_t)type, .length = nanos, .integer = seconds };
    return true;
}
