/* Excel stores a date as a serial number of days, and only the cell's format tells it from any
 * other number. This reads such formats, and shows numbers in them, in English. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/time/calendar.h"

#define LR_MILLIS_PER_DAY ((int64_t)LR_SECONDS_PER_DAY * LR_MILLIS_PER_SECOND)

/* The serial number of 29 February 1900, which Excel counts although there was none. */
enum { LR_FALSE_LEAP_DAY = 60 };

typedef struct lr_cell_format {
    const char *code;
    bool shows_day;
    bool shows_time;
    bool is_duration;
} lr_cell_format;

/* The code of a format that a workbook need not spell out; NULL for one that shows no date. */
const char *lr_built_in_date_format(uint64_t id);

/* Borrows the code. Gives false if it does not show a date or a time. */
bool lr_cell_format_parse(const char *code, lr_cell_format *out);

/* Rounds to milliseconds, which is all that Excel keeps. False beyond Excel's last day. */
bool lr_serial_to_millis(double serial, int64_t *out);

/* The same moment, counted from 1970. */
int64_t lr_serial_epoch_millis(int64_t millis, bool from_1904);

/* What the format has no place for is cut off, and not rounded, as in Wrangler. Gives false, having
 * written nothing, if Excel has no such date. */
bool lr_cell_format_write(const lr_cell_format *format, double serial, bool from_1904,
                          lr_buffer *out);
