/* Making, reading and comparing dates, times, datetimes, timestamps and instants. Every one of them
 * lies within LR_LAST_YEAR years of the year 0, so sums of a few seconds cannot overflow. */
#pragma once

#include "runtime/data/value.h"
#include "runtime/time/calendar.h"
#include "runtime/time/zone.h"

/* A timestamp with LR_HAS_ZONE. Its nanoseconds stay in the value's `length`. */
typedef struct lr_zoned {
    int64_t seconds; /* since 1970 UTC */
    int32_t offset;
    const lr_zone *zone;
} lr_zoned;

/* ---- Making. These five trust their arguments to be in range. ---- */

static inline lr_value lr_date(int64_t days)
{
    return (lr_value){ .type = LR_DATE, .integer = days };
}

static inline lr_value lr_time(int64_t nanos_since_midnight)
{
    return (lr_value){ .type = LR_TIME, .integer = nanos_since_midnight };
}

static inline lr_value lr_datetime(int64_t seconds, uint32_t nanos)
{
    return (lr_value){ .type = LR_DATETIME, .length = nanos, .integer = seconds };
}

static inline lr_value lr_timestamp(int64_t seconds, uint32_t nanos)
{
    return (lr_value){ .type = LR_TIMESTAMP, .length = nanos, .integer = seconds };
}

static inline lr_value lr_instant(int64_t seconds, uint32_t nanos)
{
    return (lr_value){ .type = LR_INSTANT, .length = nanos, .integer = seconds };
}

static inline bool lr_days_in_range(int64_t days)
{
    return days >= LR_FIRST_DAY && days <= LR_LAST_DAY;
}

static inline bool lr_seconds_in_range(int64_t seconds)
{
    return seconds >= LR_FIRST_DAY * LR_SECONDS_PER_DAY &&
           seconds < (LR_LAST_DAY + 1) * LR_SECONDS_PER_DAY;
}

#define lr_reject_year_range(cx)                                                                   \
    lr_reject((cx), "the date would be more than %d years from the year 0", LR_LAST_YEAR)

/* A timestamp in UTC from a count of milliseconds, microseconds or nanoseconds since 1970, all of
 * which are in range: `per_second` is LR_MICROS_PER_SECOND or the like. */
static inline lr_value lr_timestamp_from_epoch(int64_t count, int32_t per_second)
{
    return lr_timestamp(
        lr_round_down(count, per_second),
        (uint32_t)(lr_wrap(count, per_second) * (LR_NANOS_PER_SECOND / per_second)));
}

/* The clock, as a timestamp in UTC. */
lr_value lr_now(void);

/* A timestamp in a zone, which must last as long as the value: at an instant, or when the zone's
 * clocks show `wall` (a gap moves it forward; an overlap gives the earlier instant). */
lr_status lr_timestamp_at(lr_context *cx, const lr_zone *zone, int64_t instant, uint32_t nanos,
                          lr_value *out);
lr_status lr_timestamp_at_wall(lr_context *cx, const lr_zone *zone, int64_t wall, uint32_t nanos,
                               lr_value *out);

/* ---- Reading. Each takes any of the five types. ---- */

static inline bool lr_is_zoned(lr_value temporal)
{
    return temporal.type == LR_TIMESTAMP && (temporal.flags & LR_HAS_ZONE) != 0;
}

static inline const lr_zone *lr_temporal_zone(lr_value temporal)
{
    return lr_is_zoned(temporal) ? temporal.zoned->zone : &lr_utc;
}

static inline int32_t lr_temporal_offset(lr_value temporal)
{
    return lr_is_zoned(temporal) ? temporal.zoned->offset : 0;
}

/* Since 1970. What has no zone is taken as UTC, a date as its midnight, a time as on day 0. */
static inline int64_t lr_temporal_seconds(lr_value temporal)
{
    if (temporal.type == LR_DATE)
        return temporal.integer * LR_SECONDS_PER_DAY;
    if (temporal.type == LR_TIME)
        return temporal.integer / LR_NANOS_PER_SECOND;
    return lr_is_zoned(temporal) ? temporal.zoned->seconds : temporal.integer;
}

/* The fraction of the second. */
static inline uint32_t lr_temporal_nanos(lr_value temporal)
{
    return temporal.type == LR_TIME ? (uint32_t)(temporal.integer % LR_NANOS_PER_SECOND)
                                    : temporal.length;
}

/* The reading of a clock in the value's own zone, in seconds since it showed 1970. */
static inline int64_t lr_temporal_wall(lr_value temporal)
{
    return lr_temporal_seconds(temporal) + lr_temporal_offset(temporal);
}

static inline int64_t lr_temporal_days(lr_value temporal)
{
    return lr_round_down(lr_temporal_wall(temporal), LR_SECONDS_PER_DAY);
}

/* lr_temporal_seconds in a finer unit, rounded down: `per_second` is LR_MICROS_PER_SECOND or the
 * like. False if that does not fit. */
bool lr_temporal_to_epoch(lr_value temporal, int32_t per_second, int64_t *out);

typedef struct lr_civil_time {
    int64_t days;
    lr_civil date;
    int32_t hour;
    int32_t minute;
    int32_t second;
    uint32_t nanos;
} lr_civil_time;

/* In the value's own zone. */
static LR_ALWAYS_INLINE lr_civil_time lr_temporal_civil(lr_value temporal)
{
    const int64_t days = lr_temporal_days(temporal);
    const uint32_t second = (uint32_t)(lr_temporal_wall(temporal) - days * LR_SECONDS_PER_DAY);
    return (lr_civil_time){
        .days = days,
        .date = lr_civil_from_days(days),
        .hour = (int32_t)(second / LR_SECONDS_PER_HOUR),
        .minute = (int32_t)(second % LR_SECONDS_PER_HOUR / LR_SECONDS_PER_MINUTE),
        .second = (int32_t)(second % LR_SECONDS_PER_MINUTE),
        .nanos = lr_temporal_nanos(temporal),
    };
}

/* ---- Comparing two values of one type. Each gives -1, 0 or 1. ---- */

/* By place on the time line alone. */
int32_t lr_temporal_compare_instants(lr_value a, lr_value b);

/* Java's `compareTo`: then by wall clock and zone id, so that 0 means `equals`. */
int32_t lr_temporal_compare(lr_value a, lr_value b);
