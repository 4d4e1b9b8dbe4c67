/* Packed rows, and the keys that operators compare. */
#include "runtime/engine/operators/key.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/json/print.h"
#include "runtime/json/spread.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"
#include "tests/unit/support.h"

#include <math.h>

static lr_value decimal(const char *text)
{
    const lr_decimal *parsed = NULL;
    expect_ok(lr_decimal_parse(cx, lr_text_of(text), &parsed));
    return lr_decimal_value(parsed);
}

static const char *json_of(const lr_row *row)
{
    lr_buffer json = lr_scratch(cx);
    expect_ok(lr_json_write_row(cx, row, &json));
    return lr_arena_copy(&cx->arena, lr_buffer_view(&json));
}

static lr_row row_of_every_type(void)
{
    static lr_zone zone;
    static lr_row inner;
    static lr_value items[2];
    static lr_map map = { items, 1 };
    lr_row row;
    lr_value zoned;
    const lr_json *tree = NULL;
    ck_assert(lr_zone_find(LR_TEXT("Asia/Kolkata"), &zone));
    expect_ok(lr_timestamp_at(cx, &zone, -86401, 5, &zoned));
    expect_ok(lr_json_parse(cx, LR_TEXT("[1.50,{\"a\":null,\"b\":\"\\n\"},true]"), LR_JSON_STRICT,
                            &tree));
    expect_ok(lr_json_read_row(cx, LR_TEXT("{\"lazy\":\"\\u00e9\",\"nested\":{\"a\":[1]}}"), &row));
    inner = lr_row_empty(cx);
    expect_ok(lr_row_add_named(cx, &inner, LR_TEXT("x"), zoned));
    items[0] = lr_string(LR_TEXT("k"));
    items[1] = lr_int(-1);
    const lr_value values[] = {
        lr_null(),
        lr_boolean(true),
        { LR_SHORT, .integer = -7 },
        lr_int(INT32_MIN),
        lr_long(INT64_MIN),
        lr_float(0.1F),
        lr_double(-0.0),
        decimal("-12345678901234567890.50"),
        lr_bigint_value(decimal("7").decimal),
        lr_string(LR_TEXT("a\0b")),
        { LR_CHAR, .integer = 'c' },
        lr_bytes(LR_TEXT("\xFF")),
        lr_date(-1),
        lr_time(1),
        lr_datetime(-1, 999999999),
        zoned,
        lr_timestamp(1, 1),
        lr_instant(2, 0),
        { LR_ENUM, .ordinal = 300, .length = 3, .chars = "MAY" },
        lr_json_value(tree),
        lr_sequence(LR_SET, items, 2),
        { LR_MAP, .map = &map },
        { LR_RECORD, .record = &inner },
    };
    for (uint32_t i = 0; i < LR_COUNT(values); i++)
        expect_ok(lr_row_add_numbered(cx, &row, LR_TEXT("v"), i, values[i]));
    return row;
}

START_TEST(a_row_comes_back_as_it_was)
{
    const lr_row row = row_of_every_type();
    lr_buffer packed = lr_scratch(cx);
    lr_row back;
    expect_ok(lr_pack_row(cx, &row, &packed));
    expect_ok(lr_unpack_row(cx, lr_buffer_view(&packed), &back));
    for (uint32_t i = 0; i < lr_row_width(&row); i++) {
        ck_assert_uint_eq(back.cells[i].type, row.cells[i].type);
        ck_assert_uint_eq(back.cells[i].ordinal, row.cells[i].ordinal);
    }
    ck_assert_str_eq(json_of(&back), json_of(&row));
    for (size_t length = 0; length < packed.length; length++)
        ck_assert_int_eq(lr_unpack_row(cx, (lr_text){ packed.data, length }, &back), LR_REJECT);
}
END_TEST

static lr_text key_of(lr_value value)
{
    lr_buffer key = lr_scratch(cx);
    expect_ok(lr_key_add(cx, value, &key));
    return lr_buffer_view(&key);
}

START_TEST(keys_sort_as_their_values_do)
{
    const lr_value rising[] = {
        lr_null(),
        lr_boolean(false),
        lr_boolean(true),
        lr_double(-INFINITY),
        decimal("-1e400"),
        lr_long(INT64_MIN),
        lr_int(-11),
        lr_double(-10.5),
        lr_int(-10),
        decimal("-1e-400"),
        lr_int(0),
        lr_double(5e-324),
        lr_float(0.1F),
        decimal("0.11"),
        lr_int(9),
        lr_int(10),
        lr_long(INT64_MAX - 1),
        lr_long(INT64_MAX),
        lr_double(1e127),
        lr_double(INFINITY),
        lr_double(NAN),
        lr_string(LR_TEXT("")),
        lr_string(LR_TEXT("a")),
        lr_string(LR_TEXT("a\0")),
        lr_string(LR_TEXT("a\1")),
        lr_string(LR_TEXT("é")),
        lr_date(-1),
        lr_date(0),
        lr_timestamp(-1, 7),
        lr_timestamp(0, 0),
        lr_timestamp(0, 256),
    };
    for (size_t i = 0; i < LR_COUNT(rising); i++)
        for (size_t j = i + 1; j < LR_COUNT(rising); j++) {
            const lr_text low = key_of(rising[i]);
            const lr_text high = key_of(rising[j]);
            expect(lr_key_compare(low, high) < 0, "%zu is not before %zu", i, j);
            expect(!lr_text_starts_with(high, low), "%zu is the start of %zu", i, j);
        }
}
END_TEST

START_TEST(equal_values_of_any_type_have_one_key)
{
    const lr_value pairs[][2] = {
        { lr_int(200), decimal("2.000E+2") },     { lr_long(200), lr_double(200) },
        { lr_double(-0.0), decimal("0.00") },     { lr_float(0.1F), lr_double(0.1) },
        { lr_timestamp(5, 1), lr_instant(5, 1) }, { lr_null(), lr_json_value(&lr_json_null) },
    };
    for (size_t i = 0; i < LR_COUNT(pairs); i++)
        expect(lr_text_equal(key_of(pairs[i][0]), key_of(pairs[i][1])), "pair %zu differs", i);
}
END_TEST

SUITE(packed, a_row_comes_back_as_it_was, keys_sort_as_their_values_do,
      equal_values_of_any_type_have_one_key)
