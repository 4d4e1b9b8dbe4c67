/* The parts of a log line's time. */
#include "runtime/number/print.h"
#include "runtime/time/print.h"
#include "runtime/time/temporal.h"
#include "stdlib/formats/log_format.h"
#include "stdlib/formats/log_parts.h"

#include <time.h>

/* Where each part starts in `05/Mar/2021:00:07:09 +0100`. */
enum {
    DAY_AT = 0,
    MONTH_AT = 3,
    CENTURY_AT = 7,
    YEAR_AT = 9,
    HOUR_AT = 12,
    MINUTE_AT = 15,
    SECOND_AT = 18,
    SIGN_AT = 21,
    OFFSET_HOURS_AT = 22,
    OFFSET_MINUTES_AT = 24,
};

enum { MINUTES_PER_HOUR = 60, MONDAY_TO_THURSDAY = 3, MAX_TIME_LENGTH = 255 };
enum { FIRST_TM_YEAR = 1900, NO_YEAR = -FIRST_TM_YEAR - 1, LAST_YEAR = 9999 };

static int32_t two_digits(lr_text text, size_t at)
{
    return (text.data[at] - '0') * 10 + (text.data[at + 1] - '0');
}

bool lr_log_read_time(lr_text text, lr_log_time *out)
{
    const int32_t year = two_digits(text, CENTURY_AT) * 100 + two_digits(text, YEAR_AT);
    const int32_t month =
        lr_month_named(lr_text_slice(text, MONTH_AT, MONTH_AT + LR_SHORT_NAME_LENGTH));
    const int32_t day = two_digits(text, DAY_AT);
    const int32_t hour = two_digits(text, HOUR_AT);
    const int32_t minute = two_digits(text, MINUTE_AT);
    const int32_t second = two_digits(text, SECOND_AT);
    if (!lr_civil_exists(year, month, day) || hour >= LR_HOURS_PER_DAY ||
        minute >= MINUTES_PER_HOUR || second >= LR_SECONDS_PER_MINUTE)
        return false;
    const int32_t offset = two_digits(text, OFFSET_HOURS_AT) * LR_SECONDS_PER_HOUR +
                           two_digits(text, OFFSET_MINUTES_AT) * LR_SECONDS_PER_MINUTE;
    out->has_date = true;
    out->offset = text.data[SIGN_AT] == '-' ? -offset : offset;
    out->wall = lr_days_from_civil(year, month, day) * LR_SECONDS_PER_DAY +
                hour * LR_SECONDS_PER_HOUR + minute * LR_SECONDS_PER_MINUTE + second;
    return true;
}

bool lr_log_read_time_as(const char *layout, lr_text text, lr_log_time *out)
{
    char terminated[MAX_TIME_LENGTH + 1] = "";
    if (text.length > MAX_TIME_LENGTH)
        return false;
    memcpy(terminated, text.data, text.length);
    struct tm fields = { .tm_year = NO_YEAR };
    if (strptime(terminated, layout, &fields) != terminated + text.length)
        return false;
    *out = (lr_log_time){ .has_date = fields.tm_year != NO_YEAR && fields.tm_mday > 0 };
    if (!out->has_date)
        return true;
    const int64_t year = (int64_t)fields.tm_year + FIRST_TM_YEAR;
    if (year > LAST_YEAR || !lr_civil_exists(year, fields.tm_mon + 1, fields.tm_mday))
        return false;
    out->offset = (int32_t)fields.tm_gmtoff;
    out->wall = timegm(&fields);
    /* strptime puts a count of seconds into the machine's zone, which must not change a result. */
    if (strstr(layout, "%s"))
        *out = (lr_log_time){ true, out->wall - out->offset };
    return true;
}

/* `numbers` holds the parts that are plain numbers. Needs LR_ISO_TIME_SIZE bytes. */
static char *print_part(char *out, size_t part, const int64_t *numbers, int64_t wall)
{
    switch (part) {
    case LR_LOG_MONTH_NAME: {
        const lr_text name = lr_month_names[numbers[LR_LOG_MONTH]];
        return mempcpy(out, name.data, name.length);
    }
    case LR_LOG_DATE:
        return lr_print_iso_time(out, lr_date(lr_round_down(wall, LR_SECONDS_PER_DAY)));
    case LR_LOG_TIME:
        return lr_print_iso_time(out,
                                 lr_time(lr_wrap(wall, LR_SECONDS_PER_DAY) * LR_NANOS_PER_SECOND));
    default:
        return lr_print_long(out, numbers[part]);
    }
}

static lr_status set_face(lr_context *cx, lr_row *row, lr_column *columns, lr_log_time time,
                          bool has_epoch)
{
    const lr_civil_time civil = lr_temporal_civil(lr_datetime(time.wall, 0));
    /* An ISO week belongs to the year of its Thursday. */
    const int64_t thursday = lr_week_start(civil.days, LR_MONDAY) + MONDAY_TO_THURSDAY;
    const int64_t numbers[LR_TIME_PART_COUNT] = {
        [LR_LOG_DAY] = civil.date.day,
        [LR_LOG_MONTH] = civil.date.month,
        [LR_LOG_YEAR] = civil.date.year,
        [LR_LOG_HOUR] = civil.hour,
        [LR_LOG_MINUTE] = civil.minute,
        [LR_LOG_SECOND] = civil.second,
        [LR_LOG_EPOCH] = (time.wall - time.offset) * LR_MILLIS_PER_SECOND,
        [LR_LOG_WEEK] = (lr_day_of_year(thursday) - 1) / LR_DAYS_PER_WEEK + 1,
        [LR_LOG_WEEK_YEAR] = lr_civil_from_days(thursday).year,
    };
    char *out = lr_arena_alloc(&cx->arena, LR_TIME_PART_COUNT * LR_ISO_TIME_SIZE);
    if (!out)
        return LR_NOMEM;
    for (size_t part = 0; part < LR_TIME_PART_COUNT; part++) {
        if (part == LR_LOG_EPOCH && !has_epoch)
            continue;
        char *end = print_part(out, part, numbers, time.wall);
        LR_TRY(
            lr_row_set(cx, row, &columns[part], lr_string((lr_text){ out, (size_t)(end - out) })));
        out = end;
    }
    return LR_OK;
}

lr_status lr_log_set_time(lr_context *cx, lr_row *row, lr_column *columns, lr_log_time time)
{
    if (!time.has_date)
        return LR_OK;
    const lr_log_time in_utc = { .wall = time.wall - time.offset };
    LR_TRY(set_face(cx, row, columns, time, true));
    return set_face(cx, row, columns + LR_TIME_PART_COUNT, in_utc, false);
}

/* Sets a column to the milliseconds in a number of seconds with three decimals, times `scale`. */
static lr_status set_scaled(lr_context *cx, lr_row *row, lr_column *column, lr_text seconds,
                            int64_t scale)
{
    int64_t millis = 0;
    for (size_t at = 0; at < seconds.length; at++)
        if (lr_is_digit(seconds.data[at]))
            millis = millis * 10 + (seconds.data[at] - '0');
    char *digits = lr_arena_alloc(&cx->arena, LR_NUMBER_SIZE);
    if (!digits)
        return LR_NOMEM;
    const size_t length = (size_t)(lr_print_long(digits, millis * scale) - digits);
    return lr_row_set(cx, row, column, lr_string((lr_text){ digits, length }));
}

lr_status lr_log_set_millis(lr_context *cx, lr_row *row, lr_column *columns, lr_text text)
{
    return set_scaled(cx, row, columns, text, 1);
}

lr_status lr_log_set_duration(lr_context *cx, lr_row *row, lr_column *columns, lr_text text)
{
    LR_TRY(lr_log_set_millis(cx, row, columns, text));
    return set_scaled(cx, row, &columns[1], text, LR_MICROS_PER_SECOND / LR_MILLIS_PER_SECOND);
}
