#include "tests/unit/support.h"

#include <stdio.h>

static lr_row row_of(const char *first, const char *second)
{
    lr_row row = lr_row_empty(cx);
    expect_ok(lr_row_add_named(cx, &row, lr_text_of(first), lr_int(1)));
    expect_ok(lr_row_add_named(cx, &row, lr_text_of(second), lr_int(2)));
    return row;
}

START_TEST(finding_ignores_case_and_takes_the_first)
{
    const lr_row row = row_of("GRÖẞE", "größe");
    ck_assert_int_eq(lr_row_find_named(cx, &row, LR_TEXT("größe")), 0);
    ck_assert_int_eq(lr_row_find_named(cx, &row, LR_TEXT("grösse")), LR_MISSING);
}
END_TEST

START_TEST(like_rows_share_a_shape_and_others_keep_their_names)
{
    const lr_row first = row_of("a", "b");
    const lr_row other = row_of("a", "c");
    ck_assert_ptr_eq(row_of("a", "b").shape, first.shape);
    expect_text(lr_row_name(&first, 1), "b");
    expect_text(lr_row_name(&other, 1), "c");
}
END_TEST

START_TEST(ever_new_names_do_not_grow_the_table_or_fool_a_cache)
{
    lr_column column = { .text = LR_TEXT("fixed") };
    for (int32_t i = 0; i < 200000; i++) {
        char name[32];
        snprintf(name, sizeof name, "key%d", i);
        const lr_row row = i % 2 ? row_of(name, "fixed") : row_of("fixed", name);
        expect(lr_row_find(cx, &row, &column) == i % 2, "record %d", i);
        expect(cx->shapes.arena.held < 12 << 20, "the table holds %zu", cx->shapes.arena.held);
        lr_context_next_record(cx);
    }
    ck_assert_uint_gt(cx->shapes.epoch, 1);
}
END_TEST

START_TEST(a_row_stops_at_the_limit_on_columns)
{
    cx->limits.columns = 2;
    lr_row row = row_of("a", "b");
    ck_assert_int_eq(lr_row_add_named(cx, &row, LR_TEXT("c"), lr_null()), LR_REJECT);
    ck_assert_str_eq(cx->fault.message,
                     "more than 2 columns in a row; --max-columns raises the limit");
}
END_TEST

START_TEST(a_message_is_always_utf8)
{
    lr_fault_set(&cx->fault, LR_FAULT_FAILED, "é%.*s", 1, "é");
    ck_assert_str_eq(cx->fault.message, "é?");
}
END_TEST

SUITE(shape, finding_ignores_case_and_takes_the_first,
      like_rows_share_a_shape_and_others_keep_their_names,
      ever_new_names_do_not_grow_the_table_or_fool_a_cache, a_row_stops_at_the_limit_on_columns,
      a_message_is_always_utf8)
