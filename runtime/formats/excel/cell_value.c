#include "runtime/formats/excel/cell_value.h"

#include "runtime/number/parse.h"
#include "runtime/number/print.h"
#include "runtime/time/iso.h"
#include "runtime/time/print.h"
#include "runtime/time/scan.h"
#include "runtime/time/temporal.h"

#include <math.h>

lr_status lr_cell_number(lr_context *cx, const lr_cell *cell, double *out)
{
    return lr_parse_double(cell->text, out)
               ? LR_OK
               : lr_reject(cx, "in column %s, a number cell holds `%.*s`",
                           lr_letters_of_column(cell->column).text, LR_SHOW(cell->text));
}

/* ---- Numbers ---- */

/* A double this large is not exactly the number that was typed, but its shortest digits are. */
static bool spell_out_large(double number, int64_t *out)
{
    char printed[LR_NUMBER_SIZE];
    char digits[LR_NUMBER_SIZE];
    *lr_print_double(printed, number) = '\0';
    const char *exponent = strchr(printed, 'E');
    int64_t places = 0;
    if (!exponent || !lr_parse_long(lr_text_of(exponent + 1), &places))
        return false;
    size_t length = 0;
    memset(digits, '0', sizeof digits);
    for (const char *at = printed; at < exponent; at++)
        if (*at != '.')
            digits[length++] = *at;
    return lr_parse_long((lr_text){ digits, (size_t)places + 1 + (number < 0) }, out);
}

static lr_value number_value(double number)
{
    int64_t whole = 0;
    if (fabs(number) <= 0x1p53)
        return (double)(int64_t)number == number ? lr_long((int64_t)number) : lr_double(number);
    return fabs(number) < 0x1p63 && spell_out_large(number, &whole) ? lr_long(whole)
                                                                    : lr_double(number);
}

/* ---- Dates and times ---- */

/* lariat has no type for a duration, so it is text that looks like a time: `36:00:00`. */
static lr_status duration_value(lr_context *cx, int64_t millis, lr_value *out)
{
    const int64_t millis_per_hour = LR_SECONDS_PER_HOUR * LR_MILLIS_PER_SECOND;
    const int64_t size = millis < 0 ? -millis : millis;
    char clock[LR_ISO_TIME_SIZE];
    *lr_print_iso_time(clock, lr_time(size % millis_per_hour * LR_NANOS_PER_MILLI)) = '\0';
    lr_buffer text = lr_scratch(cx);
    lr_buffer_printf(&text, "%s%02lld%s", millis < 0 ? "-" : "",
                     (long long)(size / millis_per_hour), strchr(clock, ':'));
    return lr_string_from(&text, out);
}

/* A format never hides a part of the value: a date that has a time of day is a datetime. */
static lr_value moment_value(const lr_cell_format *format, int64_t epoch_millis)
{
    if (format && !format->shows_time && epoch_millis % LR_MILLIS_PER_DAY == 0)
        return lr_date(epoch_millis / LR_MILLIS_PER_DAY);
    lr_value moment = lr_timestamp_from_epoch(epoch_millis, LR_MILLIS_PER_SECOND);
    moment.type = LR_DATETIME;
    return moment;
}

/* A number that is no date stays a number. */
static lr_status serial_value(lr_context *cx, const lr_workbook *book, const lr_cell_format *format,
                              double serial, lr_value *out)
{
    int64_t millis = 0;
    *out = number_value(serial);
    if (!lr_serial_to_millis(serial, &millis))
        return LR_OK;
    if (format->is_duration || (millis < 0 && !format->shows_day))
        return duration_value(cx, millis, out);
    const int64_t day = lr_round_down(millis, LR_MILLIS_PER_DAY);
    const int64_t epoch_millis = lr_serial_epoch_millis(millis, book->counts_from_1904);
    if (day == 0 && !(book->counts_from_1904 && format->shows_day))
        *out = lr_time(millis * LR_NANOS_PER_MILLI);
    else if ((book->counts_from_1904 || day != LR_FALSE_LEAP_DAY) &&
             epoch_millis >= lr_days_from_civil(1, 1, 1) * LR_MILLIS_PER_DAY)
        *out = moment_value(format, epoch_millis);
    return LR_OK;
}

/* Reads what follows the `P` of an ISO 8601 duration, which has no months or years. */
static bool parse_duration(lr_text rest, int64_t *millis)
{
    static const char units[] = "DHMS";
    static const double seconds_in[] = { LR_SECONDS_PER_DAY, LR_SECONDS_PER_HOUR,
                                         LR_SECONDS_PER_MINUTE, 1 };
    double seconds = 0;
    for (size_t i = 0; i < LR_COUNT(seconds_in); i++) {
        if (i == 1 && !lr_scan_char(&rest, 'T'))
            break;
        const char *unit = memchr(rest.data, units[i], rest.length);
        double count = 0;
        if (unit && lr_parse_double((lr_text){ rest.data, (size_t)(unit - rest.data) }, &count)) {
            seconds += count * seconds_in[i];
            lr_scan_skip(&rest, (size_t)(unit + 1 - rest.data));
        }
    }
    return rest.length == 0 && lr_serial_to_millis(seconds / LR_SECONDS_PER_DAY, millis);
}

/* Takes the fraction of a second off the end. Excel prints it from a double, with many false
 * digits, so it is rounded to milliseconds as that of a serial number is. */
static int64_t take_millis(lr_text *text)
{
    const char *point = memchr(text->data, '.', text->length);
    const lr_text digits = { point, point ? (size_t)(text->data + text->length - point) : 0 };
    double fraction = 0;
    if (!point || lr_leading_digits(lr_text_slice(digits, 1, digits.length)) + 1 < digits.length ||
        !lr_parse_double(digits, &fraction))
        return 0;
    text->length -= digits.length;
    return llround(fraction * LR_MILLIS_PER_SECOND);
}

static lr_status iso_time_value(lr_context *cx, const lr_cell *cell, lr_value *out)
{
    const lr_cell_format *format = cell->date_format;
    lr_text text = lr_text_trim(cell->text);
    int64_t millis = 0;
    const bool is_negative = lr_scan_literal(&text, LR_TEXT("-P"));
    if ((is_negative || lr_scan_char(&text, 'P')) && parse_duration(text, &millis))
        return duration_value(cx, is_negative ? -millis : millis, out);
    (void)lr_scan_char(&text, 'T');
    text.length -= text.length > 0 && text.data[text.length - 1] == 'Z';
    millis = take_millis(&text);

    lr_value read;
    if (lr_parse_iso_time(text, LR_TIME, &read)) {
        *out = lr_time((read.integer + millis * LR_NANOS_PER_MILLI) % LR_NANOS_PER_DAY);
    } else if (lr_parse_iso_time(text, LR_DATE, &read)) {
        *out = format ? moment_value(format, read.integer * LR_MILLIS_PER_DAY) : read;
    } else if (lr_parse_iso_time(text, LR_DATETIME, &read)) {
        millis += read.integer * LR_MILLIS_PER_SECOND;
        const bool is_time =
            format && !format->shows_day && lr_temporal_days(read) < lr_days_from_civil(1900, 1, 1);
        *out = is_time ? lr_time(lr_wrap(millis, LR_MILLIS_PER_DAY) * LR_NANOS_PER_MILLI)
                       : moment_value(format, millis);
    } else if (lr_parse_iso_time(text, LR_TIMESTAMP, &read)) {
        *out = read;
    } else {
        return lr_reject(cx, "in column %s, a date cell holds `%.*s`",
                         lr_letters_of_column(cell->column).text, LR_SHOW(cell->text));
    }
    return LR_OK;
}

/* ---- Cells ---- */

lr_status lr_cell_value(lr_context *cx, const lr_workbook *book, const lr_cell *cell, lr_value *out)
{
    int64_t whole = 0;
    double number = 0;
    const bool is_null = cell->kind == LR_CELL_ERROR || cell->text.length == 0 ||
                         (cell->kind != LR_CELL_TEXT && lr_cell_is_blank(cell));
    *out = is_null ? lr_null() : lr_string(cell->text);
    if (is_null || cell->kind == LR_CELL_TEXT)
        return LR_OK;
    if (cell->kind == LR_CELL_ISO_TIME)
        return iso_time_value(cx, cell, out);
    if (cell->kind == LR_CELL_BOOLEAN) {
        *out = lr_boolean(lr_cell_is_true(cell));
    } else if (!cell->date_format && lr_parse_long(cell->text, &whole)) {
        *out = lr_long(whole);
    } else {
        LR_TRY(lr_cell_number(cx, cell, &number));
        if (cell->date_format)
            return serial_value(cx, book, cell->date_format, number, out);
        *out = number_value(number);
    }
    return LR_OK;
}

static lr_status show_number(lr_context *cx, const lr_workbook *book, const lr_cell *cell,
                             lr_text *out)
{
    double number = 0;
    LR_TRY(lr_cell_number(cx, cell, &number));
    lr_buffer date = lr_scratch(cx);
    if (cell->date_format &&
        lr_cell_format_write(cell->date_format, number, book->counts_from_1904, &date)) {
        *out = lr_buffer_view(&date);
        return lr_buffer_status(&date);
    }
    char *digits = lr_arena_alloc(&cx->arena, LR_NUMBER_SIZE);
    if (!digits)
        return LR_NOMEM;
    *out = (lr_text){ digits, (size_t)(lr_print_double(digits, number) - digits) };
    lr_arena_shrink(&cx->arena, digits, out->length);
    return LR_OK;
}

lr_status lr_cell_show(lr_context *cx, const lr_workbook *book, const lr_cell *cell, lr_text *out)
{
    *out = cell->kind == LR_CELL_ERROR ? LR_TEXT("") : cell->text;
    if (out->length > 0 && cell->kind == LR_CELL_BOOLEAN)
        *out = lr_text_of(lr_cell_is_true(cell) ? "true" : "false");
    return out->length > 0 && cell->kind == LR_CELL_NUMBER ? show_number(cx, book, cell, out)
                                                           : LR_OK;
}
