#include "runtime/number/decimal.h"
#include "runtime/text/hex.h"
#include "tests/unit/support.h"

static const lr_decimal *decimal_of(const char *text)
{
    const lr_decimal *decimal = NULL;
    expect_ok(lr_decimal_parse(cx, lr_text_of(text), &decimal));
    return decimal;
}

static void expect_decimal(const lr_decimal *decimal, const char *wanted)
{
    lr_buffer text = lr_scratch(cx);
    expect_ok(lr_decimal_write(cx, decimal, &text));
    expect_text(lr_buffer_view(&text), wanted);
}

START_TEST(text_keeps_the_scale)
{
    const char *const cases[][2] = {
        { "12.50", "12.50" },
        { "+.5", "0.5" },
        { "-0.0", "0.0" },
        { "1e3", "1E+3" },
        { "7.", "7" },
        { "0.000001", "0.000001" },
        { "0.000000123", "1.23E-7" },
        { "0.00000000", "0E-8" },
        { "-100000000000000000000000000000000000000.1",
          "-100000000000000000000000000000000000000.1" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++)
        expect_decimal(decimal_of(cases[i][0]), cases[i][1]);
    const char *const bad[] = { "", "-", ".", " 1", "1e", "1.2.3", "NaN", "1e9999999999" };
    const lr_decimal *unused;
    for (size_t i = 0; i < LR_COUNT(bad); i++)
        expect(lr_decimal_parse(cx, lr_text_of(bad[i]), &unused) == LR_REJECT, "%s", bad[i]);
}

START_TEST(bytes_are_the_shortest_twos_complement)
{
    const char *const cases[][2] = {
        { "0", "00" },
        { "127", "7f" },
        { "128", "0080" },
        { "-128", "80" },
        { "-129", "ff7f" },
        { "-9223372036854775808", "8000000000000000" },
        { "18446744073709551615", "00ffffffffffffffff" },
        { "-18446744073709551616", "ff0000000000000000" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        lr_text bytes;
        expect_ok(lr_decimal_to_bytes(cx, decimal_of(cases[i][0]), &bytes));
        lr_buffer hex = lr_scratch(cx);
        lr_hex_encode(bytes, &hex);
        expect_text(lr_buffer_view(&hex), cases[i][1]);
        const lr_decimal *back;
        expect_ok(lr_decimal_from_bytes(cx, bytes, 0, &back));
        expect_decimal(back, cases[i][0]);
    }
}

START_TEST(a_long_says_how_it_fits)
{
    const struct {
        const char *text;
        int64_t number;
        lr_conversion_result fit;
    } cases[] = {
        { "-9223372036854775808.00", INT64_MIN, LR_FIT_EXACT },
        { "0e999999999", 0, LR_FIT_EXACT },
        { "9223372036854775808", 0, LR_FIT_OVERFLOW },
        { "1e999999999", 0, LR_FIT_OVERFLOW },
        { "-7.9", -7, LR_FIT_TRUNCATED },
        { "1e-999999999", 0, LR_FIT_TRUNCATED },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        int64_t number;
        lr_conversion_result fit;
        expect_ok(lr_decimal_to_long(cx, decimal_of(cases[i].text), &number, &fit));
        expect(number == cases[i].number && fit == cases[i].fit, "%s", cases[i].text);
    }
}

static void expect_limit(lr_status status)
{
    ck_assert(status == LR_REJECT && cx->fault.code == LR_FAULT_LIMIT);
}

START_TEST(huge_numbers_meet_the_step_limit)
{
    const lr_decimal *huge = decimal_of("1e999999999"), *seven = decimal_of("7"), *result;
    lr_buffer text = lr_scratch(cx);
    expect_limit(lr_decimal_write_plain(cx, huge, &text));
    expect_limit(lr_decimal_add(cx, huge, seven, LR_EXACT, &result));
    expect_limit(lr_decimal_remainder(cx, huge, seven, LR_EXACT, &result));
    expect_limit(lr_decimal_rescale(cx, seven, INT32_MAX, LR_ROUND_UP, &result));
    int32_t order;
    expect_ok(lr_decimal_compare(cx, huge, seven, &order));
    ck_assert_int_eq(order, 1);
    ck_assert_int_eq(lr_decimal_pow(cx, huge, 3, &result), LR_REJECT);
    cx->steps_left = 100000;
    expect_limit(lr_decimal_pow(cx, seven, 999999999, &result));
}

SUITE(decimal, text_keeps_the_scale, bytes_are_the_shortest_twos_complement,
      a_long_says_how_it_fits, huge_numbers_meet_the_step_limit)
