/* Moving temporal values along the calendar and the clock. Each result has the type and zone of the
 * value it came from, and one out of range rejects. */
#pragma once

#include "runtime/time/temporal.h"

typedef enum lr_time_unit {
    LR_YEARS,
    LR_MONTHS,
    LR_WEEKS,
    LR_DAYS,
    LR_HOURS,
    LR_MINUTES,
    LR_SECONDS,
    LR_NANOS,
} lr_time_unit;

/* The value whose clock shows `wall`. A time wraps at midnight. In an overlap, a timestamp keeps
 * its offset if it can. */
lr_status lr_temporal_with_wall(lr_context *cx, lr_value temporal, int64_t wall, uint32_t nanos,
                                lr_value *out);

/* Days and longer units move the wall clock; shorter ones are time that passes. */
lr_status lr_temporal_plus(lr_context *cx, lr_value temporal, lr_time_unit unit, int64_t amount,
                           lr_value *out);
