/* The parts of a log line's time. */
#include "runtime/number/print.h"
#include "runtime/time/print.h"
#include "runtime/time/temporal.h"
#include "stdlib/formats/log_format.h"
#include "stdlib/formats/log_parts.h"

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

enum { MINUTES_PER_HOUR = 60, MONDAY_TO_THURSDAY = 3 };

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
    out->offset = text.data[SIGN_AT] == '-' ? -offset : offset;
    out->wall = lr_days_from_civil(year, month, day) * LR_SECONDS_PER_DAY +
                hour * LR_SECONDS_PER_HOUR + minute * LR_SECONDS_PER_MINUTE + second;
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
    const lr_log_time in_utc = { .wall = time.wall - time.offset };
    LR_TRY(set_face(cx, row, columns, time, true));
    return set_face(cx, row, columns + LR_TIME_PART_COUNT, in_utc, false);
}
