/* Reading by a lenient pattern. The reader notes what it was lenient about, for the callers that
 * are not. */
#include "runtime/time/fields.h"
#include "runtime/time/fixed_width.h"
#include "runtime/time/mismatch.h"
#include "runtime/time/scan.h"
#include "runtime/time/zone_names.h"

enum { MILLISECOND_DIGITS = 3, YEAR_DIGITS = 4 };

typedef enum slot {
    YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    WEEK_OF_YEAR,
    WEEK_OF_MONTH,
    NTH_WEEKDAY,
    WEEKDAY,
    HOUR,
    HALF_DAY_HOUR,
    MINUTE,
    SECOND,
    MILLIS,
    SLOT_COUNT,
} slot;

/* The slot that a number goes in, and its range, which only some callers enforce. The highest hour
 * of a clock means the same as 0. */
typedef struct number_rule {
    slot slot;
    int32_t low;
    int32_t high;
} number_rule;

static const number_rule number_rules['z' + 1] = {
    ['y'] = { YEAR, 1, LR_LAST_YEAR },
    ['Y'] = { YEAR, 1, LR_LAST_YEAR },
    ['M'] = { MONTH, 1, LR_MONTHS_PER_YEAR },
    ['L'] = { MONTH, 1, LR_MONTHS_PER_YEAR },
    ['d'] = { DAY, 1, LR_MAX_DAYS_PER_MONTH },
    ['D'] = { DAY_OF_YEAR, 1, 366 },
    ['w'] = { WEEK_OF_YEAR, 1, 53 },
    ['W'] = { WEEK_OF_MONTH, 1, 6 },
    ['F'] = { NTH_WEEKDAY, 1, 5 },
    ['u'] = { WEEKDAY, LR_MONDAY, LR_SUNDAY },
    ['H'] = { HOUR, 0, LR_HOURS_PER_DAY - 1 },
    ['k'] = { HOUR, 1, LR_HOURS_PER_DAY },
    ['K'] = { HALF_DAY_HOUR, 0, LR_HOURS_PER_HALF_DAY - 1 },
    ['h'] = { HALF_DAY_HOUR, 1, LR_HOURS_PER_HALF_DAY },
    ['m'] = { MINUTE, 0, LR_MINUTES_PER_HOUR - 1 },
    ['s'] = { SECOND, 0, LR_SECONDS_PER_MINUTE - 1 },
    ['S'] = { MILLIS, 0, LR_MILLIS_PER_SECOND - 1 },
};

typedef struct reader {
    const lr_date_pattern *pattern;
    lr_text rest;
    int32_t values[SLOT_COUNT];
    uint32_t given; /* a bit for each slot */
    uint32_t nanos;
    int32_t offset;
    bool is_afternoon;
    bool is_bc;
    bool has_marker;
    bool has_week_year;
    bool has_short_year;
    bool has_ambiguous_zone;

    /* The first number that is out of its range, and the digits of that number. */
    const lr_date_item *out_of_range;
    lr_text out_of_range_digits;

    /* For an exact pattern, why a number may not mean what it was read as; or NULL. */
    const char *doubt;
} reader;

static bool has(const reader *r, slot which)
{
    return (r->given >> which & 1) != 0;
}

static bool store(reader *r, slot which, int64_t value)
{
    r->values[which] = (int32_t)value;
    r->given |= UINT32_C(1) << which;
    return true;
}

static const lr_date_item *item_after(const reader *r, const lr_date_item *item)
{
    return item + 1 < r->pattern->items + r->pattern->count ? item + 1 : NULL;
}

int64_t lr_date_full_year(int64_t century_start, int64_t last_two_digits)
{
    const int64_t first = lr_civil_from_days(lr_round_down(century_start, LR_SECONDS_PER_DAY)).year;
    return first + lr_wrap(last_two_digits - first, LR_YEARS_PER_CENTURY);
}

static const char *doubt_about(const reader *r, const lr_date_item *item, int64_t number,
                               size_t digits)
{
    const slot which = number_rules[(uint8_t)item->letter].slot;
    if (which == YEAR && !r->has_short_year && digits != YEAR_DIGITS && digits != item->count &&
        !lr_date_pattern_find(r->pattern, "G"))
        return "the year needs four digits, or two under `yy`";
    if (which == MILLIS && has(r, SECOND) && digits < MILLISECOND_DIGITS && number != 0)
        return "fewer than three digits under `S` may be a fraction or a count of milliseconds";
    if (item->letter == 'h' && number == LR_HOURS_PER_HALF_DAY &&
        !lr_date_pattern_find(r->pattern, "a"))
        return "without `a`, `h` would read 12 as midnight; `H` counts the whole day's hours";
    if (item > r->pattern->items && item[-1].is_number && digits < item->count)
        return "numbers that have nothing between them need all their digits";
    return NULL;
}

static bool store_number(reader *r, const lr_date_item *item, int64_t number, lr_text digits,
                         bool is_negative)
{
    const number_rule *rule = &number_rules[(uint8_t)item->letter];
    if (rule->slot == YEAR) {
        r->has_week_year = item->letter == 'Y';
        r->has_short_year = item->count <= 2 && digits.length == 2 && !is_negative;
        if (r->has_short_year)
            number = lr_date_full_year(r->pattern->century_start, number);
    }
    if (r->pattern->is_exact && !r->doubt)
        r->doubt = doubt_about(r, item, number, digits.length);
    if ((number < rule->low || number > rule->high) && !r->out_of_range) {
        r->out_of_range = item;
        r->out_of_range_digits =
            (lr_text){ digits.data - is_negative, digits.length + is_negative };
    }
    if ((item->letter == 'k' || item->letter == 'h') && number == rule->high)
        number = 0;
    return store(r, rule->slot, number);
}

static bool read_number(reader *r, const lr_date_item *item)
{
    const lr_date_item *next = item_after(r, item);
    const bool is_cut = next && next->is_number;
    const bool is_packed = is_cut || (item > r->pattern->items && item[-1].is_number);
    lr_text field = r->rest;
    if (is_cut && field.length > item->count)
        field.length = item->count;
    (void)lr_scan_blanks(&field);
    const bool is_negative = !is_packed && lr_scan_char(&field, '-');
    const char *const digits = field.data;
    const bool is_fraction = item->letter == 'S' && has(r, SECOND) && !is_negative &&
                             lr_scan_fraction(&field, MILLISECOND_DIGITS + 1, SIZE_MAX, &r->nanos);
    int64_t number = 0;
    if (!is_fraction && (!lr_scan_digits(&field, 1, SIZE_MAX, &number) || number > INT32_MAX))
        return false;
    lr_scan_skip(&r->rest, (size_t)(field.data - r->rest.data));
    return store_number(r, item, is_negative ? -number : number,
                        (lr_text){ digits, (size_t)(field.data - digits) }, is_negative);
}

/* Whether the offset at hand may take more text than its letters ask for. */
static bool may_extend(const reader *r, const lr_date_item *item)
{
    const lr_date_item *next = item_after(r, item);
    return !next || next->letter == LR_DATE_LITERAL;
}

static bool read_iso_offset(reader *r, const lr_date_item *item)
{
    uint32_t forms = lr_date_item_offset_forms(item);
    if (item->count == 1)
        forms = LR_OFFSET_ZULU | (may_extend(r, item) ? LR_OFFSET_ISO : LR_OFFSET_HOURS);
    (void)lr_scan_blanks(&r->rest);
    return lr_scan_offset(&r->rest, forms, &r->offset);
}

static bool read_zone(reader *r, const lr_date_item *item)
{
    (void)lr_scan_blanks(&r->rest);
    if (lr_scan_offset(&r->rest, LR_OFFSET_PACKED, &r->offset))
        return true;
    lr_text rest = r->rest;
    const lr_zone_name *name = lr_scan_zone_name(&rest, &r->has_ambiguous_zone);
    if (!name || r->has_ambiguous_zone)
        return false;
    r->offset = name->offset;
    const bool has_sign = rest.length > 0 && (rest.data[0] == '+' || rest.data[0] == '-');
    if (has_sign && strcmp(name->brief, "GMT") == 0 &&
        !lr_scan_offset(&rest, LR_OFFSET_COLON | LR_OFFSET_SHORT_HOUR, &r->offset))
        return false;
    if (has_sign && strcmp(name->brief, "UTC") == 0 && may_extend(r, item))
        (void)lr_scan_offset(&rest, LR_OFFSET_ISO | LR_OFFSET_SHORT_HOUR, &r->offset);
    r->rest = rest;
    return true;
}

static bool read_either(reader *r, const char *no, const char *yes, bool *out)
{
    *out = lr_scan_word(&r->rest, yes);
    return *out || lr_scan_word(&r->rest, no);
}

static bool read_item(reader *r, const lr_date_item *item)
{
    int64_t named;
    if (item->is_number)
        return read_number(r, item);
    switch (item->letter) {
    case LR_DATE_LITERAL:
        return lr_scan_literal(&r->rest, item->literal);
    case 'M':
    case 'L':
        return lr_scan_month(&r->rest, &named) && store(r, MONTH, named);
    case 'E':
        return lr_scan_weekday(&r->rest, &named) && store(r, WEEKDAY, named);
    case 'a':
        r->has_marker = true;
        return read_either(r, "AM", "PM", &r->is_afternoon);
    case 'G':
        return read_either(r, "AD", "BC", &r->is_bc);
    case 'X':
        return read_iso_offset(r, item);
    default:
        return read_zone(r, item);
    }
}

/* Gives the item that does not match, or NULL. */
static const lr_date_item *read_items(reader *r, const lr_date_pattern *pattern, lr_text text)
{
    *r = (reader){
        .pattern = pattern,
        .rest = text,
        .values = { [YEAR] = LR_EPOCH_YEAR,
                    [MONTH] = 1,
                    [DAY] = 1,
                    [NTH_WEEKDAY] = 1,
                    [WEEKDAY] = LR_SUNDAY },
    };
    for (uint32_t i = 0; i < pattern->count; i++)
        if (!read_item(r, &pattern->items[i]))
            return &pattern->items[i];
    return NULL;
}

static int64_t signed_year(const reader *r)
{
    return r->is_bc ? 1 - (int64_t)r->values[YEAR] : r->values[YEAR];
}

/* Months outside the year carry into it. */
static int64_t first_of_month(int64_t year, int64_t month)
{
    return lr_days_from_civil(year + lr_round_down(month - 1, LR_MONTHS_PER_YEAR),
                              (int32_t)lr_wrap(month - 1, LR_MONTHS_PER_YEAR) + 1, 1);
}

static int64_t resolve_days(const reader *r)
{
    const int64_t year = signed_year(r);
    const int64_t month = r->values[MONTH];
    const int32_t weekday = (int32_t)lr_wrap(r->values[WEEKDAY], LR_DAYS_PER_WEEK);
    const bool is_week_date = has(r, WEEK_OF_YEAR) && r->has_week_year;
    if (has(r, DAY) && !is_week_date)
        return first_of_month(year, month) + r->values[DAY] - 1;
    if (has(r, DAY_OF_YEAR) && !is_week_date)
        return lr_days_from_civil(year, 1, r->values[DAY_OF_YEAR]);
    if (has(r, WEEK_OF_YEAR))
        return lr_nth_week_start(first_of_month(year, 1), r->values[WEEK_OF_YEAR]) + weekday;
    if (has(r, WEEK_OF_MONTH))
        return lr_nth_week_start(first_of_month(year, month), r->values[WEEK_OF_MONTH]) + weekday;
    if (!has(r, NTH_WEEKDAY) && !has(r, WEEKDAY))
        return first_of_month(year, month);
    /* A negative count runs back from the end of the month. */
    const int64_t nth = r->values[NTH_WEEKDAY];
    const int64_t from =
        nth < 0 ? first_of_month(year, month + 1) + LR_DAYS_PER_WEEK : first_of_month(year, month);
    return lr_week_start(from + nth * LR_DAYS_PER_WEEK - 1, weekday);
}

static int64_t resolve_as_read(const reader *r)
{
    const int64_t afternoon = r->is_afternoon ? LR_HOURS_PER_HALF_DAY : 0;
    const int64_t hour = has(r, HOUR) ? r->values[HOUR] : r->values[HALF_DAY_HOUR] + afternoon;
    const int64_t carried = lr_round_down(r->values[MILLIS], LR_MILLIS_PER_SECOND);
    return lr_seconds_from(resolve_days(r), hour, r->values[MINUTE], r->values[SECOND] + carried) -
           r->offset;
}

/* Seconds since 1970. */
static int64_t resolve(reader *r)
{
    const int64_t seconds = resolve_as_read(r);
    const int64_t start = r->pattern->century_start;
    /* The two-digit year that the century starts in is also the one that it ends in. */
    if (!r->has_short_year || seconds >= start || r->is_bc ||
        r->values[YEAR] != lr_civil_from_days(lr_round_down(start, LR_SECONDS_PER_DAY)).year)
        return seconds;
    r->values[YEAR] += LR_YEARS_PER_CENTURY;
    return resolve_as_read(r);
}

static bool agrees(const reader *r, slot which, int64_t actual)
{
    return !has(r, which) || r->values[which] == actual;
}

/* Once fields that are each in range have been resolved, gives what is wrong with them, or NULL. */
static const char *disagreement(const reader *r)
{
    const int64_t days = resolve_days(r);
    const lr_civil date = lr_civil_from_days(days);
    if (!agrees(r, DAY, date.day) || !agrees(r, MONTH, date.month) ||
        !agrees(r, DAY_OF_YEAR, lr_day_of_year(days)))
        return "there is no such date";
    if (!agrees(r, WEEKDAY, lr_weekday(days)))
        return "that date is on another day of the week";
    if (r->has_marker && has(r, HOUR) &&
        r->is_afternoon != (r->values[HOUR] >= LR_HOURS_PER_HALF_DAY))
        return "its hour is in the other half of the day; `a` goes with `h`";
    return NULL;
}

static bool has_its_week(const reader *r)
{
    const lr_civil_time day =
        lr_temporal_civil(lr_datetime(lr_seconds_from(resolve_days(r), 0, 0, 0), 0));
    return agrees(r, WEEK_OF_YEAR, lr_date_field_of(LR_FIELD_WEEK_OF_YEAR, &day));
}

static lr_status check_exact(lr_context *cx, const reader *r, lr_text text)
{
    const lr_date_pattern *pattern = r->pattern;
    const lr_date_item *item = r->out_of_range;
    if (item) {
        const number_rule *rule = &number_rules[(uint8_t)item->letter];
        return lr_reject_date(
            cx, pattern, text, "`%.*s` goes from %d to %d, so it cannot be %.*s",
            LR_SHOW(lr_text_slice(pattern->text, item->at, item->at + item->count)), rule->low,
            rule->high, LR_SHOW(r->out_of_range_digits));
    }
    if (r->rest.length > 0)
        return lr_reject_date(cx, pattern, text, "`%.*s` is left over", LR_SHOW(r->rest));
    const char *problem = r->doubt ? r->doubt : disagreement(r);
    if (!problem && has(r, WEEK_OF_YEAR) && !has_its_week(r))
        problem = "there is no such week";
    return problem ? lr_reject_date(cx, pattern, text, "%s", problem) : LR_OK;
}

static lr_status parse_generally(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                                 lr_value *out)
{
    reader r;
    const lr_date_item *misfit = read_items(&r, pattern, text);
    if (r.has_ambiguous_zone)
        return lr_reject_date(cx, pattern, text, "`%.*s` is short for several zones",
                              LR_SHORT_NAME_LENGTH, r.rest.data);
    if (misfit)
        return lr_reject_date_item(cx, pattern, text, misfit, r.rest);
    if (r.rest.length == text.length)
        return lr_reject_date(cx, pattern, text, "%s", "the pattern is empty");
    const int64_t seconds = resolve(&r);
    if (pattern->is_exact)
        LR_TRY(check_exact(cx, &r, text));
    if (!lr_seconds_in_range(seconds))
        return lr_reject_year_range(cx);
    const int64_t millis = lr_wrap(r.values[MILLIS], LR_MILLIS_PER_SECOND);
    *out = lr_timestamp(seconds, millis != 0 ? (uint32_t)millis * LR_NANOS_PER_MILLI : r.nanos);
    return LR_OK;
}

lr_status lr_date_parse_lenient(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                                lr_value *out)
{
    if (LR_LIKELY(lr_fixed_width_read(pattern->fixed_width, text, out)))
        return LR_OK;
    return parse_generally(cx, pattern, text, out);
}

bool lr_date_fits_exactly(const lr_date_pattern *pattern, lr_text text)
{
    reader r;
    if (text.length == 0 || read_items(&r, pattern, text) || r.rest.length > 0 || r.out_of_range)
        return false;
    (void)resolve(&r);
    return !disagreement(&r);
}
