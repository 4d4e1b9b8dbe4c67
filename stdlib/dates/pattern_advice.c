#include "stdlib/dates/pattern_advice.h"
#include "runtime/time/pattern.h"

#define HOURS "HhKk"

enum { ARG_PATTERN = 1, MILLISECOND_DIGITS = 3, MAX_LETTERS_SHOWN = 9 };

static const lr_date_pattern *pattern_of(const lr_advice *advice)
{
    return advice->step->prepared;
}

static bool has(const lr_advice *advice, const char *letters)
{
    return lr_date_pattern_find(pattern_of(advice), letters) != NULL;
}

static bool is_one_of(const lr_date_item *item, const char *letters)
{
    return item && strchr(letters, item->letter);
}

static lr_span place_of(const lr_advice *advice, const lr_date_item *item)
{
    return lr_quoted_span(advice, lr_quote_argument(advice, ARG_PATTERN), item->at, item->count);
}

static void advise_letter(lr_advice *advice, lr_diagnostic *finding, const lr_date_item *item,
                          char letter, bool is_safe)
{
    char run[MAX_LETTERS_SHOWN + 1] = { 0 };
    if (item->count > MAX_LETTERS_SHOWN)
        return;
    memset(run, letter, item->count);
    lr_advise_part(
        advice, finding, lr_quote_argument(advice, ARG_PATTERN), item->at, item->count,
        (lr_edit){ .replacement = lr_advice_text(advice, "%s", run), .is_safe = is_safe });
}

static void report_letter(lr_advice *advice, const lr_date_item *item, const char *means,
                          char meant)
{
    advise_letter(advice,
                  lr_advice_report(advice, DATE_LETTER, place_of(advice, item), "`%c` is %s",
                                   item->letter, means),
                  item, meant, false);
}

/* A field is judged by the fields on either side, which may be NULL. */
static void check_field(lr_advice *advice, const lr_date_item *before, const lr_date_item *item,
                        const lr_date_item *after)
{
    if (item->letter == 'm' && !is_one_of(before, HOURS) && !is_one_of(after, "s") &&
        (is_one_of(before, "yYudD") || is_one_of(after, "yYudD")) && !has(advice, "ML"))
        report_letter(advice, item, "the minute, not the month", 'M');
    if (item->letter == 'M' && item->is_number && is_one_of(before, HOURS) &&
        (is_one_of(after, "sS") || !is_one_of(after, "dy")) && !has(advice, "m"))
        report_letter(advice, item, "the month, not the minute", 'm');
    if (item->letter == 'D' && (is_one_of(before, "MLm") || is_one_of(after, "MLm")) &&
        !has(advice, "d"))
        report_letter(advice, item, "the day of the year, not of the month", 'd');
    if (item->letter == 'S' && is_one_of(before, "mM") && !has(advice, "s"))
        report_letter(advice, item, "a fraction of a second, not the second", 's');
}

static void check_fields(lr_advice *advice)
{
    const lr_date_pattern *pattern = pattern_of(advice);
    const lr_date_item *before = NULL;
    const lr_date_item *current = NULL;
    for (uint32_t i = 0; i < pattern->count && !lr_advice_is_spent(advice); i++) {
        const lr_date_item *item = &pattern->items[i];
        advice->effort += pattern->count;
        if (!lr_is_letter(item->letter))
            continue;
        if (current)
            check_field(advice, before, current, item);
        before = current;
        current = item;
    }
    if (current)
        check_field(advice, before, current, NULL);
}

static void check_half_day(lr_advice *advice)
{
    const lr_date_item *hour = lr_date_pattern_find(pattern_of(advice), HOURS);
    const bool counts_to_12 = is_one_of(hour, "hK");
    if (!hour || counts_to_12 == has(advice, "aB"))
        return;
    lr_diagnostic *finding = lr_advice_report(
        advice, HALF_DAY, place_of(advice, hour), "`%c` counts %s", hour->letter,
        counts_to_12 ? "to 12, but no `a` tells morning from afternoon"
                     : "the whole day's hours, but `a` goes with those of half a day");
    advise_letter(advice, finding, hour, counts_to_12 ? 'H' : 'h', false);
}

static void check_pattern(lr_advice *advice, bool is_lenient)
{
    check_fields(advice);
    check_half_day(advice);
    const lr_date_item *year = lr_date_pattern_find(pattern_of(advice), "Y");
    if (!year || has(advice, "w"))
        return;
    lr_diagnostic *finding = lr_advice_report(
        advice, WEEK_YEAR, place_of(advice, year), "`Y` is the year of the week, %s",
        is_lenient ? "so Wrangler ignores the month and day; lariat reads it as `y`"
                   : "which is not the calendar's around New Year");
    advise_letter(advice, finding, year, 'y', is_lenient && !has(advice, "y"));
}

void lr_advise_on_date_format(lr_advice *advice)
{
    check_pattern(advice, false);
}

void lr_advise_on_lenient_parse(lr_advice *advice)
{
    check_pattern(advice, true);
    const lr_date_item *weekday = lr_date_pattern_find(pattern_of(advice), "u");
    if (weekday && weekday->count > 1 && !has(advice, "yY"))
        report_letter(advice, weekday, "the day of the week in this directive, not the year", 'y');
    const lr_date_item *fraction = lr_date_pattern_find(pattern_of(advice), "S");
    if (fraction && fraction->count > MILLISECOND_DIGITS)
        lr_advice_report(advice, OTHER_RESULT, place_of(advice, fraction),
                         "Wrangler adds all these digits as milliseconds; lariat reads a fraction");
}

void lr_advise_on_strict_parse(lr_advice *advice)
{
    check_pattern(advice, false);
    const lr_date_item *offset = lr_date_pattern_find(pattern_of(advice), "XxZOzV");
    if (offset)
        lr_advice_report(advice, LOST_OFFSET, place_of(advice, offset),
                         "the time is not adjusted by this offset or zone");
    const bool has_time = has(advice, HOURS "AN");
    if (has_time && has(advice, "yuY") && has(advice, "dDEecF"))
        return;
    lr_advice_report(advice, PARTIAL_DATETIME, lr_advice_place(advice, ARG_PATTERN),
                     "the pattern has no %s, so every text is rejected",
                     has_time ? "whole date" : "hour")
        ->help = "`parse-as-simple-date` fills in what a pattern leaves out";
}
