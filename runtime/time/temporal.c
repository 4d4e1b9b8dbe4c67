#include "runtime/time/temporal.h"

#include <time.h>

lr_value lr_now(void)
{
    struct timespec now = { 0 };
    (void)clock_gettime(CLOCK_REALTIME, &now);
    /* Whole microseconds keep a column of this time in the unit that every warehouse reads. */
    const int64_t nanos_per_micro = LR_NANOS_PER_SECOND / LR_MICROS_PER_SECOND;
    return lr_timestamp(now.tv_sec, (uint32_t)(now.tv_nsec - now.tv_nsec % nanos_per_micro));
}

lr_status lr_timestamp_at(lr_context *cx, const lr_zone *zone, int64_t instant, uint32_t nanos,
                          lr_value *out)
{
    if (!lr_seconds_in_range(instant))
        return lr_reject_year_range(cx);
    if (zone->kind == LR_ZONE_UTC) {
        *out = lr_timestamp(instant, nanos);
        return LR_OK;
    }
    int32_t offset;
    LR_TRY(lr_zone_offset_at(cx, zone, instant, &offset));
    if (!lr_seconds_in_range(instant + offset))
        return lr_reject_year_range(cx);
    lr_zoned *zoned = lr_arena_alloc(&cx->arena, sizeof *zoned);
    if (!zoned)
        return LR_NOMEM;
    *zoned = (lr_zoned){ .seconds = instant, .offset = offset, .zone = zone };
    *out =
        (lr_value){ .type = LR_TIMESTAMP, .flags = LR_HAS_ZONE, .length = nanos, .zoned = zoned };
    return LR_OK;
}

lr_status lr_timestamp_at_wall(lr_context *cx, const lr_zone *zone, int64_t wall, uint32_t nanos,
                               lr_value *out)
{
    if (!lr_seconds_in_range(wall))
        return lr_reject_year_range(cx);
    int32_t offset;
    LR_TRY(lr_zone_offset_for_wall(cx, zone, wall, &offset));
    return lr_timestamp_at(cx, zone, wall - offset, nanos, out);
}

bool lr_temporal_to_epoch(lr_value temporal, int32_t per_second, int64_t *out)
{
    int64_t seconds = lr_temporal_seconds(temporal);
    int64_t parts = lr_temporal_nanos(temporal) / (uint32_t)(LR_NANOS_PER_SECOND / per_second);
    /* The earliest counts fit although their whole seconds alone would not. */
    if (seconds < 0) {
        seconds++;
        parts -= per_second;
    }
    return !__builtin_mul_overflow(seconds, per_second, out) &&
           !__builtin_add_overflow(*out, parts, out);
}

static int32_t order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int32_t lr_temporal_compare_instants(lr_value a, lr_value b)
{
    const int32_t by_seconds = order(lr_temporal_seconds(a), lr_temporal_seconds(b));
    return by_seconds != 0 ? by_seconds : order(lr_temporal_nanos(a), lr_temporal_nanos(b));
}

int32_t lr_temporal_compare(lr_value a, lr_value b)
{
    const int32_t by_instant = lr_temporal_compare_instants(a, b);
    if (by_instant != 0)
        return by_instant;
    const int32_t by_wall = order(lr_temporal_offset(a), lr_temporal_offset(b));
    if (by_wall != 0)
        return by_wall;
    return order(strcmp(lr_temporal_zone(a)->id, lr_temporal_zone(b)->id), 0);
}
