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

SUITE(csv_split, what_is_written_reads_back, bad_quotes_and_wide_lines_are_rejected)
