/* Three bytes (the form, switches, the size of a piece), and then a file. Its records must be the
 * same whether it comes whole or in pieces. */
#include "runtime/formats/framer.h"

#include "runtime/formats/decode.h"
#include "runtime/json/print.h"
#include "tests/fuzz/target.h"

enum { FORM_AT, SWITCHES_AT, PIECE_AT, FILE_AT };
enum { SHORT_RECORDS = 1, SKIPS_A_LINE = 2, IS_UTF16 = 4, NAMES_DELIMITER = 8 };
enum { SHORT_RECORD_BYTES = 24, MAX_PIECE_BYTES = 70 };

static const lr_read_options readings[] = {
    { LR_FROM_LINES },
    { LR_FROM_BLOB },
    { LR_FROM_JSONL },
    { LR_FROM_JSON },
    { LR_FROM_CSV },
    { LR_FROM_TSV },
    { LR_FROM_MESSAGE },
    { LR_FROM_ERRORS },
    { .hint = { LR_FROM_LINES, .body_is_json = true } },
    { .hint = { LR_FROM_LINES, .csv_delimiter = { ",", 1 } } },
    { .hint = { LR_FROM_LINES, .csv_delimiter = { ";", 1 }, .csv_has_header = true } },
};

static void describe_batch(lr_context *worker, const lr_batch *batch, lr_buffer *out)
{
    if (batch->count == 0)
        return;
    lr_decoder decoder = lr_decoder_for(worker, batch, false);
    for (size_t i = 0; i < batch->count; i++) {
        const lr_record *record = &batch->records[i];
        lr_buffer_printf(out, "\n%zu: ", (size_t)batch->first_record + i);
        if (record->early_result && record->early_result->is_truncated)
            lr_buffer_printf(out, "%zu bytes at %zu: ", (size_t)record->early_result->length,
                             (size_t)record->early_result->offset);
        else if (record->early_result != &lr_early_result_filtered)
            lr_buffer_text(out, record->bytes);
        lr_context_next_record(worker);
        lr_row row;
        lr_status status = lr_decode(&decoder, record, &row);
        if (status == LR_OK)
            status = lr_json_write_row(worker, &row, out);
        if (status == LR_REJECT)
            lr_buffer_string(out, worker->fault.message);
    }
}

static lr_text records_of(lr_context *cx, const lr_read_options *read_options, lr_text file,
                          size_t piece)
{
    lr_context *worker = lr_context_new(read_options->limits);
    lr_framer *framer = NULL;
    require(worker, "out of memory");
    require_ok(cx, lr_framer_new(read_options, "input", &framer, &cx->fault));
    lr_buffer records = lr_scratch(cx);
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK) {
        if (lr_framer_needs_input(framer) && file.length == 0) {
            lr_framer_end(framer);
        } else if (lr_framer_needs_input(framer)) {
            lr_text bytes = lr_text_slice(file, 0, piece < file.length ? piece : file.length);
            file = lr_text_slice(file, bytes.length, file.length);
            require_ok(cx, lr_framer_push(framer, &bytes));
        }
        status = lr_framer_next(framer, &batch, &cx->fault);
        describe_batch(worker, &batch, &records);
        lr_batch_clear(&batch);
    }
    require(status == LR_END || status == LR_IO, "the framer gave the status %d", status);
    lr_batch_release(&batch);
    lr_framer_free(framer);
    lr_context_free(worker);
    return status == LR_END ? lr_buffer_view(&records) : LR_TEXT("a refusal");
}

static void run(lr_context *cx, lr_text input)
{
    if (input.length < FILE_AT)
        return;
    const uint8_t *choices = (const uint8_t *)input.data;
    lr_limits limits = fuzz_limits;
    lr_read_options read_options = readings[choices[FORM_AT] % LR_COUNT(readings)];
    read_options.limits = &limits;
    if (choices[SWITCHES_AT] & SHORT_RECORDS)
        limits.record_bytes = limits.blob_bytes = SHORT_RECORD_BYTES;
    if (choices[SWITCHES_AT] & SKIPS_A_LINE)
        read_options.skip_lines = 1;
    if (choices[SWITCHES_AT] & IS_UTF16)
        read_options.encoding = "utf-16";
    if (choices[SWITCHES_AT] & NAMES_DELIMITER) {
        read_options.delimiter = read_options.format == LR_FROM_TSV ? LR_TEXT("§") : LR_TEXT(",");
        read_options.is_start_known = true;
    }

    const lr_text file = lr_text_slice(input, FILE_AT, input.length);
    const lr_text whole = records_of(cx, &read_options, file, LR_BATCH_BYTES);
    const lr_text pieces =
        records_of(cx, &read_options, file, 1 + choices[PIECE_AT] % MAX_PIECE_BYTES);

    /* A delimiter that was not named is chosen from the lines that have come so far. */
    const bool is_csv =
        lr_is_delimited(read_options.format) || read_options.hint.csv_delimiter.length > 0;
    if (!is_csv || read_options.is_start_known)
        require_same("reading in pieces", pieces, whole);
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    const lr_text files[] = {
        LR_TEXT("\xEF\xBB\xBFn,\"b c\"\r\n1,\"x\"\"\ny\"\r\n\r\n2,3"),
        LR_TEXT("[\n {\"a\": \"\\\"\"},\n {\"b\": [1]}\n]\n"),
        LR_TEXT("{\"input\":\"1;2\",\"from\":\"csv\",\"delimiter\":\";\",\"header\":\"a;b\"}\n"
                "{\"input_base64\":\"/w==\",\"from\":\"message\",\"message_id\":\"1\","
                "\"attributes\":{\"k\":\"v\"},\"published_micros\":1,\"truncated\":false}\n"),
        /* `a,b` and `1,2` in gzip. */
        LR_TEXT("\x1F\x8B\x08\0\0\0\0\0\0\x03\x4B\xD4\x49\xE2\x32\xD4\x31\xE2\x02\0"
                "\x7B\x07\x97\x0A\x08\0\0\0"),
    };
    if (!lr_text_starts_with(example.recipe, LR_TEXT("parse-as-")))
        return;
    for (size_t i = 0; i <= LR_COUNT(files); i++) {
        const size_t variety = example.recipe.length + example.records.length + i;
        const char choices[FILE_AT] = { (char)variety, variety % 2 ? NAMES_DELIMITER : 0 };
        lr_buffer input = lr_scratch(cx);
        lr_buffer_append(&input, choices, FILE_AT);
        lr_buffer_text(&input, i < LR_COUNT(files) ? files[i] : example.records);
        consume(lr_buffer_view(&input));
    }
}

const fuzz_target fuzz_framer = { "framer", run, seed };
