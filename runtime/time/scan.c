#include "runtime/time/scan.h"

bool lr_scan_fraction(lr_text *rest, size_t minimum, size_t maximum, uint32_t *nanos)
{
    const size_t available = lr_leading_digits(*rest);
    const size_t count = available < maximum ? available : maximum;
    if (count < minimum)
        return false;
    *nanos = 0;
    for (size_t i = 0; i < LR_FRACTION_DIGITS; i++)
        *nanos = *nanos * 10 + (i < count ? (uint32_t)(rest->data[i] - '0') : 0);
    lr_scan_skip(rest, count);
    return true;
}

bool lr_scan_word(lr_text *rest, const char *word)
{
    const char lower_case = 0x20;
    if (rest->length == 0 || (rest->data[0] | lower_case) != (word[0] | lower_case))
        return false;
    const size_t length = strlen(word);
    if (rest->length < length || strncasecmp(rest->data, word, length) != 0)
        return false;
    lr_scan_skip(rest, length);
    return true;
}

static bool scan_name(lr_text *rest, const lr_text *names, int32_t last, int64_t *out)
{
    for (int32_t i = 1; i <= last; i++) {
        const char *name = names[i].data;
        const char short_name[] = { name[0], name[1], name[2], '\0' };
        if (lr_scan_word(rest, name) || lr_scan_word(rest, short_name)) {
            *out = i;
            return true;
        }
    }
    return false;
}

bool lr_scan_month(lr_text *rest, int64_t *month)
{
    return scan_name(rest, lr_month_names, LR_MONTHS_PER_YEAR, month);
}

bool lr_scan_weekday(lr_text *rest, int64_t *weekday)
{
    return scan_name(rest, lr_weekday_names, LR_DAYS_PER_WEEK, weekday);
}

bool lr_scan_pair(lr_text *rest, char separator, int64_t *out)
{
    lr_text ahead = *rest;
    if (!lr_scan_char(&ahead, separator) || !lr_scan_digits(&ahead, 2, 2, out))
        return false;
    *rest = ahead;
    return true;
}

/* The minutes or seconds of an offset. */
static bool scan_sixtieths(lr_text *rest, bool has_colon, int64_t *out)
{
    return has_colon ? lr_scan_pair(rest, ':', out) : lr_scan_digits(rest, 2, 2, out);
}

bool lr_scan_offset(lr_text *rest, uint32_t forms, int32_t *offset)
{
    if ((forms & LR_OFFSET_ZULU) && lr_scan_char(rest, 'Z')) {
        *offset = 0;
        return true;
    }
    lr_text ahead = *rest;
    const bool is_behind = lr_scan_char(&ahead, '-');
    int64_t hours;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if ((!is_behind && !lr_scan_char(&ahead, '+')) ||
        !lr_scan_digits(&ahead, forms & LR_OFFSET_SHORT_HOUR ? 1 : 2, 2, &hours))
        return false;
    const bool has_colon = lr_text_starts_with(ahead, LR_TEXT(":"));
    const bool has_minutes = (forms & (has_colon ? LR_OFFSET_COLON : LR_OFFSET_PACKED)) &&
                             scan_sixtieths(&ahead, has_colon, &minutes);
    if (has_minutes && (forms & LR_OFFSET_SECONDS))
        (void)scan_sixtieths(&ahead, has_colon, &seconds);
    if ((!has_minutes && !(forms & LR_OFFSET_HOURS)) || !lr_clock_exists(hours, minutes, seconds))
        return false;
    const int32_t size = (int32_t)lr_seconds_from(0, hours, minutes, seconds);
    *offset = is_behind ? -size : size;
    *rest = ahead;
    return true;
}
