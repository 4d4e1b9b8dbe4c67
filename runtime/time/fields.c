#include "runtime/time/fields.h"

#include "runtime/time/scan.h"

enum { ANY_DIGITS = 19, MONTHS_PER_QUARTER = 3, QUARTERS = 4 };

const lr_date_letter lr_strict_letters['z' + 1] = {
    ['G'] = { LR_FIELD_ERA, .maximum = 5, .named_from = 1 },
    ['y'] = { LR_FIELD_YEAR_OF_ERA, .maximum = ANY_DIGITS },
    ['u'] = { LR_FIELD_YEAR, .maximum = ANY_DIGITS },
    ['Y'] = { LR_FIELD_WEEK_YEAR, .maximum = ANY_DIGITS },
    ['Q'] = { LR_FIELD_QUARTER, .maximum = 5, .named_from = 3 },
    ['q'] = { LR_FIELD_QUARTER, .maximum = 5, .named_from = 3 },
    ['M'] = { LR_FIELD_MONTH, .maximum = 5, .named_from = 3 },
    ['L'] = { LR_FIELD_MONTH, .maximum = 5, .named_from = 3 },
    ['w'] = { LR_FIELD_WEEK_OF_YEAR, .maximum = 2 },
    ['W'] = { LR_FIELD_WEEK_OF_MONTH, .maximum = 1 },
    ['D'] = { LR_FIELD_DAY_OF_YEAR, .maximum = 3 },
    ['d'] = { LR_FIELD_DAY, .maximum = 2 },
    ['F'] = { LR_FIELD_DAY_OF_ALIGNED_WEEK, .maximum = 1 },
    ['E'] = { LR_FIELD_WEEKDAY, .maximum = 5, .named_from = 1 },
    ['e'] = { LR_FIELD_WEEKDAY, .maximum = 5, .named_from = 3 },
    ['c'] = { LR_FIELD_WEEKDAY, .maximum = 5, .named_from = 3, .bad_counts = 1 << 2 },
    ['a'] = { LR_FIELD_HALF_OF_DAY, .maximum = 1, .named_from = 1 },
    ['H'] = { LR_FIELD_HOUR, .maximum = 2 },
    ['k'] = { LR_FIELD_HOUR_FROM_1, .maximum = 2 },
    ['K'] = { LR_FIELD_HALF_DAY_HOUR, .maximum = 2 },
    ['h'] = { LR_FIELD_HALF_DAY_HOUR_FROM_1, .maximum = 2 },
    ['m'] = { LR_FIELD_MINUTE, .maximum = 2 },
    ['s'] = { LR_FIELD_SECOND, .maximum = 2 },
    ['S'] = { LR_FIELD_NANO, .maximum = LR_FRACTION_DIGITS },
    ['n'] = { LR_FIELD_NANO, .maximum = ANY_DIGITS },
    ['A'] = { LR_FIELD_MILLI_OF_DAY, .maximum = ANY_DIGITS },
    ['N'] = { LR_FIELD_NANO_OF_DAY, .maximum = ANY_DIGITS },
    ['X'] = { LR_FIELD_ZONE, .maximum = 5, .named_from = 1 },
    ['x'] = { LR_FIELD_ZONE, .maximum = 5, .named_from = 1 },
    ['Z'] = { LR_FIELD_ZONE, .maximum = 5, .named_from = 1 },
    ['O'] = { LR_FIELD_ZONE, .maximum = 4, .named_from = 1, .bad_counts = 1 << 2 | 1 << 3 },
    ['V'] = { LR_FIELD_ZONE, .maximum = 2, .named_from = 1, .bad_counts = 1 << 1 },
    ['z'] = { LR_FIELD_ZONE, .maximum = 4, .named_from = 1 },
};

static int64_t week_number(int64_t first, int64_t days)
{
    return (days - lr_nth_week_start(first, 1)) / LR_DAYS_PER_WEEK + 1;
}

/* A week belongs to the year of its Saturday. */
static int64_t week_year(int64_t days)
{
    return lr_civil_from_days(lr_week_start(days, LR_SUNDAY) + LR_DAYS_PER_WEEK - 1).year;
}

static int64_t nano_of_day(const lr_civil_time *civil)
{
    return lr_seconds_from(0, civil->hour, civil->minute, civil->second) * LR_NANOS_PER_SECOND +
           civil->nanos;
}

int64_t lr_date_field_of(lr_date_field field, const lr_civil_time *civil)
{
    switch (field) {
    case LR_FIELD_ERA:
        return civil->date.year > 0;
    case LR_FIELD_YEAR_OF_ERA:
        return civil->date.year > 0 ? civil->date.year : 1 - civil->date.year;
    case LR_FIELD_YEAR:
        return civil->date.year;
    case LR_FIELD_WEEK_YEAR:
        return week_year(civil->days);
    case LR_FIELD_QUARTER:
        return (civil->date.month - 1) / MONTHS_PER_QUARTER + 1;
    case LR_FIELD_MONTH:
        return civil->date.month;
    case LR_FIELD_WEEK_OF_YEAR:
        return week_number(lr_days_from_civil(week_year(civil->days), 1, 1), civil->days);
    case LR_FIELD_WEEK_OF_MONTH:
        return week_number(civil->days - civil->date.day + 1, civil->days);
    case LR_FIELD_DAY_OF_YEAR:
        return lr_day_of_year(civil->days);
    case LR_FIELD_DAY:
        return civil->date.day;
    case LR_FIELD_DAY_OF_ALIGNED_WEEK:
        return (civil->date.day - 1) % LR_DAYS_PER_WEEK + 1;
    case LR_FIELD_WEEKDAY:
        return lr_weekday(civil->days) % LR_DAYS_PER_WEEK + 1;
    case LR_FIELD_HALF_OF_DAY:
        return civil->hour / LR_HOURS_PER_HALF_DAY;
    case LR_FIELD_HOUR:
        return civil->hour;
    case LR_FIELD_HOUR_FROM_1:
        return lr_wrap(civil->hour - 1, LR_HOURS_PER_DAY) + 1;
    case LR_FIELD_HALF_DAY_HOUR:
        return civil->hour % LR_HOURS_PER_HALF_DAY;
    case LR_FIELD_HALF_DAY_HOUR_FROM_1:
        return lr_wrap(civil->hour - 1, LR_HOURS_PER_HALF_DAY) + 1;
    case LR_FIELD_MINUTE:
        return civil->minute;
    case LR_FIELD_SECOND:
        return civil->second;
    case LR_FIELD_NANO:
        return civil->nanos;
    case LR_FIELD_MILLI_OF_DAY:
        return nano_of_day(civil) / LR_NANOS_PER_MILLI;
    case LR_FIELD_NANO_OF_DAY:
        return nano_of_day(civil);
    default:
        return 0;
    }
}

/* The initial, the first three letters or all of a name. */
static lr_text cut_name(lr_text name, uint32_t letters)
{
    if (letters != LR_LONG_NAME_LETTERS)
        name.length = letters == LR_NARROW_NAME_LETTERS ? 1 : LR_SHORT_NAME_LENGTH;
    return name;
}

lr_text lr_date_item_name(const lr_date_item *item, int64_t value)
{
    static const char *const eras[][3] = { { "BC", "Before Christ", "B" },
                                           { "AD", "Anno Domini", "A" } };
    static const char *const quarters[QUARTERS][3] = {
        { "Q1", "1st quarter", "1" },
        { "Q2", "2nd quarter", "2" },
        { "Q3", "3rd quarter", "3" },
        { "Q4", "4th quarter", "4" },
    };
    const uint32_t style =
        item->count < LR_LONG_NAME_LETTERS ? 0 : item->count - LR_SHORT_NAME_LENGTH;
    const lr_date_field field = lr_date_item_field(item);
    if (field == LR_FIELD_MONTH && value >= 1)
        return cut_name(lr_month_names[value], item->count);
    if (field == LR_FIELD_WEEKDAY && value >= 1 && value <= LR_DAYS_PER_WEEK)
        return cut_name(lr_weekday_names[value == 1 ? LR_SUNDAY : value - 1], item->count);
    if (field == LR_FIELD_QUARTER && value >= 1 && value <= QUARTERS)
        return lr_text_of(quarters[value - 1][style]);
    if (field == LR_FIELD_ERA && value <= 1)
        return lr_text_of(eras[value][style]);
    if (field == LR_FIELD_HALF_OF_DAY && value <= 1)
        return value == 0 ? LR_TEXT("AM") : LR_TEXT("PM");
    return LR_TEXT("");
}

uint32_t lr_date_item_offset_forms(const lr_date_item *item)
{
    static const uint32_t by_count[] = {
        [1] = LR_OFFSET_HOURS | LR_OFFSET_PACKED,
        [2] = LR_OFFSET_PACKED,
        [3] = LR_OFFSET_COLON,
        [4] = LR_OFFSET_PACKED | LR_OFFSET_SECONDS,
        [5] = LR_OFFSET_COLON | LR_OFFSET_SECONDS,
    };
    if (lr_date_item_follows_gmt(item))
        return LR_OFFSET_COLON | LR_OFFSET_SECONDS |
               (item->count == 1 ? LR_OFFSET_HOURS | LR_OFFSET_SHORT_HOUR : 0);
    if (item->letter == 'Z' && item->count < LR_LONG_NAME_LETTERS)
        return LR_OFFSET_PACKED;
    return by_count[item->count] | (item->letter == 'x' ? 0 : LR_OFFSET_ZULU);
}
