/* The parts of a temporal value. Methods and both namespaces read them under names of their own. */
#pragma once

#include "runtime/time/temporal.h"
#include "runtime/vm/function.h"

typedef enum lr_time_part {
    /* ints */
    LR_PART_ERA,
    LR_PART_YEAR,
    LR_PART_MONTH,
    LR_PART_DAY,
    LR_PART_DAY_OF_YEAR,
    LR_PART_WEEKDAY,
    LR_PART_MONDAY_WEEK, /* week 1 starts on the year's first Monday */
    LR_PART_MONTH_LENGTH,
    LR_PART_YEAR_LENGTH,
    LR_PART_HOUR,
    LR_PART_MINUTE,
    LR_PART_SECOND,
    LR_PART_SECOND_OF_DAY,
    LR_PART_MILLI,
    LR_PART_MICRO,
    LR_PART_NANO,
    /* longs */
    LR_PART_EPOCH_DAY,
    LR_PART_JULIAN_DAY,
    LR_PART_EPOCH_SECOND,
    LR_PART_EPOCH_MILLI,
    /* others */
    LR_PART_IS_LEAP_YEAR,
    LR_PART_MONTH_ENUM,
    LR_PART_WEEKDAY_ENUM,
    LR_PART_ERA_NAME,
    LR_PART_MONTH_NAME,
    LR_PART_MONTH_SHORT_NAME,
    LR_PART_WEEKDAY_NAME,
    LR_PART_WEEKDAY_SHORT_NAME,
    LR_PART_DATE,
    LR_PART_TIME,
    LR_PART_DATETIME,
    LR_PART_TIMESTAMP,
    LR_PART_INSTANT,
} lr_time_part;

enum { LR_JULIAN_DAY_OF_1970 = 2440588 };

lr_status lr_temporal_part(lr_context *cx, lr_value temporal, lr_time_part part, lr_value *out);

/* A function's `run`: the part of its first argument that its variant names. */
lr_status lr_run_temporal_part(const lr_invocation *in, lr_value *out);

/* Each rejects components that name no such date or time. */
lr_status lr_date_of(lr_context *cx, int64_t year, int64_t month, int64_t day, lr_value *out);
lr_status lr_time_of(lr_context *cx, int64_t hour, int64_t minute, int64_t second, int64_t nanos,
                     lr_value *out);

static inline lr_value lr_date_at_time(lr_value date, lr_value time)
{
    return lr_datetime(lr_seconds_from(lr_temporal_days(date), 0, 0, lr_temporal_seconds(time)),
                       lr_temporal_nanos(time));
}

/* Values for the examples of functions, which have no columns to read. */
#define LR_SOME_DATE "datetime:GetDate('2024-01-31')"
#define LR_SOME_TIME "datetime:GetTime('14:07:09.25')"
#define LR_SOME_DATETIME "datetime:GetDateTime('2024-01-31 14:07:09')"
#define LR_SOME_TIMESTAMP "datetime:CurrentTimestamp()"
