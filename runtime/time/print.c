#include "runtime/time/print.h"

#include "runtime/time/temporal.h"

#include <stdlib.h>

enum { YEAR_DIGITS = 4, LAST_PLAIN_YEAR = 9999, JAVA_FRACTION_GROUP = 3 };

#define TEN_PAIRS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

static LR_ALWAYS_INLINE char *print_pair(char *out, uint32_t number)
{
    static const char pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
        TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");
    memcpy(out, pairs + 2 * (size_t)number, 2);
    return out + 2;
}

static LR_ALWAYS_INLINE char *print_pair_after(char *out, char separator, uint32_t number)
{
    *out = separator;
    return print_pair(out + 1, number);
}

static LR_ALWAYS_INLINE char *print_four(char *out, uint32_t number)
{
    return print_pair(print_pair(out, number / 100), number % 100);
}

char *lr_print_padded(char *out, uint64_t number, uint32_t width)
{
    if (width == 2 && number < 100)
        return print_pair(out, (uint32_t)number);
    if (width == 4 && number < 10000)
        return print_four(out, (uint32_t)number);
    uint32_t length = 1;
    for (uint64_t higher = number / 10; higher > 0; higher /= 10)
        length++;
    if (length < width)
        length = width;
    for (uint32_t i = length; i > 0; i--, number /= 10)
        out[i - 1] = (char)('0' + number % 10);
    return out + length;
}

char *lr_print_offset(char *out, int32_t offset)
{
    const uint32_t size = (uint32_t)abs(offset);
    out = print_pair_after(out, offset < 0 ? '-' : '+', size / LR_SECONDS_PER_HOUR);
    out = print_pair_after(out, ':', size % LR_SECONDS_PER_HOUR / LR_SECONDS_PER_MINUTE);
    const uint32_t seconds = size % LR_SECONDS_PER_MINUTE;
    return seconds == 0 ? out : print_pair_after(out, ':', seconds);
}

static LR_ALWAYS_INLINE char *print_date(char *out, lr_civil date)
{
    if (LR_LIKELY(date.year >= 0 && date.year <= LAST_PLAIN_YEAR)) {
        out = print_four(out, (uint32_t)date.year);
    } else {
        *out++ = date.year < 0 ? '-' : '+';
        out = lr_print_padded(out, (uint64_t)abs(date.year), YEAR_DIGITS);
    }
    out = print_pair_after(out, '-', (uint32_t)date.month);
    return print_pair_after(out, '-', (uint32_t)date.day);
}

/* Writes nanoseconds, which are not zero, in as few groups of digits as show them exactly. */
static char *print_fraction(char *out, uint32_t nanos, size_t group)
{
    *out++ = '.';
    out[0] = (char)('0' + nanos / 100000000);
    (void)print_four(print_four(out + 1, nanos / 10000 % 10000), nanos % 10000);
    size_t length = LR_FRACTION_DIGITS;
    while (out[length - 1] == '0')
        length--;
    return out + (group == 1 ? length : (length + group - 1) / group * group);
}

static LR_ALWAYS_INLINE char *print_temporal(char *out, lr_value temporal, bool as_java)
{
    const lr_civil_time civil = lr_temporal_civil(temporal);
    if (temporal.type != LR_TIME) {
        out = print_date(out, civil.date);
        if (temporal.type == LR_DATE)
            return out;
        *out++ = 'T';
    }
    out = print_pair(out, (uint32_t)civil.hour);
    out = print_pair_after(out, ':', (uint32_t)civil.minute);
    if (!as_java || temporal.type == LR_INSTANT || civil.second != 0 || civil.nanos != 0)
        out = print_pair_after(out, ':', (uint32_t)civil.second);
    if (civil.nanos != 0)
        out = print_fraction(out, civil.nanos, as_java ? JAVA_FRACTION_GROUP : 1);
    if (temporal.type == LR_TIME || temporal.type == LR_DATETIME)
        return out;
    if (lr_temporal_offset(temporal) != 0)
        return lr_print_offset(out, lr_temporal_offset(temporal));
    *out = 'Z';
    return out + 1;
}

char *lr_print_iso_time(char *out, lr_value temporal)
{
    return print_temporal(out, temporal, false);
}

void lr_temporal_write_text(lr_value temporal, lr_buffer *out)
{
    char text[LR_ISO_TIME_SIZE];
    lr_buffer_append(out, text, (size_t)(print_temporal(text, temporal, true) - text));
    const lr_zone *zone = lr_temporal_zone(temporal);
    if (temporal.type == LR_TIMESTAMP && zone->kind != LR_ZONE_OFFSET) {
        lr_buffer_put(out, '[');
        lr_buffer_string(out, zone->id);
        lr_buffer_put(out, ']');
    }
}
