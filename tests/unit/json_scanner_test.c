/* The scanner of every kernel, the tree parser and jansson must agree on valid and broken JSON. */
#include "runtime/formats/encoder.h"
#include "runtime/json/document.h"
#include "runtime/json/print.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "tests/unit/support.h"

#include <jansson.h>
#include <stdlib.h>

enum { ROUNDS = 12000, ALIGNMENTS = 64 };

typedef struct maker {
    uint64_t seed;
    bool is_spaced;
    lr_buffer text;
} maker;

static void put(maker *m, const char *token)
{
    static const char *const blanks[] = { "", "", " ", "\n", "\t \r", "                    " };
    lr_buffer_string(&m->text, token);
    if (m->is_spaced)
        lr_buffer_string(&m->text, PICK(&m->seed, blanks));
}

static void make_string(maker *m)
{
    static const char *const pieces[] = { "a",
                                          "d8",
                                          "u",
                                          "é",
                                          "🚀",
                                          "{[:,]}",
                                          "\\\"",
                                          "\\\\",
                                          "\\\\\\\\",
                                          "\\/",
                                          "\\n",
                                          "\\t",
                                          "\\u00e9",
                                          "\\uD7FF",
                                          "\\ud83d\\uDE80",
                                          "\\udbff\\udc00",
                                          "some longer plain text " };
    lr_buffer_put(&m->text, '"');
    for (uint32_t count = random_below(&m->seed, random_below(&m->seed, 5) ? 4 : 30); count > 0;
         count--)
        lr_buffer_string(&m->text, PICK(&m->seed, pieces));
    put(m, "\"");
}

static void make_container(maker *m, bool is_object, uint32_t depth);

static void make_value(maker *m, uint32_t depth)
{
    static const char *const scalars[] = { "null",
                                           "true",
                                           "false",
                                           "0",
                                           "-0",
                                           "7",
                                           "-12",
                                           "1.50",
                                           "0.5e-3",
                                           "1E+9",
                                           "1300000000000000001" };
    const uint32_t kind = random_below(&m->seed, depth > 0 ? 7 : 4);
    if (kind < 2)
        put(m, PICK(&m->seed, scalars));
    else if (kind < 4)
        make_string(m);
    else
        make_container(m, kind > 4, depth - 1);
}

static void make_container(maker *m, bool is_object, uint32_t depth)
{
    static const char *const keys[] = { "\"a\"",
                                        "\"A\"",
                                        "\"\\u0061\"",
                                        "\"b\"",
                                        "\"a_b\"",
                                        "\"\"",
                                        "\"c\"",
                                        "\"d\"",
                                        "\"a key that is longer than thirty-two bytes\"",
                                        "\"a key that is longer than thirty-two bites\"" };
    put(m, is_object ? "{" : "[");
    for (uint32_t count = random_below(&m->seed, 5); count > 0; count--) {
        if (is_object) {
            put(m, PICK(&m->seed, keys));
            put(m, ":");
        }
        make_value(m, depth);
        put(m, count > 1 ? "," : "");
    }
    put(m, is_object ? "}" : "]");
}

static void damage(maker *m)
{
    static const char bytes[] = "\"\\{}[]:, \n\x01\x0C\x1Au0d9-.enx";
    const size_t at = random_below(&m->seed, (uint32_t)m->text.length);
    if ((uint8_t)m->text.data[at] >= 0x80)
        return;
    if (random_below(&m->seed, 3) > 0)
        m->text.data[at] = bytes[random_below(&m->seed, sizeof bytes - 1)];
    else
        memmove(m->text.data + at, m->text.data + at + 1, --m->text.length - at);
}

/* A first member of each length in turn puts what follows at every alignment. */
static lr_text make_document(maker *m, uint32_t round, bool may_be_broken)
{
    m->text = lr_scratch(cx);
    m->is_spaced = random_below(&m->seed, 3) == 0;
    lr_buffer_printf(&m->text, "{\"pad\":\"%*s\",\"doc\":", (int)(round % ALIGNMENTS), "");
    make_container(m, round % 3 > 0, 3);
    lr_buffer_put(&m->text, '}');
    for (uint32_t count = may_be_broken ? random_below(&m->seed, 3) : 0; count > 0; count--)
        damage(m);
    char *exact = malloc(m->text.length);
    expect(exact && lr_arena_defer(&cx->arena, free, exact) == LR_OK, "out of memory");
    return (lr_text){ memcpy(exact, m->text.data, m->text.length), m->text.length };
}

static json_t *ask_jansson(lr_text text, json_error_t *error)
{
    return json_loadb(text.data, text.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, error);
}

static void expect_same_json(lr_value value, const json_t *wanted, lr_text source)
{
    lr_buffer printed = lr_scratch(cx);
    expect_ok(lr_json_write_value(cx, value, &printed));
    json_t *got = ask_jansson(lr_buffer_view(&printed), NULL);
    expect(json_equal(got, wanted), "%.*s became %.*s", (int)source.length, source.data,
           (int)printed.length, printed.data);
    json_decref(got);
}

/* The scanner leaves such numbers to the tree parser. */
static bool has_long_exponent(lr_text text)
{
    for (size_t at = 0; at + 3 < text.length; at++) {
        const char *digits = text.data + at + 1;
        if (strchr("eE+", text.data[at]) && lr_is_digit(digits[0]) && lr_is_digit(digits[1]) &&
            lr_is_digit(digits[2]))
            return true;
    }
    return false;
}

static void for_each_kernel(void (*check)(lr_text), bool may_be_broken)
{
    for (size_t i = 0; i < LR_COUNT(kernel_names); i++) {
        cx->kernels = lr_kernels_named(kernel_names[i]);
        maker m = { .seed = 7 };
        for (uint32_t round = 0; cx->kernels && round < ROUNDS; round++) {
            check(make_document(&m, round, may_be_broken));
            lr_context_next_record(cx);
        }
    }
}

static void check_against_jansson(lr_text text)
{
    json_error_t error;
    json_t *wanted = ask_jansson(text, &error);
    if (!wanted && (json_error_code(&error) == json_error_numeric_overflow ||
                    json_error_code(&error) == json_error_null_byte_in_key))
        return;
    const lr_json *tree = NULL;
    const bool is_parsed = lr_json_parse_unindexed(cx, text, LR_JSON_STRICT, &tree) == LR_OK;
    lr_value lazy;
    expect_ok(
        lr_json_index(cx, lr_text_trim(text).length == text.length ? text : LR_TEXT(""), &lazy));
    const bool is_indexed = lazy.type == LR_LAZY_CONTAINER;
    const bool may_decline = has_long_exponent(text) || lr_text_trim(text).length < text.length;
    expect(is_parsed == (wanted != NULL) && (is_indexed == is_parsed || (is_parsed && may_decline)),
           "%s %d, tree %d, jansson %d on %.*s", cx->kernels->name, is_indexed, is_parsed,
           wanted != NULL, (int)text.length, text.data);
    if (is_parsed)
        expect_same_json(lr_json_value(tree), wanted, text);
    if (is_indexed) {
        expect_same_json(lazy, wanted, text);
        expect_ok(lr_value_resolve(cx, &lazy));
        expect_same_json(lazy, wanted, text);
    }
    json_decref(wanted);
}

START_TEST(all_agree_on_what_is_json)
{
    for_each_kernel(check_against_jansson, true);
}
END_TEST

START_TEST(only_whole_words_are_literals)
{
    static const char *const texts[] = { "[alse]",  "[galse]", "[ffalse]", "[nnull]", "[rue]",
                                         "[xtrue]", "[~rue]",  "[00]",     "[01]",    "[1 2]" };
    for (size_t i = 0; i < LR_COUNT(texts); i++) {
        lr_value lazy;
        expect_ok(lr_json_index(cx, lr_text_of(texts[i]), &lazy));
        expect(lazy.type == LR_NULL, "%s was taken", texts[i]);
    }
}
END_TEST

START_TEST(half_a_surrogate_pair_is_noticed_at_the_very_end)
{
    for (int padding = 0; padding < 2 * ALIGNMENTS; padding++) {
        lr_value lazy;
        expect_ok(lr_json_index(
            cx, lr_text_of(lr_arena_printf(&cx->arena, "[\"%*s\\ud83d\"]", padding, "")), &lazy));
        ck_assert_int_eq(lazy.type, LR_NULL);
    }
}
END_TEST

static lr_text spread_and_encode(lr_value object, int64_t depth)
{
    lr_row row = lr_row_empty(cx);
    lr_column column = { .text = LR_TEXT("v") };
    expect_ok(lr_row_add_named(cx, &row, LR_TEXT("V_DOC_b"), lr_int(1)));
    expect_ok(lr_json_spread_value(cx, &(lr_json_spreader){ 0 }, &row, &column, object, depth));
    lr_buffer typed = lr_scratch(cx);
    expect_ok(lr_typed_encoder.encode(&lr_typed_encoder, cx, &row, &typed));
    return lr_buffer_view(&typed);
}

static void check_spreading(lr_text text)
{
    const lr_json *tree = NULL;
    expect_ok(lr_json_parse_unindexed(cx, text, LR_JSON_STRICT, &tree));
    lr_value lazy;
    expect_ok(lr_json_index(cx, text, &lazy));
    const int64_t depth = (int64_t)(text.length % 6);
    const lr_text wanted = spread_and_encode(lr_json_value(tree), depth);
    const lr_text got = spread_and_encode(lazy, depth);
    expect(lr_text_equal(got, wanted), "%s gave %.*s, not %.*s", cx->kernels->name, (int)got.length,
           got.data, (int)wanted.length, wanted.data);
}

START_TEST(lazy_values_spread_as_trees_do)
{
    for_each_kernel(check_spreading, false);
}
END_TEST

START_TEST(nesting_stops_at_the_limit)
{
    cx->limits.depth = 3;
    lr_row row;
    expect_ok(lr_json_read_row(cx, LR_TEXT("{\"a\":[[1]]}"), &row));
    ck_assert_int_eq(lr_json_read_row(cx, LR_TEXT("{\"a\":[[[]]]}"), &row), LR_REJECT);
    ck_assert_int_eq(cx->fault.code, LR_FAULT_LIMIT);
}
END_TEST

SUITE(json_scanner, only_whole_words_are_literals, half_a_surrogate_pair_is_noticed_at_the_very_end,
      all_agree_on_what_is_json, lazy_values_spread_as_trees_do, nesting_stops_at_the_limit)
