/* A delimiter, and then CSV. Fields must come back the same after they are quoted. */
#include "runtime/formats/csv/fields.h"

#include "runtime/simd/kernels.h"
#include "runtime/text/utf8.h"
#include "tests/fuzz/target.h"

static lr_text quoted(lr_context *cx, lr_csv_fields record, lr_text delimiter)
{
    lr_buffer line = lr_scratch(cx);
    for (uint32_t i = 0; i < record.count; i++) {
        const lr_text field = lr_chars(record.fields[i]);
        require(cx->kernels->is_utf8(field), "a field is not UTF-8");
        if (i > 0)
            lr_buffer_text(&line, delimiter);
        lr_buffer_put(&line, '"');
        for (size_t at = 0; at < field.length; at++) {
            if (field.data[at] == '"')
                lr_buffer_put(&line, '"');
            lr_buffer_put(&line, field.data[at]);
        }
        lr_buffer_put(&line, '"');
    }
    return lr_buffer_view(&line);
}

static void describe(lr_context *cx, lr_text input, lr_buffer *out)
{
    const lr_text delimiter = lr_text_slice(input, 0, lr_utf8_offset(input, 1));
    lr_text text = lr_text_slice(input, delimiter.length, input.length);
    while (text.length > 0) {
        lr_csv_fields record;
        if (lr_csv_split(cx, text, delimiter, &record) != LR_OK) {
            lr_buffer_string(out, cx->fault.message);
            return;
        }
        require(record.end > 0 && record.end <= text.length, "a record ends at %zu", record.end);
        text = lr_text_slice(text, record.end, text.length);
        const lr_text line = quoted(cx, record, delimiter);
        require_ok(cx, lr_csv_split(cx, line, delimiter, &record));
        require_same("reading quoted fields", quoted(cx, record, delimiter), line);
        lr_buffer_text(out, line);
        lr_buffer_put(out, '\n');
    }
}

static void run(lr_context *cx, lr_text input)
{
    if (input.length == 0 || !cx->kernels->is_utf8(input))
        return;
    if (input.data[0] != '"' && input.data[0] != '\r' && input.data[0] != '\n')
        require_kernels_agree(cx, input, describe);
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    if (memmem(example.recipe.data, example.recipe.length, "csv", strlen("csv")))
        fuzz_seed_strings(cx, example, LR_TEXT(","), consume);
}

const fuzz_target fuzz_csv = { "csv", run, seed };
