/* Each sink's rows are compared in order, and so are the rejections. */
#include "runtime/base/vector.h"
#include "tools/test/run_case.h"

/* Those lines of a list that have one key and sink. */
typedef struct series {
    const lr_test_line **lines;
    size_t count;
} series;

static bool are_alike(const lr_test_line *a, const lr_test_line *b)
{
    return a->key == b->key && lr_text_equal(a->stage, b->stage);
}

static lr_status series_of(lr_arena *arena, const lr_test_lines *all, const lr_test_line *like,
                           series *out)
{
    *out = (series){ LR_NEW_ARRAY(arena, const lr_test_line *, all->count) };
    if (!out->lines)
        return LR_NOMEM;
    for (size_t i = 0; i < all->count; i++)
        if (are_alike(&all->items[i], like))
            out->lines[out->count++] = &all->items[i];
    return LR_OK;
}

/* NULL if the line does not hold JSON. */
static const lr_json *json_of(lr_context *cx, const lr_test_line *line)
{
    const lr_json *node = NULL;
    return lr_json_parse(cx, line->value, LR_JSON_STRICT, &node) == LR_OK ? node : NULL;
}

static lr_text spell(lr_context *cx, const lr_json *node)
{
    lr_buffer text = lr_scratch(cx);
    if (node)
        lr_json_write(cx, node, LR_JSON_PLAIN, &text);
    return node ? lr_buffer_view(&text) : LR_TEXT("nothing");
}

/* Rows may be spaced and escaped otherwise. A rejection may stop at any of its colons. */
static bool agree(lr_context *cx, const lr_test_line *expected, const lr_test_line *actual)
{
    lr_context_next_record(cx);
    if (lr_text_equal(expected->value, actual->value))
        return true;
    if (expected->key == LR_KEY_REJECTED)
        return lr_text_starts_with(actual->value, expected->value) &&
               actual->value.data[expected->value.length] == ':';
    const lr_json *wanted = json_of(cx, expected);
    return wanted && lr_text_equal(spell(cx, wanted), spell(cx, json_of(cx, actual)));
}

static void write_column(lr_context *cx, lr_text name, const lr_json *wanted, const lr_json *got,
                         lr_buffer *out)
{
    const lr_text before = spell(cx, wanted);
    const lr_text after = spell(cx, got);
    if (!lr_text_equal(before, after))
        lr_buffer_printf(out, "    %.*s: expected %.*s, got %.*s\n", LR_SHOW(name), LR_SHOW(before),
                         LR_SHOW(after));
}

static void write_columns(lr_context *cx, const lr_test_line *expected, const lr_test_line *actual,
                          lr_buffer *out)
{
    const lr_json *wanted = json_of(cx, expected);
    const lr_json *got = json_of(cx, actual);
    if (!wanted || !got || wanted->kind != LR_JSON_OBJECT || got->kind != LR_JSON_OBJECT)
        return;
    for (uint32_t i = 0; i < wanted->length; i++) {
        const lr_json_member *column = &wanted->members[i];
        write_column(cx, column->key, &column->value, lr_json_get(got, column->key), out);
    }
    for (uint32_t i = 0; i < got->length; i++)
        if (!lr_json_get(wanted, got->members[i].key))
            write_column(cx, got->members[i].key, NULL, &got->members[i].value, out);
}

static void write_marked(char mark, const lr_test_line *line, lr_buffer *out)
{
    lr_buffer_printf(out, "  %c %.*s\n", mark, (int)line->text.length, line->text.data);
}

/* Where two lines disagree and one series has more left, its line is taken to be the extra one. */
static void write_difference(lr_context *cx, series expected, series actual, lr_buffer *out)
{
    for (size_t e = 0, a = 0; e < expected.count || a < actual.count;) {
        const size_t expected_left = expected.count - e;
        const size_t actual_left = actual.count - a;
        if (expected_left > 0 && actual_left > 0 && agree(cx, expected.lines[e], actual.lines[a])) {
            e++, a++;
            continue;
        }
        if (expected_left >= actual_left)
            write_marked('-', expected.lines[e++], out);
        if (actual_left >= expected_left)
            write_marked('+', actual.lines[a++], out);
        if (expected_left == actual_left)
            write_columns(cx, expected.lines[e - 1], actual.lines[a - 1], out);
    }
}

static lr_status compare_all(lr_context *cx, const lr_test_lines *const sides[2], lr_buffer *out)
{
    const lr_test_line **done = NULL;
    size_t done_count = 0;
    uint32_t done_capacity = 0;
    for (size_t i = 0; i < sides[0]->count + sides[1]->count; i++) {
        const lr_test_line *line =
            i < sides[0]->count ? &sides[0]->items[i] : &sides[1]->items[i - sides[0]->count];
        bool is_new = lr_is_expectation(line);
        for (size_t j = 0; is_new && j < done_count; j++)
            is_new = !are_alike(line, done[j]);
        if (!is_new)
            continue;
        LR_TRY(LR_APPEND(&cx->lasting, done, done_count, done_capacity, line));
        series expected;
        series actual;
        LR_TRY(series_of(&cx->lasting, sides[0], line, &expected));
        LR_TRY(series_of(&cx->lasting, sides[1], line, &actual));
        write_difference(cx, expected, actual, out);
    }
    return lr_buffer_status(out);
}

lr_status lr_compare_lines(const lr_test_lines *expected, const lr_test_lines *actual,
                           lr_buffer *difference)
{
    lr_context *cx = lr_context_new(NULL);
    const lr_status status =
        cx ? compare_all(cx, (const lr_test_lines *const[]){ expected, actual }, difference)
           : LR_NOMEM;
    lr_context_free(cx);
    return status;
}
