#include "stdlib/dates/mentions.h"

#include "runtime/time/pattern.h"
#include "runtime/time/scan.h"
#include "runtime/time/zone_names.h"

enum { YEAR_DIGITS = 4 };

typedef struct mention {
    int64_t year;
    int64_t month;
    int64_t day;
    int64_t hour;
    int64_t minute;
    int64_t second;
    uint32_t nanos;
    int64_t weekday; /* 0 if it is not named */
    bool contradicts_marker;
    const lr_zone *region;
    int32_t offset;
    bool has_offset;
    bool is_ambiguous;
} mention;

/* Each scanner may leave the text anywhere if it fails, so `attempt` runs it on a copy. */
typedef bool scanner(lr_text *rest, mention *m);

static bool attempt(scanner *scan, lr_text *rest, mention *m)
{
    lr_text ahead = *rest;
    mention changed = *m;
    if (!scan(&ahead, &changed))
        return false;
    *rest = ahead;
    *m = changed;
    return true;
}

static bool is_alphanumeric(char c)
{
    return lr_is_letter(c) || lr_is_digit(c);
}

static bool ends_word(lr_text rest)
{
    return rest.length == 0 || !is_alphanumeric(rest.data[0]);
}

static bool scan_any_word(lr_text *rest, const char *const *words)
{
    for (; *words; words++) {
        lr_text ahead = *rest;
        if (lr_scan_word(&ahead, *words) && ends_word(ahead)) {
            *rest = ahead;
            return true;
        }
    }
    return false;
}

static bool scan_number(lr_text *rest, size_t minimum, size_t maximum, int64_t *out)
{
    return lr_scan_digits(rest, minimum, maximum, out) &&
           (rest->length == 0 || !lr_is_digit(rest->data[0]));
}

/* Blanks, a comma, or both. */
static bool scan_gap(lr_text *rest)
{
    const bool has_comma = lr_scan_char(rest, ',');
    return lr_scan_blanks(rest) || has_comma;
}

/* ---- Dates ---- */

static bool scan_full_year(lr_text *rest, mention *m)
{
    return scan_number(rest, YEAR_DIGITS, YEAR_DIGITS, &m->year);
}

static bool scan_any_year(lr_text *rest, mention *m)
{
    if (attempt(scan_full_year, rest, m))
        return true;
    if (!scan_number(rest, 2, 2, &m->year))
        return false;
    m->year = lr_date_full_year(lr_date_century_start(), m->year);
    return true;
}

static bool scan_separator(lr_text *rest)
{
    return lr_scan_char(rest, '-') || lr_scan_char(rest, '/');
}

static bool scan_day(lr_text *rest, mention *m)
{
    static const char *const endings[] = { "st", "nd", "rd", "th", NULL };
    if (!scan_number(rest, 1, 2, &m->day))
        return false;
    (void)scan_any_word(rest, endings);
    return true;
}

static bool scan_month_name(lr_text *rest, mention *m)
{
    static const char *const end_of_sept[] = { "t", NULL };
    const int64_t september = 9;
    if (!lr_scan_month(rest, &m->month))
        return false;
    if (m->month == september)
        (void)scan_any_word(rest, end_of_sept);
    return lr_scan_char(rest, '.') || ends_word(*rest);
}

static bool scan_year_first(lr_text *rest, mention *m)
{
    return scan_full_year(rest, m) && scan_separator(rest) && scan_number(rest, 1, 2, &m->month) &&
           scan_separator(rest) && scan_number(rest, 1, 2, &m->day);
}

static bool scan_month_first(lr_text *rest, mention *m)
{
    return scan_number(rest, 1, 2, &m->month) && scan_separator(rest) &&
           scan_number(rest, 1, 2, &m->day) && scan_separator(rest) && scan_any_year(rest, m);
}

static bool scan_day_first(lr_text *rest, mention *m)
{
    if (!scan_day(rest, m))
        return false;
    if (scan_separator(rest))
        return scan_month_name(rest, m) && scan_separator(rest) && scan_any_year(rest, m);
    return scan_gap(rest) && scan_month_name(rest, m) && scan_gap(rest) && scan_full_year(rest, m);
}

/* ---- Times and zones ---- */

static bool scan_marker(lr_text *rest, mention *m)
{
    static const char *const morning[] = { "am", "a.m.", NULL };
    static const char *const afternoon[] = { "pm", "p.m.", NULL };
    (void)lr_scan_blanks(rest);
    if (scan_any_word(rest, morning)) {
        m->contradicts_marker = m->hour > LR_HOURS_PER_HALF_DAY;
        m->hour -= m->hour == LR_HOURS_PER_HALF_DAY ? LR_HOURS_PER_HALF_DAY : 0;
        return true;
    }
    m->hour += m->hour < LR_HOURS_PER_HALF_DAY ? LR_HOURS_PER_HALF_DAY : 0;
    return scan_any_word(rest, afternoon);
}

/* The American names stand for a region, whichever season they name. */
static const lr_zone *region_named(const char *brief)
{
    static const struct {
        const char *names[2];
        lr_zone zone;
    } regions[] = {
        { { "EST", "EDT" }, { LR_ZONE_REGION, .id = "America/New_York" } },
        { { "CST", "CDT" }, { LR_ZONE_REGION, .id = "America/Chicago" } },
        { { "MST", "MDT" }, { LR_ZONE_REGION, .id = "America/Denver" } },
        { { "PST", "PDT" }, { LR_ZONE_REGION, .id = "America/Los_Angeles" } },
    };
    const lr_text name = { brief, LR_SHORT_NAME_LENGTH };
    for (size_t i = 0; i < LR_COUNT(regions); i++)
        if (lr_text_is_word(name, regions[i].names[0]) ||
            lr_text_is_word(name, regions[i].names[1]))
            return &regions[i].zone;
    return NULL;
}

static bool scan_zone(lr_text *rest, mention *m)
{
    (void)lr_scan_blanks(rest);
    m->has_offset = true;
    return (lr_scan_offset(rest, LR_OFFSET_ISO, &m->offset) || lr_scan_word(rest, "Z")) &&
           ends_word(*rest);
}

static bool scan_named_zone(lr_text *rest, mention *m)
{
    (void)lr_scan_blanks(rest);
    const char *start = rest->data;
    const lr_zone_name *name = lr_scan_zone_name(rest, &m->is_ambiguous);
    if (!name)
        return false;
    m->has_offset = true;
    m->offset = name->offset;
    if (rest->data - start == LR_SHORT_NAME_LENGTH)
        m->region = region_named(start);
    if (name->offset == 0)
        (void)lr_scan_offset(rest, LR_OFFSET_ISO | LR_OFFSET_SHORT_HOUR, &m->offset);
    return ends_word(*rest);
}

static bool scan_time(lr_text *rest, mention *m)
{
    static const char *const at[] = { "at", NULL };
    if (!lr_scan_word(rest, "T") &&
        (!scan_gap(rest) || (scan_any_word(rest, at) && !scan_gap(rest))))
        return false;
    if (!scan_number(rest, 1, 2, &m->hour))
        return false;
    const bool has_minutes = lr_scan_char(rest, ':');
    if (has_minutes && !scan_number(rest, 1, 2, &m->minute))
        return false;
    if (has_minutes && rest->length > 1 && lr_is_digit(rest->data[1]) && lr_scan_char(rest, ':')) {
        (void)lr_scan_digits(rest, 1, SIZE_MAX, &m->second);
        if (rest->length > 1 && lr_is_digit(rest->data[1]) &&
            (lr_scan_char(rest, '.') || lr_scan_char(rest, ',')))
            (void)lr_scan_fraction(rest, 1, SIZE_MAX, &m->nanos);
    }
    if (!attempt(scan_marker, rest, m) && !has_minutes)
        return false;
    if (!attempt(scan_zone, rest, m))
        (void)attempt(scan_named_zone, rest, m);
    return true;
}

/* ---- Mentions ---- */

static bool scan_month_and_day(lr_text *rest, mention *m)
{
    return scan_month_name(rest, m) && scan_gap(rest) && scan_day(rest, m);
}

static bool scan_name_first(lr_text *rest, mention *m)
{
    return scan_month_and_day(rest, m) && scan_gap(rest) && scan_full_year(rest, m);
}

/* `Mar 05 14:07:09 UTC 2021` */
static bool scan_year_last(lr_text *rest, mention *m)
{
    return scan_month_and_day(rest, m) && scan_time(rest, m) && scan_gap(rest) &&
           scan_full_year(rest, m);
}

static bool scan_weekday(lr_text *rest, mention *m)
{
    return lr_scan_weekday(rest, &m->weekday) && scan_gap(rest);
}

static bool scan_mention(lr_text *rest, mention *m)
{
    (void)attempt(scan_weekday, rest, m);
    if (!attempt(scan_year_first, rest, m) && !attempt(scan_month_first, rest, m) &&
        !attempt(scan_day_first, rest, m) && !attempt(scan_name_first, rest, m))
        return scan_year_last(rest, m);
    (void)attempt(scan_time, rest, m);
    return true;
}

/* Whether the text between two mentions makes them the ends of one range. */
static bool joins(lr_text between)
{
    static const char *const words[] = { "to", "through", "and", "or", "-", NULL };
    return scan_gap(&between) && scan_any_word(&between, words) && lr_scan_blanks(&between) &&
           between.length == 0;
}

static lr_status check_exact(lr_context *cx, const mention *m, lr_text text)
{
    if (!lr_civil_exists(m->year, m->month, m->day))
        return lr_reject(cx, "`%.*s` has a day that its month lacks", LR_SHOW(text));
    if (m->weekday != 0 &&
        m->weekday != lr_weekday(lr_days_from_civil(m->year, (int32_t)m->month, m->day)))
        return lr_reject(cx, "`%.*s` is on another day of the week", LR_SHOW(text));
    if (m->contradicts_marker)
        return lr_reject(cx, "`%.*s` has an hour that is not in the morning", LR_SHOW(text));
    return LR_OK;
}

/* Rejects the text from where the last mention ended up to `end`, unless it only separates. */
static lr_status check_skipped(lr_context *cx, const lr_mentions *mentions, size_t end)
{
    const lr_text skipped = lr_text_slice(mentions->text, mentions->at, end);
    lr_text rest = skipped;
    const bool is_between = mentions->number > 0 && end < mentions->text.length;
    if (skipped.length == 0 ||
        (is_between && (joins(skipped) || (scan_gap(&rest) && rest.length == 0))))
        return LR_OK;
    if (skipped.length == mentions->text.length)
        return lr_reject(cx, "`%.*s` is not a date that `parse-as-date` can read",
                         LR_SHOW(skipped));
    return lr_reject(cx, "in `%.*s`, `%.*s` is not part of a date", LR_SHOW(mentions->text),
                     LR_SHOW(lr_text_trim(skipped)));
}

static lr_status resolve(lr_context *cx, const mention *m, lr_text text,
                         const lr_mentions *mentions, lr_value *out)
{
    const lr_zone *zone = mentions->zone;
    if (!lr_civil_exists(m->year, m->month, 1) || m->day < 1 || m->day > LR_MAX_DAYS_PER_MONTH)
        return lr_reject(
            cx, "`%.*s` has no such month or day; in numbers, the month is read before the day",
            LR_SHOW(text));
    if (!lr_clock_exists(m->hour, m->minute, m->second))
        return lr_reject(cx, "`%.*s` has no such time of day", LR_SHOW(text));
    if (m->is_ambiguous)
        return lr_reject(cx, "the zone in `%.*s` is short for several", LR_SHOW(text));
    if (mentions->is_exact)
        LR_TRY(check_exact(cx, m, text));
    const int64_t days = lr_days_from_civil(m->year, (int32_t)m->month, m->day);
    const int64_t wall = lr_seconds_from(days, m->hour, m->minute, m->second);
    int32_t offset = m->offset;
    if (m->region || !m->has_offset)
        LR_TRY(lr_zone_offset_for_wall(cx, m->region ? m->region : zone, wall, &offset));
    return lr_timestamp_at(cx, zone, wall - offset, mentions->is_exact ? m->nanos : 0, out);
}

lr_status lr_mentions_next(lr_context *cx, lr_mentions *mentions, lr_value *out)
{
    const lr_text text = mentions->text;
    for (size_t start = mentions->at; start < text.length; start++) {
        if (!is_alphanumeric(text.data[start]) ||
            (start > 0 && is_alphanumeric(text.data[start - 1])))
            continue;
        lr_text rest = lr_text_slice(text, start, text.length);
        mention found = { 0 };
        if (!scan_mention(&rest, &found))
            continue;
        if (mentions->is_exact)
            LR_TRY(check_skipped(cx, mentions, start));
        if (mentions->number == 0 || !joins(lr_text_slice(text, mentions->at, start)))
            mentions->number++;
        mentions->at = text.length - rest.length;
        return resolve(cx, &found, lr_text_slice(text, start, mentions->at), mentions, out);
    }
    *out = lr_null();
    return mentions->is_exact ? check_skipped(cx, mentions, text.length) : LR_OK;
}
