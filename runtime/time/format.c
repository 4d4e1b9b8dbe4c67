/* Writing by a pattern. */
#include "runtime/time/fields.h"
#include "runtime/time/print.h"
#include "runtime/time/scan.h"

#include <stdlib.h>

typedef struct writer {
    lr_context *cx;
    const lr_date_pattern *pattern;
    lr_value temporal;
    lr_civil_time civil;
    lr_buffer *out;
} writer;

static char *print_year(char *start, const lr_date_item *item, int64_t year)
{
    const uint64_t size = (uint64_t)llabs(year);
    if (item->count == 2)
        return lr_print_padded(start, size % LR_YEARS_PER_CENTURY, 2);
    if (year >= 0) {
        char *end = lr_print_padded(start, size, item->count);
        if (item->count < LR_SIGNED_YEAR_LETTERS || end == start + item->count)
            return end;
    }
    *start = year < 0 ? '-' : '+';
    return lr_print_padded(start + 1, size, item->count);
}

static void write_number(const lr_date_item *item, int64_t value, lr_buffer *out)
{
    char *start = lr_buffer_reserve(out, 1 + LR_MAX_PADDED_DIGITS);
    if (!start)
        return;
    if (item->letter == 'S') {
        (void)lr_print_padded(start, (uint64_t)value, LR_FRACTION_DIGITS);
        out->length += item->count;
    } else if (lr_date_item_is_year(item)) {
        out->length += (size_t)(print_year(start, item, value) - start);
    } else {
        out->length += (size_t)(lr_print_padded(start, (uint64_t)value, item->count) - start);
    }
}

/* In the shortest of the forms that shows the offset. */
static void write_offset(int32_t offset, uint32_t forms, lr_buffer *out)
{
    if (offset == 0 && (forms & LR_OFFSET_ZULU)) {
        lr_buffer_put(out, 'Z');
        return;
    }
    char full[LR_OFFSET_SIZE];
    size_t length = (size_t)(lr_print_offset(full, offset) - full);
    if (!(forms & LR_OFFSET_SECONDS))
        length = strlen("+05:30");
    if ((forms & LR_OFFSET_HOURS) && lr_text_is((lr_text){ full + 3, length - 3 }, ":00"))
        length = strlen("+05");
    for (size_t i = 0; i < length; i++) {
        const bool is_spare_zero = i == 1 && full[i] == '0' && (forms & LR_OFFSET_SHORT_HOUR);
        if (!is_spare_zero && (full[i] != ':' || (forms & LR_OFFSET_COLON)))
            lr_buffer_put(out, full[i]);
    }
}

static lr_status write_zone(writer *w, const lr_date_item *item)
{
    if (w->temporal.type != LR_TIMESTAMP)
        return lr_reject(w->cx, "a %s has no zone for the `%c` in the pattern `%.*s`",
                         lr_type_name(w->temporal.type), item->letter, LR_SHOW(w->pattern->text));
    const lr_zone *zone = lr_temporal_zone(w->temporal);
    const int32_t offset = lr_temporal_offset(w->temporal);
    if (item->letter == 'z')
        return lr_zone_write_name(w->cx, zone, lr_temporal_seconds(w->temporal),
                                  item->count == LR_LONG_NAME_LETTERS, w->out);
    if (item->letter == 'V') {
        lr_buffer_string(w->out, zone->id);
    } else if (lr_date_item_follows_gmt(item)) {
        lr_buffer_text(w->out, LR_TEXT("GMT"));
        if (offset != 0)
            write_offset(offset, lr_date_item_offset_forms(item), w->out);
    } else {
        write_offset(offset, lr_date_item_offset_forms(item), w->out);
    }
    return LR_OK;
}

/* Moves what was written from `start` on to the right, behind spaces. */
static lr_status pad(writer *w, const lr_date_item *item, size_t start)
{
    const size_t length = w->out->length - start;
    if (length > item->padding)
        return lr_reject(w->cx, "the `%c` in the pattern `%.*s` is wider than its padding",
                         item->letter, LR_SHOW(w->pattern->text));
    const size_t spaces = item->padding - length;
    if (!lr_buffer_reserve(w->out, spaces))
        return LR_NOMEM;
    memmove(w->out->data + start + spaces, w->out->data + start, length);
    memset(w->out->data + start, ' ', spaces);
    w->out->length += spaces;
    return LR_OK;
}

static lr_status write_field(writer *w, const lr_date_item *item)
{
    const size_t start = w->out->length;
    const lr_date_field field = lr_date_item_field(item);
    if (item->is_number)
        write_number(item, lr_date_field_of(field, &w->civil), w->out);
    else if (field != LR_FIELD_ZONE)
        lr_buffer_text(w->out, lr_date_item_name(item, lr_date_field_of(field, &w->civil)));
    else
        LR_TRY(write_zone(w, item));
    return item->padding > 0 ? pad(w, item, start) : LR_OK;
}

/* Whether a section has a zone of its own, outside the sections within it. */
static bool needs_zone(const lr_date_item *section)
{
    for (uint32_t i = 1; i <= section->count; i++) {
        if (section[i].letter == LR_DATE_OPTIONAL)
            i += section[i].count;
        else if (lr_date_item_field(&section[i]) == LR_FIELD_ZONE)
            return true;
    }
    return false;
}

lr_status lr_date_format(lr_context *cx, const lr_date_pattern *pattern, lr_value temporal,
                         lr_buffer *out)
{
    writer w = { cx, pattern, temporal, lr_temporal_civil(temporal), out };
    for (uint32_t i = 0; i < pattern->count; i++) {
        const lr_date_item *item = &pattern->items[i];
        if (item->letter == LR_DATE_LITERAL && item->literal.length == 1)
            lr_buffer_put(out, item->literal.data[0]);
        else if (item->letter == LR_DATE_LITERAL)
            lr_buffer_text(out, item->literal);
        else if (item->letter != LR_DATE_OPTIONAL)
            LR_TRY(write_field(&w, item));
        else if (temporal.type != LR_TIMESTAMP && needs_zone(item))
            i += item->count;
    }
    return lr_buffer_status(out);
}

/* Three lenient letters have meanings of their own. The others are written as the strict item that
 * means the same, which may have fewer letters. */
static lr_status write_lenient_field(writer *w, lr_date_item item)
{
    const uint32_t max_count = item.is_number               ? LR_MAX_PADDED_DIGITS
                               : strchr("GaZ", item.letter) ? 1
                                                            : LR_LONG_NAME_LETTERS;
    item.count = item.count < max_count ? item.count : max_count;
    if (!strchr("SuF", item.letter))
        return write_field(w, &item);
    const int32_t number = item.letter == 'S'   ? (int32_t)(w->civil.nanos / LR_NANOS_PER_MILLI)
                           : item.letter == 'u' ? lr_weekday(w->civil.days)
                                                : (w->civil.date.day - 1) / LR_DAYS_PER_WEEK + 1;
    lr_buffer_printf(w->out, "%0*d", (int)item.count, number);
    return LR_OK;
}

lr_status lr_date_format_lenient(lr_context *cx, const lr_date_pattern *pattern, lr_value timestamp,
                                 lr_buffer *out)
{
    writer w = { cx, pattern, timestamp, lr_temporal_civil(timestamp), out };
    for (uint32_t i = 0; i < pattern->count; i++) {
        if (pattern->items[i].letter == LR_DATE_LITERAL)
            lr_buffer_text(out, pattern->items[i].literal);
        else
            LR_TRY(write_lenient_field(&w, pattern->items[i]));
    }
    return lr_buffer_status(out);
}
