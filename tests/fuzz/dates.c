/* Three lines: the id of a zone, a date pattern, and text to read. */
#include "runtime/json/print.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/iso.h"
#include "runtime/time/layouts.h"
#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"
#include "stdlib/dates/mentions.h"
#include "tests/fuzz/target.h"

static lr_text text_of(lr_context *cx, lr_value temporal)
{
    require(lr_seconds_in_range(lr_temporal_seconds(temporal)), "a date is out of range");
    require(lr_temporal_nanos(temporal) < LR_NANOS_PER_SECOND, "a fraction is too large");
    lr_text text;
    require_ok(cx, lr_value_text(cx, temporal, &text));
    return text;
}

typedef lr_status date_reader(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                              lr_value *out);

/* A pattern's plan must change nothing. Gives null for text that does not fit. */
static lr_value read_both_ways(lr_context *cx, date_reader *read, const lr_date_pattern *pattern,
                               lr_text text)
{
    lr_date_pattern unplanned = *pattern;
    unplanned.fixed_width = NULL;
    lr_value got;
    lr_value wanted;
    if (read(cx, pattern, text, &got) != LR_OK)
        return lr_null();
    require_ok(cx, read(cx, &unplanned, text, &wanted));
    require_same("the plan", text_of(cx, got), text_of(cx, wanted));
    return got;
}

/* What a pattern writes is the text that is likeliest to fit it. */
static void write_and_read(lr_context *cx, const lr_date_pattern *strict,
                           const lr_date_pattern *lenient, lr_value temporal)
{
    lr_buffer written = lr_scratch(cx);
    if (lr_date_format(cx, strict, temporal, &written) != LR_OK)
        return;
    require(cx->kernels->is_utf8(lr_buffer_view(&written)), "a date is not UTF-8");
    (void)read_both_ways(cx, lr_date_parse_strict, strict, lr_buffer_view(&written));
    if (lenient)
        (void)read_both_ways(cx, lr_date_parse_lenient, lenient, lr_buffer_view(&written));
}

/* An exact pattern may refuse more, but never reads a text as another moment. */
static void check_exact(lr_context *cx, const lr_date_pattern *usual, lr_date_language language,
                        lr_text text, lr_value expected)
{
    const lr_date_pattern *exact = NULL;
    if (lr_date_pattern_compile_exact(cx, usual->text, language, &exact) != LR_OK)
        return;
    const lr_value value = read_both_ways(
        cx, language == LR_DATE_LENIENT ? lr_date_parse_lenient : lr_date_parse_strict, exact,
        text);
    require(value.type == LR_NULL ||
                (value.type == expected.type && value.integer == expected.integer),
            "an exact pattern reads another moment");
}

static void check_patterns(lr_context *cx, lr_text pattern, lr_text text, const lr_zone *zone)
{
    const lr_date_pattern *lenient = NULL;
    const lr_date_pattern *strict = NULL;
    lr_value values[] = { lr_null(), lr_null(), lr_null(), lr_date(LR_FIRST_DAY),
                          lr_timestamp(LR_LAST_DAY * LR_SECONDS_PER_DAY, 1) };
    require_ok(cx, lr_timestamp_at(cx, zone, INT32_MAX, 0, &values[0]));
    if (lr_date_pattern_compile(cx, pattern, LR_DATE_LENIENT, &lenient) == LR_OK) {
        (void)lr_date_fits_exactly(lenient, text);
        values[1] = read_both_ways(cx, lr_date_parse_lenient, lenient, text);
        check_exact(cx, lenient, LR_DATE_LENIENT, text, values[1]);
    } else {
        lenient = NULL;
    }
    if (lr_date_pattern_compile(cx, pattern, LR_DATE_STRICT, &strict) != LR_OK)
        return;
    values[2] = read_both_ways(cx, lr_date_parse_strict, strict, text);
    check_exact(cx, strict, LR_DATE_STRICT, text, values[2]);
    for (size_t i = 0; i < LR_COUNT(values); i++)
        if (values[i].type != LR_NULL)
            write_and_read(cx, strict, lenient, values[i]);
}

static void move_to_zone(lr_context *cx, lr_value temporal, const lr_zone *zone)
{
    const int64_t seconds = lr_temporal_seconds(temporal);
    lr_value moved;
    lr_buffer name = lr_scratch(cx);
    if (lr_timestamp_at_wall(cx, zone, seconds, 0, &moved) == LR_OK)
        (void)text_of(cx, moved);
    require_ok(cx, lr_zone_write_name(cx, zone, seconds, seconds % 2 == 0, &name));
}

static void check_free_text(lr_context *cx, lr_text text, const lr_zone *zone)
{
    static const lr_type types[] = { LR_DATE, LR_TIME, LR_DATETIME, LR_TIMESTAMP, LR_INSTANT };
    lr_value value;
    for (size_t i = 0; i < LR_COUNT(types); i++) {
        if (!lr_parse_iso_time(text, types[i], &value))
            continue;
        (void)text_of(cx, value);
        move_to_zone(cx, value, zone);
    }
    (void)lr_looks_like_date_or_time(text);
    lr_mentions mentions = { text, zone };
    while (lr_mentions_next(cx, &mentions, &value) == LR_OK && value.type != LR_NULL)
        (void)text_of(cx, value);
}

static void run(lr_context *cx, lr_text input)
{
    if (!cx->kernels->is_utf8(input))
        return;
    const lr_text zone_id = fuzz_take(cx, &input, LR_TEXT("\n"));
    const lr_text pattern = fuzz_take(cx, &input, LR_TEXT("\n"));
    lr_zone zone;
    if (!lr_zone_find_legacy(zone_id, &zone))
        zone = lr_utc;
    check_patterns(cx, pattern, input, &zone);
    check_free_text(cx, input, &zone);
}

/* The first quoted text of a recipe about dates is most often a pattern or a zone. */
static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    lr_text rest = example.recipe;
    if (!memmem(rest.data, rest.length, "date", strlen("date")))
        return;
    (void)fuzz_take(cx, &rest, LR_TEXT("'"));
    const lr_text quoted = fuzz_take(cx, &rest, LR_TEXT("'"));
    lr_zone zone;
    const char *prefix = lr_zone_find_legacy(quoted, &zone)
                             ? lr_arena_printf(&cx->arena, "%s\ny-M-d H:m z VV\n", zone.id)
                             : lr_arena_printf(&cx->arena, "\n%.*s\n", LR_SHOW(quoted));
    fuzz_seed_strings(cx, example, lr_text_of(prefix), consume);
}

const fuzz_target fuzz_dates = { "dates", run, seed };
