/* Parsing and printing, against the C library. */
#include "runtime/number/parse.h"
#include "runtime/number/powers.h"
#include "runtime/number/print.h"
#include "tests/unit/support.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 50000 };

static const char *printed(double number, bool as_float, char *out)
{
    *(as_float ? lr_print_float(out, (float)number) : lr_print_double(out, number)) = '\0';
    return out;
}

static double read_back(const char *text, bool as_float)
{
    return as_float ? strtof(text, NULL) : strtod(text, NULL);
}

static void expect_parsed_as_by_libc(const char *text)
{
    double wide;
    float narrow;
    expect(lr_parse_double(lr_text_of(text), &wide) && lr_parse_float(lr_text_of(text), &narrow),
           "%s is refused", text);
    expect(wide == strtod(text, NULL) && !signbit(wide) == (text[0] != '-'), "%s as a double",
           text);
    expect(narrow == strtof(text, NULL), "%s as a float", text);
}

static int32_t significant_digits(const char *text)
{
    int32_t count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text != '\0' && *text != 'E'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

/* It reads back, one digit fewer does not, and it is the nearest of its length that does. */
static void expect_shortest(double number, bool as_float)
{
    char text[LR_NUMBER_SIZE], other[LR_NUMBER_SIZE];
    if (!isfinite(number) || number == 0)
        return;
    expect(read_back(printed(number, as_float, text), as_float) == number, "%a gives %s", number,
           text);
    expect_parsed_as_by_libc(text);
    const int32_t count = significant_digits(text);
    snprintf(other, sizeof other, "%.*e", count - 1, number);
    expect(read_back(other, as_float) != number || strtold(other, NULL) == strtold(text, NULL),
           "%s is nearer than %s", other, text);
    snprintf(other, sizeof other, "%.*e", count - 2, number);
    expect(count <= 2 || read_back(other, as_float) != number, "%s is shorter than %s", other,
           text);
}

static void expect_round_trip(int64_t number)
{
    char text[LR_NUMBER_SIZE], wanted[LR_NUMBER_SIZE];
    *lr_print_long(text, number) = '\0';
    snprintf(wanted, sizeof wanted, "%" PRId64, number);
    expect(strcmp(text, wanted) == 0, "%s gives %s", wanted, text);
    int64_t read;
    expect(lr_parse_long(lr_text_of(text), &read) && read == number, "%s is misread", text);
    expect(lr_parse_long_in_radix(lr_text_of(text), 10, &read) && read == number,
           "%s is misread in a radix", text);
}

START_TEST(longs_survive_a_round_trip)
{
    uint64_t seed = 1;
    for (int32_t i = 0; i < ROUNDS; i++)
        expect_round_trip((int64_t)random_bits(&seed) >> i % 64);
    for (int32_t exponent = 0; exponent < LR_WORD_DIGITS; exponent++) {
        expect_round_trip((int64_t)lr_power_of_ten(exponent));
        expect_round_trip((int64_t)lr_power_of_ten(exponent) - 1);
    }
    expect_round_trip(INT64_MIN);
    expect_round_trip(INT64_MAX);
}

START_TEST(longs_are_only_a_sign_and_digits_that_fit)
{
    const char *const bad[] = { "",
                                "-",
                                "+",
                                " 1",
                                "1 ",
                                "1.0",
                                "1e3",
                                "--1",
                                "1234567:",
                                "/2345678",
                                "9223372036854775808",
                                "-9223372036854775809",
                                "18446744073709551617" };
    int64_t number;
    for (size_t i = 0; i < LR_COUNT(bad); i++)
        expect(!lr_parse_long(lr_text_of(bad[i]), &number) &&
                   !lr_parse_long_in_radix(lr_text_of(bad[i]), 10, &number),
               "`%s` is accepted", bad[i]);
    ck_assert(lr_parse_long(LR_TEXT("+0000000000000000000000042"), &number) && number == 42);
}

START_TEST(reals_are_laid_out_as_in_java)
{
    const struct {
        double number;
        const char *text;
    } cases[] = {
        { 0, "0.0" },
        { -0.0, "-0.0" },
        { 100, "100.0" },
        { 0.001, "0.001" },
        { 1e7, "1.0E7" },
        { 9999999, "9999999.0" },
        { 0.00099, "9.9E-4" },
        { 2e23, "2.0E23" },
        { 1e23, "1.0E23" },
        { 0.1 + 0.2, "0.30000000000000004" },
        { -0.00123456789012, "-0.00123456789012" },
        { DBL_TRUE_MIN, "4.9E-324" },
        { DBL_MAX, "1.7976931348623157E308" },
        { -NAN, "NaN" },
        { -INFINITY, "-Infinity" },
    };
    char text[LR_NUMBER_SIZE];
    for (size_t i = 0; i < LR_COUNT(cases); i++)
        ck_assert_str_eq(printed(cases[i].number, false, text), cases[i].text);
    ck_assert_str_eq(printed(0.1, true, text), "0.1");
    ck_assert_str_eq(printed(1200, true, text), "1200.0");
    ck_assert_str_eq(printed(FLT_TRUE_MIN, true, text), "1.4E-45");
}

START_TEST(reals_print_their_shortest_digits)
{
    uint64_t seed = 2;
    for (int32_t i = 0; i < ROUNDS; i++) {
        const union {
            uint64_t bits;
            double wide;
            float narrow;
        } any = { random_bits(&seed) };
        expect_shortest(any.wide, false);
        expect_shortest(any.narrow, true);
        expect_shortest((double)(any.bits >> i % 64) / (double)lr_power_of_ten(i % 13), false);
    }
    for (int32_t exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
        const double power = ldexp(1, exponent);
        expect_shortest(power, false);
        expect_shortest(nextafter(power, 0), false);
        expect_shortest((float)power, true);
    }
}

START_TEST(reals_are_rounded_correctly)
{
    uint64_t seed = 3;
    char text[1024];
    for (int32_t i = 0; i < ROUNDS; i++) {
        const uint64_t digits = random_bits(&seed) >> random_below(&seed, 64);
        snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, (int)random_below(&seed, 700) - 360);
        expect_parsed_as_by_libc(text);
        snprintf(text, sizeof text, "-%u.%0*" PRIu64, random_below(&seed, 3), i % 24, digits);
        expect_parsed_as_by_libc(text);
    }
    /* Ties between two doubles, whole and cut short, and with a last digit far away. */
    for (int32_t i = 0; i < ROUNDS / 20; i++) {
        const double low =
            ldexp((double)(random_bits(&seed) >> 11), i % 2 ? i % 9 : i % 2000 - 1100);
        const long double tie = ((long double)low + nextafter(low, INFINITY)) / 2;
        snprintf(text, sizeof text, "%.18Le", tie);
        expect_parsed_as_by_libc(text);
        snprintf(text, sizeof text, "%.900Le", tie);
        expect_parsed_as_by_libc(text);
        strchr(text, 'e')[-1] = '1';
        expect_parsed_as_by_libc(text);
    }
}

START_TEST(reals_follow_javas_grammar)
{
    const struct {
        const char *text;
        double number;
    } good[] = {
        { " 5. ", 5 },
        { "+.5", 0.5 },
        { "1e-3D", 0.001 },
        { "2f", 2 },
        { "0x1.8p1", 3 },
        { "-0Xfp-1f", -7.5 },
        { "-Infinity", -INFINITY },
        { "1e99999999999999999999", INFINITY },
        { "0e99999999999999999999", 0 },
        { "000000000000000000000.", 0 },
    };
    const char *const bad[] = { "",    " ", ".",   "-",    "e5",   "1e",  "1e+", "1.2.3", "1,5",
                                "- 1", "f", "1ff", "0x10", "0xp1", "nan", "inf", "NaNd",  "1_0" };
    double number;
    for (size_t i = 0; i < LR_COUNT(good); i++)
        expect(lr_parse_double(lr_text_of(good[i].text), &number) && number == good[i].number,
               "`%s` is misread", good[i].text);
    for (size_t i = 0; i < LR_COUNT(bad); i++)
        expect(!lr_parse_double(lr_text_of(bad[i]), &number), "`%s` is accepted", bad[i]);
    ck_assert(lr_parse_double(LR_TEXT("-NaN"), &number) && isnan(number));
}

/* Texts of up to eight bytes are read as one word. Leading zeros make one take the general way. */
START_TEST(short_numbers_read_as_long_ones_do)
{
    static const char alphabet[] = "0123456789019../:-e ";
    uint64_t seed = 8;
    for (uint32_t round = 0; round < 4 * ROUNDS; round++) {
        char padded[] = "00000000........";
        const size_t length = 1 + random_below(&seed, 8);
        for (size_t i = 0; i < length; i++)
            padded[8 + i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        const lr_text text = { padded + 8, length };
        const lr_text longer = { padded, 8 + length };
        if (!lr_is_digit(text.data[text.data[0] == '.' && length > 1]))
            continue;
        int64_t wholes[2] = { 0 };
        double reals[2] = { 0 };
        expect(lr_parse_long(text, &wholes[0]) == lr_parse_long(longer, &wholes[1]) &&
                   lr_parse_double(text, &reals[0]) == lr_parse_double(longer, &reals[1]) &&
                   wholes[0] == wholes[1] && reals[0] == reals[1],
               "%.*s", LR_SHOW(text));
    }
    ck_assert(!lr_parse_double(LR_TEXT("."), &(double){ 0 }));
    ck_assert(!lr_parse_double(LR_TEXT(".."), &(double){ 0 }));
}
END_TEST

SUITE(number, short_numbers_read_as_long_ones_do, longs_survive_a_round_trip,
      longs_are_only_a_sign_and_digits_that_fit, reals_are_laid_out_as_in_java,
      reals_print_their_shortest_digits, reals_are_rounded_correctly, reals_follow_javas_grammar)
