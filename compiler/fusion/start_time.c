#include "compiler/fusion/start_time.h"

#include "compiler/macros.h"
#include "runtime/number/parse.h"
#include "runtime/time/pattern.h"
#include "runtime/time/scan.h"
#include "runtime/time/temporal.h"

#include <inttypes.h>

enum { FORMAT, OFFSET, ZONE, ARGUMENT_COUNT };

lr_status lr_start_time(lr_context *cx, const lr_compile_options *options, int64_t *milliseconds)
{
    const lr_macro *given = lr_macro_named(options, LR_TEXT(LR_START_TIME_ARGUMENT));
    if (!given)
        return LR_NOT_FOUND;
    if (lr_parse_long(given->value, milliseconds))
        return LR_OK;
    return lr_reject(cx, "`" LR_START_TIME_ARGUMENT "` is `%.*s`, not milliseconds since 1970",
                     LR_SHOW(given->value));
}

/* 0 if the letter is no unit. */
static int64_t seconds_in(char unit)
{
    switch (unit | ('a' - 'A')) {
    case 's':
        return 1;
    case 'm':
        return LR_SECONDS_PER_MINUTE;
    case 'h':
        return LR_SECONDS_PER_HOUR;
    case 'd':
        return LR_SECONDS_PER_DAY;
    default:
        return 0;
    }
}

/* Takes a sum such as `1d-4h+30m` from the seconds. */
static bool subtract_offset(lr_text rest, int64_t *seconds)
{
    bool is_first = true;
    do {
        rest = lr_text_trim(rest);
        const bool is_negative = lr_scan_char(&rest, '-');
        if (!is_negative && !lr_scan_char(&rest, '+') && !is_first)
            return false;
        rest = lr_text_trim(rest);
        size_t digits = 0;
        while (digits < rest.length && lr_is_digit(rest.data[digits]))
            digits++;
        int64_t amount = 0;
        if (digits == rest.length || !lr_parse_long((lr_text){ rest.data, digits }, &amount))
            return false;
        const int64_t unit = seconds_in(rest.data[digits]);
        if (unit == 0 || __builtin_mul_overflow(amount, is_negative ? -unit : unit, &amount) ||
            __builtin_sub_overflow(*seconds, amount, seconds))
            return false;
        lr_scan_skip(&rest, digits + 1);
        is_first = false;
    } while (rest.length > 0);
    return true;
}

/* Gives how many there are, which may be more than were stored. */
static size_t split_arguments(lr_text rest, lr_text parts[ARGUMENT_COUNT])
{
    for (size_t count = 0;; count++) {
        const char *comma = memchr(rest.data, ',', rest.length);
        const lr_text part = { rest.data, comma ? (size_t)(comma - rest.data) : rest.length };
        if (count < ARGUMENT_COUNT)
            parts[count] = part;
        if (!comma)
            return count + 1;
        lr_scan_skip(&rest, part.length + 1);
    }
}

lr_status lr_write_start_time(lr_context *cx, const lr_compile_options *options, lr_text arguments,
                              lr_buffer *out)
{
    int64_t milliseconds = 0;
    LR_TRY(lr_start_time(cx, options, &milliseconds));
    if (lr_text_trim(arguments).length == 0) {
        lr_buffer_printf(out, "%" PRId64, milliseconds);
        return LR_OK;
    }
    lr_text parts[ARGUMENT_COUNT];
    const size_t count = split_arguments(arguments, parts);
    if (count > ARGUMENT_COUNT)
        return lr_reject(cx, "`logicalStartTime` takes only a format, an offset and a time zone");
    lr_value time = lr_timestamp_from_epoch(milliseconds, LR_MILLIS_PER_SECOND);
    if (count > OFFSET && !subtract_offset(parts[OFFSET], &time.integer))
        return lr_reject(cx,
                         "the offset `%.*s` of `logicalStartTime` is not one such as `1d-4h+30m`",
                         LR_SHOW(parts[OFFSET]));
    if (!lr_seconds_in_range(time.integer))
        return lr_reject_year_range(cx);
    lr_zone zone = lr_utc;
    if (count > ZONE && !lr_zone_find_legacy(lr_text_trim(parts[ZONE]), &zone))
        return lr_reject(cx, "there is no time zone `%.*s`", LR_SHOW(parts[ZONE]));
    LR_TRY(lr_timestamp_at(cx, &zone, time.integer, time.length, &time));
    const lr_date_pattern *pattern = NULL;
    LR_TRY(lr_date_pattern_compile(cx, parts[FORMAT], LR_DATE_LENIENT, &pattern));
    return lr_date_format_lenient(cx, pattern, time, out);
}
