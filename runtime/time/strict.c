/* Reading by a strict pattern. */
#include "runtime/time/fields.h"
#include "runtime/time/fixed_width.h"
#include "runtime/time/mismatch.h"
#include "runtime/time/scan.h"
#include "runtime/time/zone_names.h"

#include <stdlib.h>

enum { TWO_DIGIT_YEAR_BASE = 2000 };

typedef struct reader {
    lr_text rest;
    uint32_t given; /* a bit for each field. A value is never changed once it is given. */
    int64_t values[LR_FIELD_COUNT];
    bool is_exact;
} reader;

static bool has(const reader *r, lr_date_field field)
{
    return (r->given >> field & 1) != 0;
}

static bool store(reader *r, lr_date_field field, int64_t value)
{
    if (has(r, field))
        return r->values[field] == value;
    r->values[field] = value;
    r->given |= UINT32_C(1) << field;
    return true;
}

/* ---- Reading the fields ---- */

static bool scan_variable_number(lr_text *rest, const lr_date_item *item, int64_t *out)
{
    const bool pads_year = lr_date_item_is_year(item) && item->count >= LR_SIGNED_YEAR_LETTERS;
    const bool is_negative = lr_date_item_is_year(item) && lr_scan_char(rest, '-');
    const bool has_plus = pads_year && !is_negative && lr_scan_char(rest, '+');
    const size_t available = lr_leading_digits(*rest);
    const size_t digits =
        available > item->count + item->spared ? available - item->spared : item->count;
    /* A year that outgrows its letters has a sign, and no other has a plus. */
    if ((pads_year && !is_negative && has_plus != (digits > item->count)) ||
        !lr_scan_digits(rest, digits, digits, out))
        return false;
    *out = is_negative ? -*out : *out;
    return true;
}

static bool scan_number(lr_text *rest, const lr_date_item *item, int64_t *out)
{
    if (item->letter == 'S') {
        uint32_t nanos = 0;
        const bool fits = lr_scan_fraction(rest, item->count, item->count, &nanos);
        *out = nanos;
        return fits;
    }
    if (!lr_date_item_is_fixed(item))
        return scan_variable_number(rest, item, out);
    if (!lr_scan_digits(rest, item->count, item->count, out))
        return false;
    *out += lr_date_item_is_year(item) ? TWO_DIGIT_YEAR_BASE : 0;
    return true;
}

static bool scan_name(lr_text *rest, const lr_date_item *item, int64_t *out)
{
    for (*out = 0; *out <= LR_MONTHS_PER_YEAR; ++*out) {
        const lr_text name = lr_date_item_name(item, *out);
        if (name.length > 0 && lr_scan_literal(rest, name))
            return true;
    }
    return false;
}

static bool may_be_in_zone_id(char c)
{
    return lr_is_letter(c) || lr_is_digit(c) || (c != '\0' && strchr("/_+-:", c));
}

/* The longest zone id or, if they are allowed, zone name. */
static bool skip_zone_text(lr_text *rest, bool allows_names)
{
    const lr_text text = *rest;
    bool is_ambiguous;
    if (allows_names && text.length > 0 && text.data[0] < 'a')
        (void)lr_scan_zone_name(rest, &is_ambiguous);
    const size_t name_length = text.length - rest->length;
    lr_text id = { text.data, 0 };
    while (id.length < text.length && id.length < LR_ZONE_ID_SIZE &&
           may_be_in_zone_id(id.data[id.length]))
        id.length++;
    for (lr_zone zone; id.length > name_length; id.length--) {
        if (lr_zone_find(id, &zone)) {
            lr_scan_skip(rest, id.length - name_length);
            return true;
        }
    }
    return name_length > 0;
}

static bool skip_zone(lr_text *rest, const lr_date_item *item)
{
    if (item->letter == 'z' || item->letter == 'V')
        return skip_zone_text(rest, item->letter == 'z');
    int32_t offset;
    const uint32_t forms = lr_date_item_offset_forms(item);
    if (!lr_date_item_follows_gmt(item))
        return lr_scan_offset(rest, forms, &offset) && abs(offset) <= LR_MAX_OFFSET;
    if (!lr_scan_literal(rest, LR_TEXT("GMT")))
        return false;
    (void)lr_scan_offset(rest, forms, &offset);
    return true;
}

static bool read_field(reader *r, const lr_date_item *item)
{
    lr_text text = r->rest;
    if (item->padding > 0) {
        if (text.length < item->padding)
            return false;
        text.length = item->padding;
        while (lr_scan_char(&text, ' '))
            continue;
    }
    const lr_date_field field = lr_date_item_field(item);
    int64_t value = 0;
    const bool fits = field == LR_FIELD_ZONE ? skip_zone(&text, item)
                      : item->is_number      ? scan_number(&text, item, &value)
                                             : scan_name(&text, item, &value);
    if (!fits || (item->padding > 0 && text.length > 0) || !store(r, field, value))
        return false;
    lr_scan_skip(&r->rest, (size_t)(text.data - r->rest.data));
    return true;
}

/* Gives the item that does not match, or NULL. */
static const lr_date_item *read_items(reader *r, const lr_date_item *items, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const lr_date_item *item = &items[i];
        if (item->letter == LR_DATE_OPTIONAL) {
            const lr_text rest = r->rest;
            const uint32_t given = r->given;
            if (read_items(r, item + 1, item->count)) {
                r->rest = rest;
                r->given = given;
            }
            i += item->count;
        } else if (item->letter == LR_DATE_LITERAL ? !lr_scan_literal(&r->rest, item->literal)
                                                   : !read_field(r, item)) {
            return item;
        }
    }
    return NULL;
}

/* ---- Making a datetime of them. Each step gives what is wrong, or NULL. ---- */

static const char no_such_date[] = "there is no such date";
static const char no_such_time[] = "there is no such time of day";

static int64_t value_or_zero(const reader *r, lr_date_field field)
{
    return has(r, field) ? r->values[field] : 0;
}

static const char *resolve_week_date(const reader *r, int64_t *days)
{
    if (!has(r, LR_FIELD_WEEK_YEAR) || !has(r, LR_FIELD_WEEK_OF_YEAR) || !has(r, LR_FIELD_WEEKDAY))
        return "a date needs a year (`y`) with a month and day, or with a day of the year";
    if (!lr_civil_exists(r->values[LR_FIELD_WEEK_YEAR], 1, 1))
        return no_such_date;
    const int64_t first = lr_days_from_civil(r->values[LR_FIELD_WEEK_YEAR], 1, 1);
    *days = lr_nth_week_start(first, r->values[LR_FIELD_WEEK_OF_YEAR]) +
            r->values[LR_FIELD_WEEKDAY] - 1;
    return lr_days_in_range(*days) ? NULL : no_such_date;
}

static const char *resolve_date(reader *r, int64_t *days)
{
    const bool has_day = has(r, LR_FIELD_MONTH) && has(r, LR_FIELD_DAY);
    if ((!has(r, LR_FIELD_YEAR) && !has(r, LR_FIELD_YEAR_OF_ERA)) ||
        (!has_day && !has(r, LR_FIELD_DAY_OF_YEAR)))
        return resolve_week_date(r, days);
    int64_t year = r->values[has(r, LR_FIELD_YEAR) ? LR_FIELD_YEAR : LR_FIELD_YEAR_OF_ERA];
    if (!has(r, LR_FIELD_YEAR) && has(r, LR_FIELD_ERA) && r->values[LR_FIELD_ERA] == 0)
        year = 1 - year;
    if (!lr_civil_exists(year, 1, 1) ||
        (has(r, LR_FIELD_YEAR_OF_ERA) && r->values[LR_FIELD_YEAR_OF_ERA] < 1))
        return no_such_date;
    if (!has_day) {
        const int64_t day = r->values[LR_FIELD_DAY_OF_YEAR];
        *days = lr_days_from_civil(year, 1, day);
        return day >= 1 && day <= lr_days_in_year(year) ? NULL : no_such_date;
    }
    const int64_t month = r->values[LR_FIELD_MONTH];
    const int64_t day = r->values[LR_FIELD_DAY];
    if (day < 1 || day > LR_MAX_DAYS_PER_MONTH ||
        !lr_civil_exists(year, month, r->is_exact ? day : 1))
        return no_such_date;
    *days = lr_days_from_civil_clamped(year, (int32_t)month, (int32_t)day);
    r->given &= ~(UINT32_C(1) << LR_FIELD_DAY);
    return NULL;
}

/* Turns an hour that counts from 1 to `top`, where 0 is allowed too, into one from 0. */
static bool count_from_zero(reader *r, lr_date_field from, lr_date_field to, int64_t top)
{
    if (!has(r, from))
        return true;
    r->given &= ~(UINT32_C(1) << from);
    return r->values[from] <= top && store(r, to, r->values[from] % top);
}

static const char *resolve_hour(reader *r)
{
    if (!count_from_zero(r, LR_FIELD_HOUR_FROM_1, LR_FIELD_HOUR, LR_HOURS_PER_DAY) ||
        !count_from_zero(r, LR_FIELD_HALF_DAY_HOUR_FROM_1, LR_FIELD_HALF_DAY_HOUR,
                         LR_HOURS_PER_HALF_DAY) ||
        value_or_zero(r, LR_FIELD_HALF_DAY_HOUR) >= LR_HOURS_PER_HALF_DAY)
        return no_such_time;
    if (has(r, LR_FIELD_HOUR))
        return NULL;
    if (!has(r, LR_FIELD_HALF_DAY_HOUR) || !has(r, LR_FIELD_HALF_OF_DAY))
        return "a datetime needs an hour: `H`, or `h` with `a`";
    (void)store(r, LR_FIELD_HOUR,
                r->values[LR_FIELD_HALF_OF_DAY] * LR_HOURS_PER_HALF_DAY +
                    r->values[LR_FIELD_HALF_DAY_HOUR]);
    return NULL;
}

static const char *resolve_nanos_of_day(const reader *r, int64_t *nanos)
{
    const bool in_nanos = has(r, LR_FIELD_NANO_OF_DAY);
    const int64_t count = r->values[in_nanos ? LR_FIELD_NANO_OF_DAY : LR_FIELD_MILLI_OF_DAY];
    const int64_t unit = in_nanos ? 1 : LR_NANOS_PER_MILLI;
    if (count >= LR_NANOS_PER_DAY / unit)
        return no_such_time;
    *nanos = count * unit;
    return NULL;
}

/* 24:00 gives a whole day. */
static const char *resolve_time(reader *r, int64_t *nanos)
{
    if (has(r, LR_FIELD_NANO_OF_DAY) || has(r, LR_FIELD_MILLI_OF_DAY))
        return resolve_nanos_of_day(r, nanos);
    const char *problem = resolve_hour(r);
    if (problem)
        return problem;
    if ((has(r, LR_FIELD_SECOND) && !has(r, LR_FIELD_MINUTE)) ||
        (has(r, LR_FIELD_NANO) && !has(r, LR_FIELD_SECOND)))
        return "seconds need minutes, and a fraction needs seconds";
    const int64_t hour = r->values[LR_FIELD_HOUR];
    const int64_t minute = value_or_zero(r, LR_FIELD_MINUTE);
    const int64_t second = value_or_zero(r, LR_FIELD_SECOND);
    const int64_t fraction = value_or_zero(r, LR_FIELD_NANO);
    const bool ends_day =
        !r->is_exact && hour == LR_HOURS_PER_DAY && minute + second + fraction == 0;
    if (!ends_day && (!lr_clock_exists(hour, minute, second) || fraction >= LR_NANOS_PER_SECOND))
        return no_such_time;
    r->given &= ~(UINT32_C(1) << LR_FIELD_HOUR);
    *nanos = lr_seconds_from(0, hour, minute, second) * LR_NANOS_PER_SECOND + fraction;
    return NULL;
}

static const char *resolve(reader *r, lr_value *out)
{
    int64_t days = 0;
    int64_t nanos = 0;
    const char *problem = resolve_date(r, &days);
    if (!problem)
        problem = resolve_time(r, &nanos);
    if (problem)
        return problem;
    const int64_t second = nanos / LR_NANOS_PER_SECOND;
    const uint32_t fraction = (uint32_t)(nanos % LR_NANOS_PER_SECOND);
    const lr_civil_time civil = lr_temporal_civil(
        lr_datetime(lr_seconds_from(days, 0, 0, second % LR_SECONDS_PER_DAY), fraction));
    for (uint32_t left = r->given; left != 0; left &= left - 1) {
        const lr_date_field field = (lr_date_field)__builtin_ctz(left);
        if (r->values[field] != lr_date_field_of(field, &civil))
            return "its fields disagree with each other";
    }
    *out = lr_datetime(lr_seconds_from(days, 0, 0, second), fraction);
    return lr_seconds_in_range(out->integer) ? NULL : no_such_date;
}

lr_status lr_date_parse_strict(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                               lr_value *out)
{
    if (LR_LIKELY(lr_fixed_width_read(pattern->fixed_width, text, out)))
        return LR_OK;
    reader r = { .rest = text, .is_exact = pattern->is_exact };
    const lr_date_item *misfit = read_items(&r, pattern->items, pattern->count);
    if (misfit)
        return lr_reject_date_item(cx, pattern, text, misfit, r.rest);
    if (r.rest.length > 0)
        return lr_reject_date(cx, pattern, text, "`%.*s` is left over", LR_SHOW(r.rest));
    const char *problem = resolve(&r, out);
    return problem ? lr_reject_date(cx, pattern, text, "%s", problem) : LR_OK;
}
