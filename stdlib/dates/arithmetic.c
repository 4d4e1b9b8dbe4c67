#include "stdlib/dates/arithmetic.h"

static const int64_t seconds_in[] = {
    [LR_WEEKS] = (int64_t)LR_DAYS_PER_WEEK * LR_SECONDS_PER_DAY,
    [LR_DAYS] = LR_SECONDS_PER_DAY,
    [LR_HOURS] = LR_SECONDS_PER_HOUR,
    [LR_MINUTES] = LR_SECONDS_PER_MINUTE,
    [LR_SECONDS] = 1,
};

static lr_status timestamp_with_wall(lr_context *cx, lr_value timestamp, int64_t wall,
                                     uint32_t nanos, lr_value *out)
{
    const lr_zone *zone = lr_temporal_zone(timestamp);
    const int32_t old_offset = lr_temporal_offset(timestamp);
    int32_t offset;
    LR_TRY(lr_zone_offset_at(cx, zone, wall - old_offset, &offset));
    if (offset == old_offset)
        return lr_timestamp_at(cx, zone, wall - offset, nanos, out);
    return lr_timestamp_at_wall(cx, zone, wall, nanos, out);
}

lr_status lr_temporal_with_wall(lr_context *cx, lr_value temporal, int64_t wall, uint32_t nanos,
                                lr_value *out)
{
    if (!lr_seconds_in_range(wall))
        return lr_reject_year_range(cx);
    if (temporal.type == LR_TIMESTAMP)
        return timestamp_with_wall(cx, temporal, wall, nanos, out);
    if (temporal.type == LR_TIME)
        *out = lr_time(lr_wrap(wall, LR_SECONDS_PER_DAY) * LR_NANOS_PER_SECOND + nanos);
    else if (temporal.type == LR_DATE)
        *out = lr_date(lr_round_down(wall, LR_SECONDS_PER_DAY));
    else
        *out = lr_datetime(wall, nanos);
    return LR_OK;
}

static bool add_multiple(int64_t base, int64_t amount, int64_t factor, int64_t *out)
{
    return !__builtin_mul_overflow(amount, factor, out) && !__builtin_add_overflow(base, *out, out);
}

static lr_status plus_months(lr_context *cx, lr_value temporal, int64_t amount, int64_t months_each,
                             lr_value *out)
{
    const lr_civil_time civil = lr_temporal_civil(temporal);
    int64_t months = (int64_t)civil.date.year * LR_MONTHS_PER_YEAR + civil.date.month - 1;
    if (!add_multiple(months, amount, months_each, &months))
        return lr_reject_year_range(cx);
    const int64_t year = lr_round_down(months, LR_MONTHS_PER_YEAR);
    if (!lr_civil_exists(year, 1, 1))
        return lr_reject_year_range(cx);
    const int32_t month = (int32_t)lr_wrap(months, LR_MONTHS_PER_YEAR) + 1;
    const int64_t days = lr_days_from_civil_clamped(year, month, civil.date.day);
    return lr_temporal_with_wall(cx, temporal,
                                 lr_seconds_from(days, civil.hour, civil.minute, civil.second),
                                 civil.nanos, out);
}

lr_status lr_temporal_plus(lr_context *cx, lr_value temporal, lr_time_unit unit, int64_t amount,
                           lr_value *out)
{
    if (unit == LR_YEARS || unit == LR_MONTHS)
        return plus_months(cx, temporal, amount, unit == LR_YEARS ? LR_MONTHS_PER_YEAR : 1, out);
    uint32_t nanos = lr_temporal_nanos(temporal);
    if (unit == LR_NANOS) {
        nanos += (uint32_t)lr_wrap(amount, LR_NANOS_PER_SECOND);
        amount = lr_round_down(amount, LR_NANOS_PER_SECOND) + nanos / LR_NANOS_PER_SECOND;
        nanos %= LR_NANOS_PER_SECOND;
        unit = LR_SECONDS;
    }
    if (temporal.type == LR_TIME)
        amount %= LR_SECONDS_PER_DAY;
    const bool passes = temporal.type == LR_TIMESTAMP && unit >= LR_HOURS;
    int64_t seconds = passes ? lr_temporal_seconds(temporal) : lr_temporal_wall(temporal);
    if (!add_multiple(seconds, amount, seconds_in[unit], &seconds))
        return lr_reject_year_range(cx);
    if (passes)
        return lr_timestamp_at(cx, lr_temporal_zone(temporal), seconds, nanos, out);
    return lr_temporal_with_wall(cx, temporal, seconds, nanos, out);
}
