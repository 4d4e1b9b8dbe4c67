#include "runtime/formats/csv/fields.h"
#include "tests/unit/support.h"

enum { MAX_FIELDS = 40 };

static lr_text random_field(uint64_t *seed)
{
    static const char *const pieces[] = { "a",  "é",  "§",  "¨", ",",
                                          "\"", "\n", "\r", " ", "a longer run of plain text" };
    lr_buffer field = lr_scratch(cx);
    for (uint32_t count = random_below(seed, 5); count > 0; count--)
        lr_buffer_string(&field, pieces[random_below(seed, LR_COUNT(pieces))]);
    return (lr_text){ lr_arena_copy(&cx->arena, lr_buffer_view(&field)), field.length };
}

static void write_field(lr_text field, const char *delimiter, lr_buffer *line)
{
    if (field.length > 0 && field.data[0] != '"' && !strpbrk(field.data, "\r\n") &&
        !strstr(field.data, delimiter)) {
        lr_buffer_text(line, field);
        return;
    }
    lr_buffer_put(line, '"');
    for (size_t at = 0; at < field.length; at++)
        lr_buffer_append(line, field.data[at] == '"' ? "\"\"" : field.data + at,
                         field.data[at] == '"' ? 2 : 1);
    lr_buffer_put(line, '"');
}

START_TEST(what_is_written_reads_back)
{
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 5000; round++) {
        const char *delimiter = (const char *[]){ ",", " ", "§" }[round % 3];
        const uint32_t count = 1 + random_below(&seed, MAX_FIELDS);
        lr_text fields[MAX_FIELDS];
        lr_buffer line = lr_scratch(cx);
        for (uint32_t i = 0; i < count; i++) {
            fields[i] = random_field(&seed);
            lr_buffer_string(&line, i > 0 ? delimiter : "");
            write_field(fields[i], delimiter, &line);
        }
        lr_buffer_string(&line, "\r\n\nnext");
        lr_csv_fields read;
        expect_ok(lr_csv_split(cx, lr_buffer_view(&line), lr_text_of(delimiter), &read));
        expect(read.count == count && read.end == line.length - 4, "round %u", round);
        for (uint32_t i = 0; i < count; i++)
            expect(lr_text_equal(lr_chars(read.fields[i]), fields[i]), "round %u field %u", round,
                   i);
        lr_context_next_record(cx);
    }
}
END_TEST

START_TEST(bad_quotes_and_wide_lines_are_rejected)
{
    lr_csv_fields read;
    ck_assert_int_eq(lr_csv_split(cx, LR_TEXT("a,\"b"), LR_TEXT(","), &read), LR_REJECT);
    ck_assert_str_eq(cx->fault.message, "the quote that starts `\"b` is never closed");
    ck_assert_int_eq(lr_csv_split(cx, LR_TEXT("\"a\"b,c"), LR_TEXT(","), &read), LR_REJECT);
    cx->limits.columns = 3;
    expect_ok(lr_csv_split(cx, LR_TEXT("a,b,c"), LR_TEXT(","), &read));
    ck_assert_int_eq(lr_csv_split(cx, LR_TEXT("a,b,c,"), LR_TEXT(","), &read), LR_REJECT);
    ck_assert_int_eq(cx->fault.code, LR_FAULT_LIMIT);
}
END_TEST

/* A line end after a record makes it irregular, and so takes it through the general splitter. */
START_TEST(regular_records_split_as_any_other_does)
{
    static const char *const pieces[] = { ",",
                                          ",",
                                          ",",
                                          ",",
                                          "a",
                                          "\"",
                                          " ",
                                          ",\"\",",
                                          ",\"x,y\",",
                                          "é",
                                          ",\"\n\",",
                                          ",\"a\"\"b\",",
                                          "some longer plain text" };
    uint64_t seed = 4;
    uint32_t regular_count = 0;
    for (uint32_t round = 0; round < 30000; round++) {
        lr_context_next_record(cx);
        use_random_kernels(&seed);
        lr_buffer line = lr_scratch(cx);
        for (uint32_t count = 1 + random_below(&seed, MAX_FIELDS); count > 0; count--)
            lr_buffer_string(&line, PICK(&seed, pieces));
        lr_buffer_put(&line, '\n');
        const lr_text text = { line.data, line.length - 1 };
        lr_regular_record record;
        if (!lr_csv_find_regular(cx, text, LR_TEXT(","), &record))
            continue;
        regular_count++;
        lr_csv_fields got;
        lr_csv_fields wanted;
        expect_ok(lr_csv_split(cx, text, LR_TEXT(","), &got));
        expect_ok(lr_csv_split(cx, lr_buffer_view(&line), LR_TEXT(","), &wanted));
        expect(got.count == wanted.count, "round %u", round);
        for (uint32_t i = 0; i < got.count; i++)
            expect(lr_text_equal(lr_chars(got.fields[i]), lr_chars(wanted.fields[i])) &&
                       lr_csv_was_quoted(text, got.fields[i]) ==
                           lr_csv_was_quoted(text, wanted.fields[i]),
                   "round %u field %u", round, i);
    }
    ck_assert_uint_gt(regular_count, 5000);
}
END_TEST

START_TEST(a_record_may_have_more_fields_than_a_regular_one)
{
    static char commas[LR_MAX_REGULAR_FIELDS + 130];
    memset(commas, ',', sizeof commas);
    for (size_t length = LR_MAX_REGULAR_FIELDS - 130; length <= sizeof commas; length++) {
        lr_csv_fields read;
        expect_ok(lr_csv_split(cx, (lr_text){ commas, length }, LR_TEXT(","), &read));
        ck_assert_uint_eq(read.count, length + 1);
    }
}
END_TEST

SUITE(csv_split, regular_records_split_as_any_other_does,
      a_record_may_have_more_fields_than_a_regular_one, what_is_written_reads_back,
      bad_quotes_and_wide_lines_are_rejected)
