/* The Gregorian calendar, for all years. Days count from 1970-01-01, and 1 BC is the year 0. */
#pragma once

#include "runtime/base/slice.h"

enum {
    LR_EPOCH_YEAR = 1970,
    LR_YEARS_PER_CENTURY = 100,
    LR_MONTHS_PER_YEAR = 12,
    LR_MAX_DAYS_PER_MONTH = 31,
    LR_DAYS_PER_WEEK = 7,
    LR_HOURS_PER_DAY = 24,
    LR_HOURS_PER_HALF_DAY = 12,
    LR_MINUTES_PER_HOUR = 60,
    LR_SECONDS_PER_MINUTE = 60,
    LR_SECONDS_PER_HOUR = 3600,
    LR_SECONDS_PER_DAY = 86400,
    LR_MILLIS_PER_SECOND = 1000,
    LR_MICROS_PER_SECOND = 1000000,
    LR_NANOS_PER_SECOND = 1000000000,
    LR_NANOS_PER_MILLI = 1000000,
    LR_NANOS_PER_MICRO = 1000,
    LR_FRACTION_DIGITS = 9,
    LR_LAST_YEAR = 999999999, /* and its negation is the first */
    LR_MONDAY = 1,
    LR_SUNDAY = 7,
    LR_SHORT_NAME_LENGTH = 3,
};

#define LR_FIRST_DAY INT64_C(-365243219162)
#define LR_LAST_DAY INT64_C(365241780471)
#define LR_NANOS_PER_DAY ((int64_t)LR_SECONDS_PER_DAY * LR_NANOS_PER_SECOND)

typedef struct lr_civil {
    int32_t year;
    int32_t month; /* from 1 */
    int32_t day;   /* from 1 */
} lr_civil;

/* English. January and Monday are at index 1; a short name is the start of the long one. */
extern const lr_text lr_month_names[LR_MONTHS_PER_YEAR + 1];
extern const lr_text lr_weekday_names[LR_DAYS_PER_WEEK + 1];

/* The month or weekday whose long or short name is the whole text, in any case, or 0. */
int32_t lr_month_named(lr_text name);
int32_t lr_weekday_named(lr_text name);

/* Both need a positive divisor. */
static inline int64_t lr_round_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t lr_wrap(int64_t dividend, int64_t divisor)
{
    const int64_t rest = dividend % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline bool lr_is_leap_year(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t lr_days_in_year(int64_t year)
{
    return lr_is_leap_year(year) ? 366 : 365;
}

static inline int32_t lr_days_in_month(int64_t year, int32_t month)
{
    if (month == 2)
        return lr_is_leap_year(year) ? 29 : 28;
    /* Long and short months take turns, and the pattern starts again in August. */
    return 30 + ((month + month / 8) & 1);
}

/* The two conversions count in years that start in March, so that a leap day comes last, and from
 * an origin so far back that every quantity is unsigned. */
#define LR_ORIGIN_CYCLES INT64_C(25000000)
enum {
    LR_YEARS_PER_CYCLE = 400,
    LR_DAYS_PER_CYCLE = 146097,
    LR_DAYS_PER_FOUR_YEARS = 1461,
    LR_DAYS_PER_FIVE_MONTHS = 153,
    LR_DAYS_FROM_YEAR_0_TO_1970 = 719468,
};
#define LR_ORIGIN_YEARS (LR_ORIGIN_CYCLES * LR_YEARS_PER_CYCLE)
#define LR_ORIGIN_DAYS (LR_ORIGIN_CYCLES * LR_DAYS_PER_CYCLE + LR_DAYS_FROM_YEAR_0_TO_1970)

/* The year is within ten billion of 0 and the month from 1 to 12. Spare days carry. */
static inline int64_t lr_days_from_civil(int64_t year, int32_t month, int64_t day)
{
    const bool is_early = month < 3;
    const uint64_t years = (uint64_t)(year + LR_ORIGIN_YEARS) - is_early;
    const uint32_t months = (uint32_t)(is_early ? month + 9 : month - 3);
    const uint64_t centuries = years / 100;
    const uint64_t days = years * LR_DAYS_PER_FOUR_YEARS / 4 - centuries + centuries / 4 +
                          (months * LR_DAYS_PER_FIVE_MONTHS + 2) / 5;
    return (int64_t)days - LR_ORIGIN_DAYS + day - 1;
}

static inline lr_civil lr_civil_from_days(int64_t days)
{
    const uint64_t quarters = (uint64_t)(days + LR_ORIGIN_DAYS) * 4 + 3;
    const int64_t centuries = (int64_t)(quarters / LR_DAYS_PER_CYCLE);
    const uint32_t in_century = (uint32_t)(quarters % LR_DAYS_PER_CYCLE) | 3;
    const uint32_t years = in_century / LR_DAYS_PER_FOUR_YEARS;
    const uint32_t in_year = in_century % LR_DAYS_PER_FOUR_YEARS / 4;
    const uint32_t months = (in_year * 5 + 2) / LR_DAYS_PER_FIVE_MONTHS;
    const bool is_early = months >= 10;
    return (lr_civil){
        .year = (int32_t)(centuries * 100 + years + is_early - LR_ORIGIN_YEARS),
        .month = (int32_t)(is_early ? months - 9 : months + 3),
        .day = (int32_t)(in_year - (months * LR_DAYS_PER_FIVE_MONTHS + 2) / 5 + 1),
    };
}

/* From LR_MONDAY to LR_SUNDAY. */
static inline int32_t lr_weekday(int64_t days)
{
    const int32_t days_from_monday_to_1970 = 3;
    return (int32_t)lr_wrap(days + days_from_monday_to_1970, LR_DAYS_PER_WEEK) + LR_MONDAY;
}

/* The nearest such weekday that is not later. */
static inline int64_t lr_week_start(int64_t days, int32_t first_weekday)
{
    return days - lr_wrap(lr_weekday(days) - first_weekday, LR_DAYS_PER_WEEK);
}

static inline int32_t lr_day_of_year(int64_t days)
{
    return (int32_t)(days - lr_days_from_civil(lr_civil_from_days(days).year, 1, 0));
}

static inline bool lr_civil_exists(int64_t year, int64_t month, int64_t day)
{
    return year >= -LR_LAST_YEAR && year <= LR_LAST_YEAR && month >= 1 &&
           month <= LR_MONTHS_PER_YEAR && day >= 1 && day <= lr_days_in_month(year, (int32_t)month);
}

/* As lr_days_from_civil, but a day past the end of the month becomes its last. */
int64_t lr_days_from_civil_clamped(int64_t year, int32_t month, int32_t day);

static inline bool lr_clock_exists(int64_t hour, int64_t minute, int64_t second)
{
    return (uint64_t)hour < LR_HOURS_PER_DAY && (uint64_t)minute < LR_MINUTES_PER_HOUR &&
           (uint64_t)second < LR_SECONDS_PER_MINUTE;
}

/* Each part fits 40 bits. Spare hours, minutes and seconds carry. */
static inline int64_t lr_seconds_from(int64_t days, int64_t hour, int64_t minute, int64_t second)
{
    return days * LR_SECONDS_PER_DAY + hour * LR_SECONDS_PER_HOUR + minute * LR_SECONDS_PER_MINUTE +
           second;
}
