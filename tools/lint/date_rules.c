/* Date patterns whose letters are valid but do not go together. */
#include "runtime/time/pattern.h"
#include "tools/lint/rules.h"

#define HOURS "HhKk"

enum { ARG_PATTERN = 1, MILLISECOND_DIGITS = 3, MAX_LETTERS_SHOWN = 9 };

static const lr_date_pattern *pattern_of(const lr_flow *flow)
{
    return lr_flow_step(flow)->prepared;
}

static bool has(const lr_flow *flow, const char *letters)
{
    return lr_date_pattern_find(pattern_of(flow), letters) != NULL;
}

static bool is_one_of(const lr_date_item *item, const char *letters)
{
    return item && strchr(letters, item->letter);
}

static lr_span place_of(const lr_flow *flow, const lr_date_item *item)
{
    return lr_quoted_span(flow, lr_quote_argument(flow, ARG_PATTERN), item->at, item->count);
}

static void advise_letter(lr_flow *flow, lr_diagnostic *finding, const lr_date_item *item,
                          char letter, bool is_safe)
{
    char run[MAX_LETTERS_SHOWN + 1] = { 0 };
    if (item->count > MAX_LETTERS_SHOWN)
        return;
    memset(run, letter, item->count);
    lr_advise_part(flow, finding, lr_quote_argument(flow, ARG_PATTERN), item->at, item->count,
                   (lr_edit){ .replacement = lr_flow_text(flow, "%s", run), .is_safe = is_safe });
}

static void report_letter(lr_flow *flow, const lr_date_item *item, const char *means, char meant)
{
    advise_letter(
        flow,
        lr_flow_report(flow, DATE_LETTER, place_of(flow, item), "`%c` is %s", item->letter, means),
        item, meant, false);
}

/* A field is judged by the fields on either side, which may be NULL. */
static void check_field(lr_flow *flow, const lr_date_item *before, const lr_date_item *item,
                        const lr_date_item *after)
{
    if (item->letter == 'm' && !is_one_of(before, HOURS) && !is_one_of(after, "s") &&
        (is_one_of(before, "yYudD") || is_one_of(after, "yYudD")) && !has(flow, "ML"))
        report_letter(flow, item, "the minute, not the month", 'M');
    if (item->letter == 'M' && item->is_number && is_one_of(before, HOURS) &&
        (is_one_of(after, "sS") || !is_one_of(after, "dy")) && !has(flow, "m"))
        report_letter(flow, item, "the month, not the minute", 'm');
    if (item->letter == 'D' && (is_one_of(before, "MLm") || is_one_of(after, "MLm")) &&
        !has(flow, "d"))
        report_letter(flow, item, "the day of the year, not of the month", 'd');
    if (item->letter == 'S' && is_one_of(before, "mM") && !has(flow, "s"))
        report_letter(flow, item, "a fraction of a second, not the second", 's');
}

static void check_fields(lr_flow *flow)
{
    const lr_date_pattern *pattern = pattern_of(flow);
    const lr_date_item *before = NULL;
    const lr_date_item *current = NULL;
    for (uint32_t i = 0; i < pattern->count && !lr_flow_is_spent(flow); i++) {
        const lr_date_item *item = &pattern->items[i];
        flow->effort += pattern->count;
        if (!lr_is_letter(item->letter))
            continue;
        if (current)
            check_field(flow, before, current, item);
        before = current;
        current = item;
    }
    if (current)
        check_field(flow, before, current, NULL);
}

static void check_half_day(lr_flow *flow)
{
    const lr_date_item *hour = lr_date_pattern_find(pattern_of(flow), HOURS);
    const bool counts_to_12 = is_one_of(hour, "hK");
    if (!hour || counts_to_12 == has(flow, "aB"))
        return;
    lr_diagnostic *finding = lr_flow_report(
        flow, HALF_DAY, place_of(flow, hour), "`%c` counts %s", hour->letter,
        counts_to_12 ? "to 12, but no `a` tells morning from afternoon"
                     : "the whole day's hours, but `a` goes with those of half a day");
    advise_letter(flow, finding, hour, counts_to_12 ? 'H' : 'h', false);
}

static void check_pattern(lr_flow *flow, bool is_lenient)
{
    check_fields(flow);
    check_half_day(flow);
    const lr_date_item *year = lr_date_pattern_find(pattern_of(flow), "Y");
    if (!year || has(flow, "w"))
        return;
    lr_diagnostic *finding =
        lr_flow_report(flow, WEEK_YEAR, place_of(flow, year), "`Y` is the year of the week, %s",
                       is_lenient ? "so Wrangler ignores the month and day; lariat reads it as `y`"
                                  : "which is not the calendar's around New Year");
    advise_letter(flow, finding, year, 'y', is_lenient && !has(flow, "y"));
}

void lr_check_date_format(lr_flow *flow)
{
    check_pattern(flow, false);
}

void lr_check_lenient_parse(lr_flow *flow)
{
    check_pattern(flow, true);
    const lr_date_item *weekday = lr_date_pattern_find(pattern_of(flow), "u");
    if (weekday && weekday->count > 1 && !has(flow, "yY"))
        report_letter(flow, weekday, "the day of the week in this directive, not the year", 'y');
    const lr_date_item *fraction = lr_date_pattern_find(pattern_of(flow), "S");
    if (fraction && fraction->count > MILLISECOND_DIGITS)
        lr_flow_report(flow, OTHER_RESULT, place_of(flow, fraction),
                       "Wrangler adds all these digits as milliseconds; lariat reads a fraction");
}

void lr_check_strict_parse(lr_flow *flow)
{
    check_pattern(flow, false);
    const lr_date_item *offset = lr_date_pattern_find(pattern_of(flow), "XxZOzV");
    if (offset)
        lr_flow_report(flow, LOST_OFFSET, place_of(flow, offset),
                       "the time is not adjusted by this offset or zone");
    const bool has_time = has(flow, HOURS "AN");
    if (has_time && has(flow, "yuY") && has(flow, "dDEecF"))
        return;
    lr_flow_report(flow, PARTIAL_DATETIME, lr_flow_place(flow, ARG_PATTERN),
                   "the pattern has no %s, so every text is rejected",
                   has_time ? "whole date" : "hour")
        ->help = "`parse-as-simple-date` fills in what a pattern leaves out";
}
