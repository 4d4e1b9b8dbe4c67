#include "runtime/formats/framer.h"
#include "tests/unit/support.h"

enum { ROUNDS = 1500, MAX_PIECES = 60, SMALL_LIMIT = 12 };

static void list_records(const lr_batch *batch, lr_buffer *listing)
{
    for (size_t i = 0; i < batch->count; i++) {
        const lr_record *record = &batch->records[i];
        lr_buffer_printf(listing, "%zu:", (size_t)batch->first_record + i);
        if (record->early_result && record->early_result->is_truncated)
            lr_buffer_printf(listing, "@%zu", (size_t)record->early_result->offset);
        else
            lr_buffer_text(listing, record->bytes);
        lr_buffer_put(listing, '|');
    }
}

/* Lists the records of a text that is pushed in pieces of that size. */
static lr_text frame(const lr_read_options *read_options, lr_text text, size_t piece_size)
{
    lr_buffer listing = lr_scratch(cx);
    lr_batch batch = { 0 };
    lr_framer *framer = NULL;
    lr_status status = lr_framer_new(read_options, "test", &framer, &cx->fault);
    while (status == LR_OK) {
        lr_text piece = { text.data, text.length < piece_size ? text.length : piece_size };
        if (lr_framer_needs_input(framer) && text.length == 0) {
            lr_framer_end(framer);
        } else if (lr_framer_needs_input(framer)) {
            text = lr_text_slice(text, piece.length, text.length);
            expect_ok(lr_framer_push(framer, &piece));
        }
        status = lr_framer_next(framer, &batch, &cx->fault);
        list_records(&batch, &listing);
        lr_batch_clear(&batch);
    }
    expect(status == LR_END, "%s", cx->fault.message);
    lr_batch_release(&batch);
    lr_framer_free(framer);
    return lr_buffer_view(&listing);
}

static lr_text random_text(uint64_t *seed)
{
    static const char *const pieces[] = { "a", "bcdef", ",", "\"", "\"\"", "\n", "\r\n",
                                          " ", "{",     "}", "[",  "]",    "\\", "é" };
    lr_buffer text = lr_scratch(cx);
    lr_buffer_string(&text, random_below(seed, 2) ? "\xef\xbb\xbf" : "");
    for (uint32_t count = random_below(seed, MAX_PIECES); count > 0; count--)
        lr_buffer_string(&text, pieces[random_below(seed, LR_COUNT(pieces))]);
    return lr_buffer_view(&text);
}

START_TEST(records_do_not_depend_on_how_bytes_arrive)
{
    lr_limits small = lr_default_limits;
    small.record_bytes = SMALL_LIMIT;
    const lr_input_hint csv = { .format = LR_FROM_LINES, .csv_delimiter = LR_TEXT(",") };
    const lr_read_options readings[] = {
        { .format = LR_FROM_LINES, .skip_lines = 1 },
        { .format = LR_FROM_LINES, .limits = &small },
        { .format = LR_FROM_JSON },
        { .format = LR_FROM_BLOB },
        { .hint = csv },
        { .hint = csv, .limits = &small },
        { .hint = { .format = LR_FROM_LINES, .body_is_json = true } },
    };
    uint64_t seed = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        lr_context_next_record(cx);
        const lr_read_options *read_options = &readings[round % LR_COUNT(readings)];
        const lr_text text = random_text(&seed);
        const lr_text whole = frame(read_options, text, SIZE_MAX);
        const lr_text pieces = frame(read_options, text, 1 + random_below(&seed, 4));
        expect(lr_text_equal(whole, pieces), "round %u: `%.*s` and `%.*s`", round,
               (int)whole.length, whole.data, (int)pieces.length, pieces.data);
    }
}
END_TEST

START_TEST(marks_may_arrive_a_byte_at_a_time)
{
    const lr_read_options utf16 = { .format = LR_FROM_LINES, .encoding = "utf-16" };
    expect_text(frame(&utf16, LR_TEXT("\xff\xfe\xe9\0\n\0b\0"), 1), "1:é|2:b|");
    const lr_text packed =
        LR_TEXT("\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0");
    expect_text(frame(&(lr_read_options){ 0 }, packed, 1), "1:a|");
}
END_TEST

SUITE(framer, records_do_not_depend_on_how_bytes_arrive, marks_may_arrive_a_byte_at_a_time)
