#include "runtime/time/iso.h"
#include "runtime/time/layouts.h"
#include "runtime/time/pattern.h"
#include "runtime/time/print.h"
#include "runtime/time/temporal.h"
#include "tests/unit/support.h"

#include <inttypes.h>
#include <time.h>

enum { ROUNDS = 20000 };

static const lr_date_pattern *compiled(const char *text, lr_date_language language)
{
    const lr_date_pattern *pattern = NULL;
    expect_ok(lr_date_pattern_compile(cx, lr_text_of(text), language, &pattern));
    return pattern;
}

static const char *iso(lr_value value)
{
    char text[LR_ISO_TIME_SIZE];
    return lr_arena_copy(&cx->arena,
                         (lr_text){ text, (size_t)(lr_print_iso_time(text, value) - text) });
}

static lr_text formatted(const lr_date_pattern *pattern, lr_value value)
{
    lr_buffer text = lr_scratch(cx);
    expect_ok(lr_date_format(cx, pattern, value, &text));
    return lr_buffer_view(&text);
}

static const char *parsed(const lr_date_pattern *pattern, lr_date_language language, lr_text text)
{
    lr_value value;
    const lr_status status = language == LR_DATE_LENIENT
                                 ? lr_date_parse_lenient(cx, pattern, text, &value)
                                 : lr_date_parse_strict(cx, pattern, text, &value);
    return status == LR_OK ? iso(value) : "rejected";
}

static lr_value in_zone(const char *id, const char *wall)
{
    lr_zone *zone = LR_NEW(&cx->arena, lr_zone);
    lr_value value;
    expect(zone && lr_zone_find(lr_text_of(id), zone), "no zone %s", id);
    expect(lr_parse_iso_time(lr_text_of(wall), LR_DATETIME, &value), "bad datetime %s", wall);
    expect_ok(lr_timestamp_at_wall(cx, zone, value.integer, value.length, &value));
    return value;
}

static int64_t random_seconds(uint64_t *seed, int64_t first_year, int64_t last_year)
{
    const int64_t from = lr_days_from_civil(first_year, 1, 1) * LR_SECONDS_PER_DAY;
    const int64_t until = lr_days_from_civil(last_year + 1, 1, 1) * LR_SECONDS_PER_DAY;
    return from + (int64_t)(random_bits(seed) % (uint64_t)(until - from));
}

START_TEST(calendar_agrees_with_the_c_library)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t reach = round % 2 ? 3000 : LR_LAST_YEAR;
        const time_t seconds = random_seconds(&seed, -reach, reach);
        struct tm parts;
        expect(gmtime_r(&seconds, &parts), "gmtime_r failed");
        const lr_civil_time civil = lr_temporal_civil(lr_datetime(seconds, 0));
        expect(civil.date.year == parts.tm_year + 1900 && civil.date.month == parts.tm_mon + 1 &&
                   civil.date.day == parts.tm_mday && civil.hour == parts.tm_hour &&
                   civil.minute == parts.tm_min && civil.second == parts.tm_sec &&
                   lr_weekday(civil.days) % 7 == parts.tm_wday &&
                   lr_day_of_year(civil.days) == parts.tm_yday + 1,
               "fields of %" PRId64, (int64_t)seconds);
        parts.tm_mday += lr_days_in_month(civil.date.year, civil.date.month) - civil.date.day + 1;
        const int64_t days = lr_days_from_civil(civil.date.year, civil.date.month, parts.tm_mday);
        expect(timegm(&parts) == lr_seconds_from(days, civil.hour, civil.minute, civil.second) &&
                   parts.tm_mday == 1,
               "month after %" PRId64, (int64_t)seconds);
    }
    ck_assert_int_eq(lr_days_from_civil(-LR_LAST_YEAR, 1, 1), LR_FIRST_DAY);
    ck_assert_int_eq(lr_days_from_civil(LR_LAST_YEAR, 12, 31), LR_LAST_DAY);
}
END_TEST

START_TEST(iso_text_and_epoch_counts_read_back)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t reach = round % 2 ? 3000 : LR_LAST_YEAR;
        const uint32_t nanos = random_below(&seed, LR_NANOS_PER_SECOND);
        const lr_value moment =
            lr_timestamp(random_seconds(&seed, -reach, reach), round % 3 ? nanos : 0);
        const lr_value values[] = { moment, lr_datetime(moment.integer, nanos),
                                    lr_date(lr_temporal_days(moment)),
                                    lr_time((int64_t)(random_bits(&seed) % LR_NANOS_PER_DAY)) };
        const lr_value value = values[random_below(&seed, LR_COUNT(values))];
        lr_value back;
        expect(lr_parse_iso_time(lr_text_of(iso(value)), value.type, &back) &&
                   lr_temporal_compare(value, back) == 0,
               "%s", iso(value));
        const int64_t micros = round == 0 ? INT64_MIN : (int64_t)random_bits(&seed);
        int64_t count;
        expect(lr_temporal_to_epoch(lr_timestamp_from_epoch(micros, LR_MICROS_PER_SECOND),
                                    LR_MICROS_PER_SECOND, &count) &&
                   count == micros,
               "%" PRId64, micros);
    }
}
END_TEST

static const char *const fixed_layouts[] = {
    "yyyy-MM-dd HH:mm:ss",
    "EEE MMM dd HH:mm:ss Z yyyy",
    "yyyyMMddHHmmssSSS",
    "dd/MMM/yyyy:HH:mm Z",
    "ddMMMyyyy HH",
    "MM/dd/yyyy HH:mm:ssXX",
    "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "yyyy'年'MM'月'dd'日' HH",
};

static lr_text damaged(uint64_t *seed, lr_text text)
{
    static const char bytes[] = "0001234567899 -+:./ZzMaE";
    char *copy = lr_arena_copy(&cx->arena, text);
    expect(copy, "out of memory");
    for (uint32_t edits = random_below(seed, 3); edits > 0; edits--)
        copy[random_below(seed, (uint32_t)text.length)] = bytes[random_below(seed, sizeof bytes)];
    return (lr_text){ copy, text.length };
}

START_TEST(plans_agree_with_the_general_readers)
{
    uint64_t seed = 3;
    const lr_zone zones[] = { lr_utc, lr_zone_of_offset(19800), lr_zone_of_offset(-28800) };
    for (size_t i = 0; i < LR_COUNT(fixed_layouts) * 2; i++) {
        const lr_date_language language = i % 2 ? LR_DATE_STRICT : LR_DATE_LENIENT;
        const lr_date_pattern *writing = compiled(fixed_layouts[i / 2], LR_DATE_STRICT);
        const lr_date_pattern *planned = compiled(fixed_layouts[i / 2], language);
        lr_date_pattern general = *planned;
        general.fixed_width = NULL;
        expect(planned->fixed_width, "%s has no plan", fixed_layouts[i / 2]);
        for (int round = 0; round < ROUNDS / 4; round++) {
            lr_value value;
            expect_ok(lr_timestamp_at(cx, &zones[round % 3], random_seconds(&seed, 2, 9998),
                                      random_below(&seed, LR_NANOS_PER_SECOND), &value));
            const lr_text text = damaged(&seed, formatted(writing, value));
            expect(strcmp(parsed(planned, language, text), parsed(&general, language, text)) == 0,
                   "%s under %s", text.data, fixed_layouts[i / 2]);
        }
    }
}
END_TEST

START_TEST(formatted_values_read_back)
{
    static const char *const patterns[] = {
        "EEEE, MMMM d, y G h:m:s a",
        "yyyy DDD kk mm ss",
        "YYYY ww EEE K a m s",
        "d/M/yyyy H:mm:ss zzzz",
    };
    uint64_t seed = 4;
    for (size_t i = 0; i < LR_COUNT(patterns); i++) {
        const lr_date_pattern *strict = compiled(patterns[i], LR_DATE_STRICT);
        const lr_date_pattern *lenient = compiled(patterns[i], LR_DATE_LENIENT);
        for (int round = 0; round < ROUNDS / 4; round++) {
            const lr_value value = lr_timestamp(random_seconds(&seed, 100, 9998), 0);
            const lr_text text = formatted(strict, value);
            expect(strcmp(parsed(lenient, LR_DATE_LENIENT, text), iso(value)) == 0, "lenient %.*s",
                   LR_SHOW(text));
            expect(strcmp(parsed(strict, LR_DATE_STRICT, text),
                          iso(lr_datetime(value.integer, 0))) == 0,
                   "strict %.*s", LR_SHOW(text));
        }
    }
}
END_TEST

typedef struct reading {
    const char *pattern;
    const char *text;
    const char *result;
} reading;

static void expect_readings(const reading *readings, size_t count, lr_date_language language)
{
    for (const reading *r = readings; r < readings + count; r++) {
        const char *result = parsed(compiled(r->pattern, language), language, lr_text_of(r->text));
        expect(strcmp(result, r->result) == 0, "%s under %s gave %s", r->text, r->pattern, result);
    }
}

START_TEST(lenient_rules)
{
    static const reading readings[] = {
        { "ss.S", "01.5", "1970-01-01T00:00:01.005Z" },
        { "yyyy-MM-DD", "2021-03-05", "2021-01-05T00:00:00Z" },
        { "yyyy-MM-dd", "2021--1-\t5", "2020-11-05T00:00:00Z" },
        { "yyyy G", "44 bc", "-0043-01-01T00:00:00Z" },
        { "YYYY-ww", "2021-01", "2020-12-27T00:00:00Z" },
        { "yyyy-MM W u", "2021-03 2 1", "2021-03-08T00:00:00Z" },
        { "yyyy-MM F E", "2021-03 2 Fri", "2021-03-12T00:00:00Z" },
        { "yyyy-MM F E", "2021-03 -1 Wed", "2021-03-31T00:00:00Z" },
        { "yyyy-MM E", "2021-03 Sunday", "2021-03-07T00:00:00Z" },
        { "HH a", "02 PM", "1970-01-01T02:00:00Z" },
        { "k", "24", "1970-01-01T00:00:00Z" },
        { "d MMM", "5  Mar", "rejected" },
        { "HH z", "12 gmt-3:30", "1970-01-01T15:30:00Z" },
        { "HH z", "12 Pacific Standard Time", "1970-01-01T20:00:00Z" },
        { "HH z", "12 West Indonesia Time", "1970-01-01T05:00:00Z" },
        { "HH Z", "12 Z", "rejected" },
        { "HH Z", "12 +01:00", "rejected" },
        { "HH z", "12 Europe/Paris", "rejected" },
        { "yyyy", "99999999999999999999", "rejected" },
        { "yyyy MM dd HH", "2147483647 2147483647 2147483647 2147483647", "rejected" },
        { "yyyy", "", "rejected" },
    };
    expect_readings(readings, LR_COUNT(readings), LR_DATE_LENIENT);
}
END_TEST

START_TEST(lenient_patterns_do_not_corrupt_data)
{
    static const reading readings[] = {
        { "ss.SSSSSS", "01.123456", "1970-01-01T00:00:01.123456Z" },
        { "ss.SSS", "01.123456", "1970-01-01T00:00:01.123456Z" },
        { "YYYY-MM-dd", "2021-03-05", "2021-03-05T00:00:00Z" },
        { "yyyyMMdd", "2021-03-05", "rejected" },
        { "yyyy-MM-dd", "2021-03-05E2", "2021-03-05T00:00:00Z" },
        { "HHX", "12+0530", "1970-01-01T06:30:00Z" },
        { "HHX", "12+05:30", "1970-01-01T06:30:00Z" },
        { "HH z", "12 UTC+01:00", "1970-01-01T11:00:00Z" },
        { "HH z", "12 IST", "rejected" },
        { "HH z", "12 India Standard Time", "1970-01-01T06:30:00Z" },
    };
    expect_readings(readings, LR_COUNT(readings), LR_DATE_LENIENT);
}
END_TEST

START_TEST(two_digit_years_fall_in_the_century)
{
    lr_date_pattern pattern = *compiled("yy-MM-dd", LR_DATE_LENIENT);
    pattern.century_start = lr_days_from_civil(1946, 6, 15) * LR_SECONDS_PER_DAY;
    ck_assert_str_eq(parsed(&pattern, LR_DATE_LENIENT, LR_TEXT("46-06-16")),
                     "1946-06-16T00:00:00Z");
    ck_assert_str_eq(parsed(&pattern, LR_DATE_LENIENT, LR_TEXT("46-06-14")),
                     "2046-06-14T00:00:00Z");
    ck_assert_str_eq(parsed(&pattern, LR_DATE_LENIENT, LR_TEXT("7-01-01")), "0007-01-01T00:00:00Z");
}
END_TEST

START_TEST(strict_rules)
{
    static const reading readings[] = {
        { "yyyy-MM-dd", "2021-03-05", "rejected" },
        { "YYYY-MM-dd HH", "2021-03-05 10", "rejected" },
        { "yyyy-MM-dd hh", "2021-03-05 10", "rejected" },
        { "yyyy-MM-dd HH ss", "2021-03-05 10 09", "rejected" },
        { "yyyy-MM-dd HH a", "2021-03-05 10 PM", "rejected" },
        { "EEE yyyy-MM-dd HH", "Mon 2021-03-05 10", "rejected" },
        { "yyyy-MM-dd HH", "12021-03-05 10", "rejected" },
        { "yyyy D H", "2021 366 1", "rejected" },
        { "yyyy D H", "2020 366 1", "2020-12-31T01:00:00" },
        { "yMMdd Hmm", "20210305 907", "2021-03-05T09:07:00" },
        { "uuuu-MM-dd HH", "-0043-03-15 10", "-0043-03-15T10:00:00" },
        { "MMM ppd yyyy H", "Mar  5 2021 9", "2021-03-05T09:00:00" },
        { "yyyy-MM-dd A", "2021-03-05 61001", "2021-03-05T00:01:01.001" },
        { "yyyy-MM-dd HH VV!", "2021-03-05 10 America/Argentina/Salta!", "2021-03-05T10:00:00" },
        { "yyyy-MM-dd HH z", "2021-03-05 10 CEST", "2021-03-05T10:00:00" },
        { "yyyy-MM-dd HH z", "2021-03-05 10 UTC+02:00", "2021-03-05T10:00:00" },
        { "yyyy-MM-dd HH z", "2021-03-05 10 Nowhere", "rejected" },
        { "yyyy-MM-dd HH Z", "2021-03-05 10 +2200", "rejected" },
        { "yyyy-MM-dd HH O", "2021-03-05 10 GMT-4", "2021-03-05T10:00:00" },
    };
    expect_readings(readings, LR_COUNT(readings), LR_DATE_STRICT);
}
END_TEST

START_TEST(bad_patterns_are_refused)
{
    static const char *const strict[] = { "ddd", "HHH", "aa", "cc", "OO", "V",
                                          "{",   "#",   "]",  "'T", "p-", "T" };
    static const char *const lenient[] = { "XXXX", "T", "Q", "'" };
    const lr_date_pattern *pattern;
    for (size_t i = 0; i < LR_COUNT(strict); i++)
        ck_assert_int_eq(
            lr_date_pattern_compile(cx, lr_text_of(strict[i]), LR_DATE_STRICT, &pattern),
            LR_REJECT);
    for (size_t i = 0; i < LR_COUNT(lenient); i++)
        ck_assert_int_eq(
            lr_date_pattern_compile(cx, lr_text_of(lenient[i]), LR_DATE_LENIENT, &pattern),
            LR_REJECT);
    cx->limits.depth = 2;
    ck_assert_int_eq(lr_date_pattern_compile(cx, LR_TEXT("[[[H]]]"), LR_DATE_STRICT, &pattern),
                     LR_REJECT);
}
END_TEST

START_TEST(every_letter_formats)
{
    static const reading writings[] = {
        { "YYYY w W e eee c QQ QQQQ GGGG", "UTC", "2022 1 5 6 Fri 6 04 4th quarter Anno Domini" },
        { "MMMMM EEEEE S SSSSSS n A N pppH", "UTC",
          "D F 1 120000 120000000 50829120 50829120000000  14" },
        { "X x xx ZZZZ ZZZZZ O zzzz", "UTC", "Z +00 +0000 GMT Z GMT Coordinated Universal Time" },
        { "X XXX O OOOO z zzzz", "America/Halifax",
          "-04 -04:00 GMT-4 GMT-04:00 AST Atlantic Standard Time" },
        { "z VV", "Europe/Oslo", "CET Europe/Oslo" },
        { "z zzzz", "CET", "CET Central European Time" },
        { "z VV", "EET", "EET EET" },
        { "z VV", "Australia/Sydney", "AEDT Australia/Sydney" },
        { "z VV", "US/Pacific", "PST US/Pacific" },
        { "z VV", "Asia/Kolkata", "IST Asia/Kolkata" },
        { "z VV", "+5", "+05:00 +05:00" },
        { "z VV", "UTC+2", "UTC+02:00 UTC+02:00" },
    };
    for (const reading *w = writings; w < writings + LR_COUNT(writings); w++)
        expect_text(formatted(compiled(w->pattern, LR_DATE_STRICT),
                              in_zone(w->text, "2021-12-31T14:07:09.12")),
                    w->result);
    expect_text(formatted(compiled("HH[ XXX][:mm[ z]]", LR_DATE_STRICT), lr_datetime(0, 0)),
                "00:00");
}
END_TEST

START_TEST(zones_settle_gaps_and_overlaps)
{
    ck_assert_str_eq(iso(in_zone("Europe/Oslo", "2021-03-28T02:30")), "2021-03-28T03:30:00+02:00");
    ck_assert_str_eq(iso(in_zone("Europe/Oslo", "2021-03-28T03:00")), "2021-03-28T03:00:00+02:00");
    ck_assert_str_eq(iso(in_zone("Europe/Oslo", "2021-10-31T02:59")), "2021-10-31T02:59:00+02:00");
    ck_assert_str_eq(iso(in_zone("Europe/Oslo", "2021-10-31T03:00")), "2021-10-31T03:00:00+01:00");
    ck_assert_str_eq(iso(in_zone("Pacific/Apia", "2011-12-30T12:00")), "2011-12-31T12:00:00+14:00");
    ck_assert_str_eq(iso(in_zone("America/Chicago", "1800-01-01T00:00")),
                     "1800-01-01T00:00:00-05:50:36");
    ck_assert_str_eq(iso(in_zone("EST5EDT", "+900000000-07-01T00:00")),
                     "+900000000-07-01T00:00:00-04:00");
    static const char *const unknown[] = { "EST", "PST", "europe/oslo", "utc", "+19", "GMT+", "" };
    lr_zone zone;
    for (size_t i = 0; i < LR_COUNT(unknown); i++)
        expect(!lr_zone_find(lr_text_of(unknown[i]), &zone), "found %s", unknown[i]);
}
END_TEST

START_TEST(values_have_javas_text)
{
    const lr_value values[] = { in_zone("UTC", "2023-07-04T09:05"),
                                in_zone("Asia/Tokyo", "2023-07-04T09:05:00.12"),
                                in_zone("Z", "2023-07-04T09:05:01"), lr_time(1000),
                                lr_instant(0, 0) };
    lr_buffer text = lr_scratch(cx);
    for (size_t i = 0; i < LR_COUNT(values); i++) {
        lr_temporal_write_text(values[i], &text);
        lr_buffer_put(&text, ' ');
    }
    expect_text(lr_buffer_view(&text),
                "2023-07-04T09:05Z[UTC] 2023-07-04T09:05:00.120+09:00[Asia/Tokyo] "
                "2023-07-04T09:05:01Z 00:00:00.000001 1970-01-01T00:00:00Z ");
}
END_TEST

START_TEST(names_do_not_look_like_dates)
{
    static const char *const dates[] = { "2020-01-02",
                                         "1/2/20",
                                         "Jan 2, 2020",
                                         "10:30",
                                         "2:07:09 PM CET",
                                         "2020-01-02T10:30:00Z",
                                         "31.12.2020",
                                         "2020.01.02",
                                         "Thursday, January 2, 2020",
                                         "Thu, 2 Jan 2020 10:30:00 GMT",
                                         "Thu Jan 02 10:30:00 UTC 2020" };
    static const char *const names[] = { "May",   "Monday",  "Jan 2020", "2020-13-01",
                                         "24:10", "q1/2020", "" };
    for (size_t i = 0; i < LR_COUNT(dates); i++)
        expect(lr_looks_like_date_or_time(lr_text_of(dates[i])), "%s", dates[i]);
    for (size_t i = 0; i < LR_COUNT(names); i++)
        expect(!lr_looks_like_date_or_time(lr_text_of(names[i])), "%s", names[i]);
}
END_TEST

SUITE(time, calendar_agrees_with_the_c_library, iso_text_and_epoch_counts_read_back,
      plans_agree_with_the_general_readers, formatted_values_read_back, lenient_rules,
      lenient_patterns_do_not_corrupt_data, two_digit_years_fall_in_the_century, strict_rules,
      bad_patterns_are_refused, every_letter_formats, zones_settle_gaps_and_overlaps,
      values_have_javas_text, names_do_not_look_like_dates)
