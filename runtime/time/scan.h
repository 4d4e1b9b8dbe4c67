/* The pieces that every reader of dates takes from the front of a text. Each moves the text past
 * what it took, or gives false and leaves the text alone. */
#pragma once

#include "runtime/time/calendar.h"

static inline void lr_scan_skip(lr_text *rest, size_t length)
{
    rest->data += length;
    rest->length -= length;
}

static inline bool lr_scan_char(lr_text *rest, char wanted)
{
    if (rest->length == 0 || rest->data[0] != wanted)
        return false;
    lr_scan_skip(rest, 1);
    return true;
}

static inline bool lr_scan_literal(lr_text *rest, lr_text wanted)
{
    if (wanted.length == 1)
        return lr_scan_char(rest, wanted.data[0]);
    if (!lr_text_starts_with(*rest, wanted))
        return false;
    lr_scan_skip(rest, wanted.length);
    return true;
}

/* Spaces and tabs. */
static inline bool lr_scan_blanks(lr_text *rest)
{
    const size_t before = rest->length;
    while (rest->length > 0 && (rest->data[0] == ' ' || rest->data[0] == '\t'))
        lr_scan_skip(rest, 1);
    return rest->length < before;
}

static inline size_t lr_leading_digits(lr_text text)
{
    size_t count = 0;
    while (count < text.length && lr_is_digit(text.data[count]))
        count++;
    return count;
}

/* Takes as many digits as it may. A number too large for any field is not taken. */
static inline bool lr_scan_digits(lr_text *rest, size_t minimum, size_t maximum, int64_t *out)
{
    const size_t limit = maximum < rest->length ? maximum : rest->length;
    int64_t number = 0;
    size_t count = 0;
    for (; count < limit && lr_is_digit(rest->data[count]); count++) {
        if (number > LR_NANOS_PER_DAY)
            return false;
        number = number * 10 + (rest->data[count] - '0');
    }
    if (count < minimum)
        return false;
    lr_scan_skip(rest, count);
    *out = number;
    return true;
}

/* A separator and exactly two digits. */
bool lr_scan_pair(lr_text *rest, char separator, int64_t *out);

/* Digits after a point. Those finer than a nanosecond are dropped. */
bool lr_scan_fraction(lr_text *rest, size_t minimum, size_t maximum, uint32_t *nanos);

/* An ASCII word, in any case. */
bool lr_scan_word(lr_text *rest, const char *word);

/* A long or short name in any case, the long one if both match. */
bool lr_scan_month(lr_text *rest, int64_t *month);
bool lr_scan_weekday(lr_text *rest, int64_t *weekday);

typedef enum lr_offset_form {
    LR_OFFSET_HOURS = 1 << 0,      /* +05 */
    LR_OFFSET_PACKED = 1 << 1,     /* +0530 */
    LR_OFFSET_COLON = 1 << 2,      /* +05:30 */
    LR_OFFSET_SHORT_HOUR = 1 << 3, /* +5 for +05 */
    LR_OFFSET_SECONDS = 1 << 4,    /* they may follow the minutes */
    LR_OFFSET_ZULU = 1 << 5,       /* Z */
    LR_OFFSET_ISO = LR_OFFSET_HOURS | LR_OFFSET_PACKED | LR_OFFSET_COLON,
} lr_offset_form;

/* The longest of the forms that matches, as seconds ahead of UTC. */
bool lr_scan_offset(lr_text *rest, uint32_t forms, int32_t *offset);
