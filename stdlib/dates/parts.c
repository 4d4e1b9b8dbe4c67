#include "stdlib/dates/parts.h"
#include "runtime/json/print.h"

#include <inttypes.h>

static const char *const month_constants[] = {
    "JANUARY", "FEBRUARY", "MARCH",     "APRIL",   "MAY",      "JUNE",
    "JULY",    "AUGUST",   "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER",
};

static const char *const weekday_constants[] = {
    "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY",
};

static lr_value constant(const char *const *names, int32_t number)
{
    lr_value value = lr_string(lr_text_of(names[number - 1]));
    value.type = LR_ENUM;
    value.ordinal = (uint16_t)(number - 1);
    return value;
}

static int32_t int_part(const lr_civil_time *civil, lr_time_part part)
{
    switch (part) {
    case LR_PART_ERA:
        return civil->date.year > 0;
    case LR_PART_YEAR:
        return civil->date.year;
    case LR_PART_MONTH:
        return civil->date.month;
    case LR_PART_DAY:
        return civil->date.day;
    case LR_PART_DAY_OF_YEAR:
        return lr_day_of_year(civil->days);
    case LR_PART_WEEKDAY:
        return lr_weekday(civil->days);
    case LR_PART_MONDAY_WEEK:
        return (lr_day_of_year(lr_week_start(civil->days, LR_MONDAY)) - 1) / LR_DAYS_PER_WEEK + 1;
    case LR_PART_MONTH_LENGTH:
        return lr_days_in_month(civil->date.year, civil->date.month);
    case LR_PART_YEAR_LENGTH:
        return lr_days_in_year(civil->date.year);
    case LR_PART_HOUR:
        return civil->hour;
    case LR_PART_MINUTE:
        return civil->minute;
    case LR_PART_SECOND:
        return civil->second;
    case LR_PART_SECOND_OF_DAY:
        return (int32_t)lr_seconds_from(0, civil->hour, civil->minute, civil->second);
    case LR_PART_MILLI:
        return (int32_t)civil->nanos / LR_NANOS_PER_MILLI;
    case LR_PART_MICRO:
        return (int32_t)civil->nanos / LR_NANOS_PER_MICRO;
    default:
        return (int32_t)civil->nanos;
    }
}

static lr_value name_of(lr_text name, bool is_short)
{
    return lr_string(is_short ? lr_text_slice(name, 0, LR_SHORT_NAME_LENGTH) : name);
}

static lr_value part_of(lr_value temporal, lr_time_part part)
{
    const lr_civil_time civil = lr_temporal_civil(temporal);
    switch (part) {
    case LR_PART_EPOCH_DAY:
        return lr_long(civil.days);
    case LR_PART_JULIAN_DAY:
        return lr_long(civil.days + LR_JULIAN_DAY_OF_1970);
    case LR_PART_EPOCH_SECOND:
        return lr_long(lr_temporal_seconds(temporal));
    case LR_PART_IS_LEAP_YEAR:
        return lr_boolean(lr_is_leap_year(civil.date.year));
    case LR_PART_MONTH_ENUM:
        return constant(month_constants, civil.date.month);
    case LR_PART_WEEKDAY_ENUM:
        return constant(weekday_constants, lr_weekday(civil.days));
    case LR_PART_ERA_NAME:
        return lr_string(civil.date.year > 0 ? LR_TEXT("AD") : LR_TEXT("BC"));
    case LR_PART_MONTH_NAME:
    case LR_PART_MONTH_SHORT_NAME:
        return name_of(lr_month_names[civil.date.month], part == LR_PART_MONTH_SHORT_NAME);
    case LR_PART_WEEKDAY_NAME:
    case LR_PART_WEEKDAY_SHORT_NAME:
        return name_of(lr_weekday_names[lr_weekday(civil.days)],
                       part == LR_PART_WEEKDAY_SHORT_NAME);
    case LR_PART_DATE:
        return lr_date(civil.days);
    case LR_PART_TIME:
        return lr_time((int64_t)int_part(&civil, LR_PART_SECOND_OF_DAY) * LR_NANOS_PER_SECOND +
                       civil.nanos);
    case LR_PART_DATETIME:
        return lr_datetime(lr_temporal_wall(temporal), civil.nanos);
    case LR_PART_TIMESTAMP:
        return temporal;
    case LR_PART_INSTANT:
        return lr_instant(lr_temporal_seconds(temporal), civil.nanos);
    default:
        return lr_int(int_part(&civil, part));
    }
}

lr_status lr_temporal_part(lr_context *cx, lr_value temporal, lr_time_part part, lr_value *out)
{
    if (part != LR_PART_EPOCH_MILLI) {
        *out = part_of(temporal, part);
        return LR_OK;
    }
    int64_t millis;
    if (!lr_temporal_to_epoch(temporal, LR_MILLIS_PER_SECOND, &millis))
        return lr_reject(cx, "%s is too far from 1970 to count in milliseconds",
                         lr_value_describe(cx, temporal));
    *out = lr_long(millis);
    return LR_OK;
}

lr_status lr_run_temporal_part(const lr_invocation *in, lr_value *out)
{
    return lr_temporal_part(in->cx, in->args[0], (lr_time_part)in->variant, out);
}

lr_status lr_date_of(lr_context *cx, int64_t year, int64_t month, int64_t day, lr_value *out)
{
    if (!lr_civil_exists(year, month, day))
        return lr_reject(cx, "there is no date `%" PRId64 "-%02" PRId64 "-%02" PRId64 "`", year,
                         month, day);
    *out = lr_date(lr_days_from_civil(year, (int32_t)month, day));
    return LR_OK;
}

lr_status lr_time_of(lr_context *cx, int64_t hour, int64_t minute, int64_t second, int64_t nanos,
                     lr_value *out)
{
    if (!lr_clock_exists(hour, minute, second))
        return lr_reject(cx, "there is no time `%02" PRId64 ":%02" PRId64 ":%02" PRId64 "`", hour,
                         minute, second);
    if (nanos < 0 || nanos >= LR_NANOS_PER_SECOND)
        return lr_reject(cx, "`%" PRId64 "` nanoseconds are not a fraction of a second", nanos);
    *out = lr_time(lr_seconds_from(0, hour, minute, second) * LR_NANOS_PER_SECOND + nanos);
    return LR_OK;
}
