#include "runtime/time/fixed_width.h"

#include "runtime/time/scan.h"
#include "runtime/time/temporal.h"

enum { WORD = sizeof(uint64_t), MAX_BYTES = 64, ABSENT = UINT8_MAX };

/* A table of short names. The factor gives each month, and each weekday, a slot of its own. */
enum { NAME_SLOT_BITS = 4, NAME_HASH_FACTOR = 42609 };

typedef struct name_table {
    uint32_t keys[1 << NAME_SLOT_BITS];
    uint8_t numbers[1 << NAME_SLOT_BITS];
} name_table;

typedef enum part {
    YEAR,
    MONTH,
    MONTH_NAME,
    DAY,
    WEEKDAY_NAME,
    HOUR,
    MINUTE,
    SECOND,
    FRACTION,
    OFFSET,
    PART_COUNT,
} part;

/* A byte fits if `(byte ^ model) & checked` is small enough that adding `slack` leaves it below
 * 128: zero for a literal, up to nine for a digit. That tests eight bytes at a time. */
enum { LITERAL_SLACK = 127, DIGIT_SLACK = 127 - 9 };
#define HIGH_BITS UINT64_C(0x8080808080808080)

struct lr_fixed_width {
    uint8_t model[MAX_BYTES];
    uint8_t checked[MAX_BYTES];
    uint8_t slack[MAX_BYTES];
    name_table months;
    name_table weekdays;
    uint8_t at[PART_COUNT];
    uint8_t fraction_digits;
    uint8_t offset_minutes_at;
    uint32_t length;
    bool is_strict;
    bool checks_day;             /* that the month has it, and that it is on its weekday */
    const lr_fixed_width *other; /* for text that has `Z` as its offset */
};

/* ---- Making ---- */

static bool add_byte(lr_fixed_width *fixed_width, char model, uint8_t checked, uint8_t slack)
{
    if (fixed_width->length == MAX_BYTES)
        return false;
    fixed_width->model[fixed_width->length] = (uint8_t)model;
    fixed_width->checked[fixed_width->length] = checked;
    fixed_width->slack[fixed_width->length++] = slack;
    return true;
}

/* In a shape, `0` is a digit, `?` is checked when it is read, and all else is literal. */
static bool add_part(lr_fixed_width *fixed_width, part which, const char *shape)
{
    if (fixed_width->at[which] != ABSENT)
        return false;
    fixed_width->at[which] = (uint8_t)fixed_width->length;
    for (; *shape; shape++)
        if (!add_byte(fixed_width, *shape, *shape == '?' ? 0 : UINT8_MAX,
                      *shape == '0' ? DIGIT_SLACK : LITERAL_SLACK))
            return false;
    return true;
}

static bool add_literal(lr_fixed_width *fixed_width, lr_text literal)
{
    for (size_t i = 0; i < literal.length; i++)
        if (!add_byte(fixed_width, literal.data[i], UINT8_MAX, LITERAL_SLACK))
            return false;
    return true;
}

static bool add_fraction(lr_fixed_width *fixed_width, uint32_t digits)
{
    static const char zeros[] = "000000000";
    const uint32_t minimum =
        fixed_width->is_strict ? 1 : 3; /* fewer are a lenient count, not a fraction */
    fixed_width->fraction_digits = (uint8_t)digits;
    return digits >= minimum && digits <= LR_FRACTION_DIGITS &&
           add_part(fixed_width, FRACTION, zeros + LR_FRACTION_DIGITS - digits);
}

static bool add_offset(lr_fixed_width *fixed_width, const char *shape)
{
    const bool fits = add_part(fixed_width, OFFSET, shape);
    fixed_width->offset_minutes_at = (uint8_t)(fixed_width->length - 2);
    return fits;
}

static bool add_item(lr_fixed_width *fixed_width, const lr_date_item *item, bool as_zulu)
{
    const uint32_t count = item->count;
    switch (item->letter) {
    case LR_DATE_LITERAL:
        return add_literal(fixed_width, item->literal);
    case 'y':
        return count == 4 && add_part(fixed_width, YEAR, "0000");
    case 'M':
        return count == 3 ? add_part(fixed_width, MONTH_NAME, "???")
                          : count == 2 && add_part(fixed_width, MONTH, "00");
    case 'd':
        return count == 2 && add_part(fixed_width, DAY, "00");
    case 'E':
        return count <= 3 && add_part(fixed_width, WEEKDAY_NAME, "???");
    case 'H':
        return count == 2 && add_part(fixed_width, HOUR, "00");
    case 'm':
        return count == 2 && add_part(fixed_width, MINUTE, "00");
    case 's':
        return count == 2 && add_part(fixed_width, SECOND, "00");
    case 'S':
        return add_fraction(fixed_width, count);
    case 'Z':
        return count <= 3 && add_offset(fixed_width, "?0000");
    case 'X':
        if (as_zulu)
            return add_literal(fixed_width, LR_TEXT("Z"));
        return count <= 3 && add_offset(fixed_width, count == 3 ? "?00:00" : "?0000");
    default:
        return false;
    }
}

/* Whether a general reader might take some of the next item as part of this one. */
static bool may_run_into(const lr_date_item *item, const lr_date_item *next)
{
    if (item->letter == LR_DATE_LITERAL)
        return false;
    if (next->letter != LR_DATE_LITERAL)
        return !item->is_number && (!next->is_number || item->letter == 'X');
    const char first = next->literal.data[0];
    return lr_is_digit(first) || (!item->is_number && lr_is_letter(first));
}

static bool has(const lr_fixed_width *fixed_width, part which)
{
    return fixed_width->at[which] != ABSENT;
}

static bool is_complete(const lr_fixed_width *fixed_width)
{
    for (part unit = MINUTE; unit <= FRACTION; unit++)
        if (has(fixed_width, unit) && !has(fixed_width, unit - 1))
            return false;
    return fixed_width->length >= WORD && has(fixed_width, YEAR) &&
           has(fixed_width, MONTH) != has(fixed_width, MONTH_NAME) && has(fixed_width, DAY) &&
           (has(fixed_width, HOUR) || !fixed_width->is_strict);
}

static uint32_t name_key(const char *name)
{
    const uint8_t *bytes = (const uint8_t *)name;
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
}

static uint32_t name_slot(uint32_t key)
{
    return key * NAME_HASH_FACTOR >> (32 - NAME_SLOT_BITS);
}

static void fill_names(name_table *table, const lr_text *names, uint32_t last)
{
    for (uint32_t number = 1; number <= last; number++) {
        const uint32_t key = name_key(names[number].data);
        table->keys[name_slot(key)] = key;
        table->numbers[name_slot(key)] = (uint8_t)number;
    }
}

static bool lay_out(lr_fixed_width *fixed_width, const lr_date_pattern *pattern, bool as_zulu)
{
    memset(fixed_width->at, ABSENT, sizeof fixed_width->at);
    for (uint32_t i = 0; i < pattern->count; i++) {
        const lr_date_item *item = &pattern->items[i];
        if (item->padding > 0 || !add_item(fixed_width, item, as_zulu) ||
            (i + 1 < pattern->count && may_run_into(item, item + 1)))
            return false;
    }
    fill_names(&fixed_width->months, lr_month_names, LR_MONTHS_PER_YEAR);
    fill_names(&fixed_width->weekdays, lr_weekday_names, LR_DAYS_PER_WEEK);
    return is_complete(fixed_width);
}

lr_status lr_fixed_width_make(lr_arena *arena, const lr_date_pattern *pattern,
                              lr_date_language language, const lr_fixed_width **out)
{
    lr_fixed_width *plans = LR_NEW_ARRAY(arena, lr_fixed_width, 2);
    if (!plans)
        return LR_NOMEM;
    plans[0].is_strict = plans[1].is_strict = language == LR_DATE_STRICT;
    plans[0].checks_day = plans[1].checks_day = language == LR_DATE_STRICT || pattern->is_exact;
    *out = lay_out(&plans[0], pattern, false) ? plans : NULL;
    if (*out && lr_date_pattern_find(pattern, "X") && lay_out(&plans[1], pattern, true))
        plans[0].other = &plans[1];
    return LR_OK;
}

/* ---- Reading ---- */

static LR_ALWAYS_INLINE uint64_t misfits_at(const lr_fixed_width *fixed_width, const char *text,
                                            size_t at)
{
    const uint64_t distance = (lr_load64(text + at) ^ lr_load64(fixed_width->model + at)) &
                              lr_load64(fixed_width->checked + at);
    return distance | (distance + lr_load64(fixed_width->slack + at));
}

static bool has_shape(const lr_fixed_width *fixed_width, const char *text)
{
    const size_t last = fixed_width->length - WORD;
    uint64_t misfits = misfits_at(fixed_width, text, last);
    for (size_t at = 0; at < last; at += WORD)
        misfits |= misfits_at(fixed_width, text, at);
    return (misfits & HIGH_BITS) == 0;
}

static LR_ALWAYS_INLINE int32_t pair(const char *digits)
{
    return digits[0] * 10 + digits[1] - '0' * 11;
}

static LR_ALWAYS_INLINE int32_t pair_or_zero(const lr_fixed_width *fixed_width, const char *text,
                                             part which)
{
    return has(fixed_width, which) ? pair(text + fixed_width->at[which]) : 0;
}

/* Zero if it is no name. */
static LR_ALWAYS_INLINE int32_t number_of_name(const name_table *table, const char *name)
{
    const uint32_t key = name_key(name);
    return table->keys[name_slot(key)] == key ? table->numbers[name_slot(key)] : 0;
}

static LR_ALWAYS_INLINE bool read_days(const lr_fixed_width *fixed_width, const char *text,
                                       int64_t *days)
{
    const char *year_digits = text + fixed_width->at[YEAR];
    const int32_t year = pair(year_digits) * LR_YEARS_PER_CENTURY + pair(year_digits + 2);
    const int32_t month =
        has(fixed_width, MONTH)
            ? pair(text + fixed_width->at[MONTH])
            : number_of_name(&fixed_width->months, text + fixed_width->at[MONTH_NAME]);
    const int32_t day = pair(text + fixed_width->at[DAY]);
    const int32_t days_in_any_month = 28;
    if (year < 1 || month < 1 || month > LR_MONTHS_PER_YEAR || day < 1 ||
        (fixed_width->checks_day && day > days_in_any_month && day > lr_days_in_month(year, month)))
        return false;
    *days = lr_days_from_civil(year, month, day);
    if (!has(fixed_width, WEEKDAY_NAME))
        return true;
    const int32_t weekday =
        number_of_name(&fixed_width->weekdays, text + fixed_width->at[WEEKDAY_NAME]);
    return fixed_width->checks_day ? weekday == lr_weekday(*days) : weekday != 0;
}

static LR_ALWAYS_INLINE bool read_offset(const lr_fixed_width *fixed_width, const char *text,
                                         int64_t *offset)
{
    const char sign = text[fixed_width->at[OFFSET]];
    const int32_t hours = pair(text + fixed_width->at[OFFSET] + 1);
    const int32_t minutes = pair(text + fixed_width->offset_minutes_at);
    *offset = lr_seconds_from(0, hours, minutes, 0) * (sign == '-' ? -1 : 1);
    return (sign == '+' || sign == '-') && minutes < LR_MINUTES_PER_HOUR &&
           hours < LR_MAX_OFFSET / LR_SECONDS_PER_HOUR;
}

bool lr_fixed_width_read(const lr_fixed_width *fixed_width, lr_text text, lr_value *out)
{
    while (fixed_width && fixed_width->length != text.length)
        fixed_width = fixed_width->other;
    int64_t days;
    int64_t offset = 0;
    if (!fixed_width || !has_shape(fixed_width, text.data) ||
        !read_days(fixed_width, text.data, &days) ||
        (has(fixed_width, OFFSET) && !read_offset(fixed_width, text.data, &offset)))
        return false;
    const int32_t hour = pair_or_zero(fixed_width, text.data, HOUR);
    const int32_t minute = pair_or_zero(fixed_width, text.data, MINUTE);
    const int32_t second = pair_or_zero(fixed_width, text.data, SECOND);
    if (!lr_clock_exists(hour, minute, second))
        return false;
    uint32_t nanos = 0;
    if (has(fixed_width, FRACTION)) {
        lr_text digits = { text.data + fixed_width->at[FRACTION], fixed_width->fraction_digits };
        (void)lr_scan_fraction(&digits, 1, LR_FRACTION_DIGITS, &nanos);
    }
    const int64_t wall = lr_seconds_from(days, hour, minute, second);
    *out = fixed_width->is_strict ? lr_datetime(wall, nanos) : lr_timestamp(wall - offset, nanos);
    return true;
}
