/* A delimiter, and then CSV, which is read in every style. Fields must come back the same after
 * they are quoted, and a line to start from must be one that the text has. */
#include "runtime/formats/csv/line_role.h"
#include "runtime/formats/csv/preamble.h"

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

static void describe_records(lr_context *cx, const lr_csv_dialect *dialect, lr_text text,
                             lr_buffer *out)
{
    const lr_text delimiter = dialect->delimiter;
    /* Quoting cannot be undone in a style that has none. */
    lr_csv_style quoting = dialect->style;
    quoting.quoting = LR_QUOTE_DOUBLE;
    while (text.length > 0) {
        lr_csv_fields record;
        if (lr_csv_split_as(cx, text, delimiter, &dialect->style, &record) != LR_OK) {
            lr_buffer_string(out, cx->fault.message);
            return;
        }
        require(record.end > 0 && record.end <= text.length, "a record ends at %zu", record.end);
        text = lr_text_slice(text, record.end, text.length);
        const lr_text line = quoted(cx, record, delimiter);
        require_ok(cx, lr_csv_split_as(cx, line, delimiter, &quoting, &record));
        require_same("reading quoted fields", quoted(cx, record, delimiter), line);
        for (uint32_t i = 0; i < record.count; i++)
            require(lr_csv_was_quoted(line, record.fields[i]), "a field has lost its quotes");
        lr_buffer_text(out, line);
        lr_buffer_put(out, '\n');
    }
}

static void describe_start(lr_context *cx, const lr_csv_dialect *dialect, lr_text text,
                           lr_buffer *out)
{
    lr_csv_sample sample;
    if (lr_csv_read_sample(cx, dialect, text, &sample) != LR_OK || sample.count == 0)
        return;
    const uint32_t start = lr_csv_find_table(&sample, (lr_preamble_search){ 0 });
    require(start < sample.count, "the table starts after the last line");
    const char *line = sample.lines[start].text.data;
    require(line == text.data || lr_is_line_end(line[-1]), "the table starts within a line");
    lr_buffer_printf(out, "%u %d\n", start, lr_csv_line_role(&sample, start));
}

static void describe(lr_context *cx, lr_text input, lr_buffer *out)
{
    static const lr_csv_style styles[] = {
        { LR_QUOTE_DEFAULT },
        { LR_QUOTE_NONE },
        { .trims = true },
        { .has_spaces = true },
    };
    const lr_text delimiter = lr_text_slice(input, 0, lr_utf8_offset(input, 1));
    const lr_text text = lr_text_slice(input, delimiter.length, input.length);
    for (size_t i = 0; i < LR_COUNT(styles); i++) {
        const lr_csv_dialect dialect = { delimiter, LR_TEXT("#"), styles[i] };
        describe_records(cx, &dialect, text, out);
        describe_start(cx, &dialect, text, out);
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
    if (!memmem(example.recipe.data, example.recipe.length, "csv", strlen("csv")))
        return;
    fuzz_seed_strings(cx, example, LR_TEXT(","), consume);
    consume(LR_TEXT(",Account,Savings\n# note\n\nDate, \"Te,xt\", 2020\n2024-01-02, a , $1.50\n"));
}

const fuzz_target fuzz_csv = { "csv", run, seed };
