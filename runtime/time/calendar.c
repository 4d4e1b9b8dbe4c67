#include "runtime/time/calendar.h"

#define NAME(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

const lr_text lr_month_names[LR_MONTHS_PER_YEAR + 1] = {
    NAME(""),        NAME("January"),  NAME("February"), NAME("March"),  NAME("April"),
    NAME("May"),     NAME("June"),     NAME("July"),     NAME("August"), NAME("September"),
    NAME("October"), NAME("November"), NAME("December"),
};

const lr_text lr_weekday_names[LR_DAYS_PER_WEEK + 1] = {
    NAME(""),         NAME("Monday"), NAME("Tuesday"),  NAME("Wednesday"),
    NAME("Thursday"), NAME("Friday"), NAME("Saturday"), NAME("Sunday"),
};

static int32_t index_of_name(const lr_text *names, int32_t last, lr_text name)
{
    for (int32_t i = 1; i <= last; i++) {
        const bool fits = name.length == LR_SHORT_NAME_LENGTH || name.length == names[i].length;
        if (fits && strncasecmp(name.data, names[i].data, name.length) == 0)
            return i;
    }
    return 0;
}

int32_t lr_month_named(lr_text name)
{
    return index_of_name(lr_month_names, LR_MONTHS_PER_YEAR, name);
}

int32_t lr_weekday_named(lr_text name)
{
    return index_of_name(lr_weekday_names, LR_DAYS_PER_WEEK, name);
}

int64_t lr_days_from_civil_clamped(int64_t year, int32_t month, int32_t day)
{
    const int32_t last = lr_days_in_month(year, month);
    return lr_days_from_civil(year, month, day < last ? day : last);
}
