/* What the letters of a strict pattern mean, for both reading and writing. */
#pragma once

#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

typedef enum lr_date_field {
    LR_FIELD_ERA,
    LR_FIELD_YEAR_OF_ERA,
    LR_FIELD_YEAR,
    LR_FIELD_WEEK_YEAR,
    LR_FIELD_QUARTER,
    LR_FIELD_MONTH,
    LR_FIELD_WEEK_OF_YEAR,
    LR_FIELD_WEEK_OF_MONTH,
    LR_FIELD_DAY_OF_YEAR,
    LR_FIELD_DAY,
    LR_FIELD_DAY_OF_ALIGNED_WEEK, /* of weeks that start on the 1st */
    LR_FIELD_WEEKDAY,             /* Sunday is 1 */
    LR_FIELD_HALF_OF_DAY,
    LR_FIELD_HOUR,
    LR_FIELD_HOUR_FROM_1,
    LR_FIELD_HALF_DAY_HOUR,
    LR_FIELD_HALF_DAY_HOUR_FROM_1,
    LR_FIELD_MINUTE,
    LR_FIELD_SECOND,
    LR_FIELD_NANO,
    LR_FIELD_MILLI_OF_DAY,
    LR_FIELD_NANO_OF_DAY,
    LR_FIELD_ZONE,
    LR_FIELD_COUNT,
} lr_date_field;

typedef struct lr_date_letter {
    lr_date_field field;
    uint8_t maximum;    /* letters in a run; 0 if this is no pattern letter */
    uint8_t named_from; /* letters from which it is not a number; 0 if it always is */
    uint8_t bad_counts; /* a bit for each smaller count that is not allowed */
} lr_date_letter;

extern const lr_date_letter lr_strict_letters['z' + 1];

static inline lr_date_field lr_date_item_field(const lr_date_item *item)
{
    return lr_strict_letters[(uint8_t)item->letter].field;
}

static inline bool lr_date_item_is_year(const lr_date_item *item)
{
    return item->letter == 'y' || item->letter == 'u' || item->letter == 'Y';
}

/* Whether a number always has as many digits as it has letters. */
static inline bool lr_date_item_is_fixed(const lr_date_item *item)
{
    return lr_date_item_is_year(item) ? item->count == 2 : item->count > 1 || item->letter == 'S';
}

enum { LR_LONG_NAME_LETTERS = 4, LR_NARROW_NAME_LETTERS = 5, LR_SIGNED_YEAR_LETTERS = 4 };

int64_t lr_date_field_of(lr_date_field field, const lr_civil_time *civil);

/* How an item that is not a number spells a value from 0 to 12. Empty if there is no such value. */
lr_text lr_date_item_name(const lr_date_item *item, int64_t value);

static inline bool lr_date_item_follows_gmt(const lr_date_item *item)
{
    return item->letter == 'O' || (item->letter == 'Z' && item->count == LR_LONG_NAME_LETTERS);
}

/* The spellings (lr_offset_form) of an item `X`, `x`, `Z` or `O`. */
uint32_t lr_date_item_offset_forms(const lr_date_item *item);

/* The Sunday that starts a week, counting from 1 for the week that holds the day `first`. */
static inline int64_t lr_nth_week_start(int64_t first, int64_t week)
{
    return lr_week_start(first, LR_SUNDAY) + (week - 1) * LR_DAYS_PER_WEEK;
}
