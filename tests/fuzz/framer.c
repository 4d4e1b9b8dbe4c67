/* Three bytes (the form, switches, the size of a piece), and then a file. Its records must be the
 * same whether it comes whole or in pieces. */
#include "tests/fuzz/framer.h"

#include "runtime/formats/decode.h"
#include "runtime/formats/framer.h"
#include "runtime/json/print.h"
#include "tests/fuzz/target.h"

enum { FORM_AT, SWITCHES_AT, PIECE_AT, FILE_AT };
enum {
    SHORT_RECORDS = 1,
    SKIPS_A_LINE = 2,
    IS_UTF16 = 4,
    NAMES_DELIMITER = 8,
    LACKS_HEADER = 16,
    HAS_COMMENTS = 32,
    HAS_NO_QUOTES = 64,
    TRIMS = 128,
};
enum { SHORT_RECORD_BYTES = 24, MAX_PIECE_BYTES = 70, MAX_STEPS_WITHOUT_INPUT = 64 };

/* The byte for the size of a piece chooses one of these too. */
static const char *const names[] = { "input", "input.zip", "input.gz", "input.bz2" };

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
    { .hint = { LR_FROM_LINES, .body_is_xml = true, .body_may_be_column = true } },
    { .hint = { LR_FROM_BLOB } },
    { .hint = { .body_may_be_file = true } },
    { .record_element = "a" },
    { LR_FROM_DEFAULT },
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

typedef struct reading {
    lr_text records;   /* `data` is NULL if the file unpacks to too much to go through */
    lr_buffer dialect; /* what was chosen from the first lines of CSV */
} reading;

static void describe_dialect(const lr_origin *origin, lr_buffer *out)
{
    lr_buffer_clear(out);
    lr_buffer_printf(out, "%u ", origin->column_count);
    lr_buffer_text(out, origin->header);
    lr_buffer_put(out, origin->csv_style && origin->csv_style->has_spaces ? ' ' : ',');
}

static reading read_file(lr_context *cx, const lr_read_options *read_options, const char *name,
                         lr_text file, size_t piece)
{
    lr_context *worker = lr_context_new(read_options->limits);
    lr_framer *framer = NULL;
    require(worker, "out of memory");
    lr_buffer records = lr_scratch(cx);
    lr_batch batch = { 0 };
    reading result = { .dialect = lr_scratch(cx) };
    lr_status status = lr_framer_new(read_options, name, &framer, &cx->fault);
    for (uint32_t steps = 0; status == LR_OK && steps < MAX_STEPS_WITHOUT_INPUT; steps++) {
        if (lr_framer_needs_input(framer))
            steps = 0;
        if (lr_framer_needs_input(framer) && file.length == 0) {
            lr_framer_end(framer);
        } else if (lr_framer_needs_input(framer)) {
            lr_text bytes = lr_text_slice(file, 0, piece < file.length ? piece : file.length);
            file = lr_text_slice(file, bytes.length, file.length);
            require_ok(cx, lr_framer_push(framer, &bytes));
        }
        status = lr_framer_next(framer, &batch, &cx->fault);
        describe_batch(worker, &batch, &records);
        if (batch.count > 0)
            describe_dialect(batch.origin, &result.dialect);
        lr_batch_clear(&batch);
    }
    require(status == LR_OK || status == LR_END || status == LR_IO || status == LR_USAGE,
            "the framer gave the status %d", status);
    lr_batch_release(&batch);
    lr_framer_free(framer);
    lr_context_free(worker);
    if (status != LR_OK)
        result.records = status == LR_END ? lr_buffer_view(&records) : LR_TEXT("a refusal");
    return result;
}

lr_text fuzz_records_of(lr_context *cx, const lr_read_options *read_options, lr_text file,
                        size_t piece)
{
    return read_file(cx, read_options, names[0], file, piece).records;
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
    read_options.lacks_header = choices[SWITCHES_AT] & LACKS_HEADER;
    if (choices[SWITCHES_AT] & HAS_COMMENTS) {
        read_options.comment = LR_TEXT("#");
        read_options.csv.nulls[read_options.csv.null_count++] = LR_TEXT("NA");
    }
    read_options.csv.quoting =
        choices[SWITCHES_AT] & HAS_NO_QUOTES ? LR_QUOTE_NONE : LR_QUOTE_DEFAULT;
    read_options.csv.trims = choices[SWITCHES_AT] & TRIMS;

    /* Parquet is DuckDB's to parse, and loading that would take most of the time. */
    const lr_text file = lr_text_slice(input, FILE_AT, input.length);
    if (memmem(file.data, file.length, "PAR1", strlen("PAR1")))
        return;
    const char *name = names[choices[PIECE_AT] / MAX_PIECE_BYTES];
    const reading whole = read_file(cx, &read_options, name, file, LR_BATCH_BYTES);
    const reading pieces =
        read_file(cx, &read_options, name, file, 1 + choices[PIECE_AT] % MAX_PIECE_BYTES);

    /* A delimiter that was not named is chosen from the lines that have come so far. */
    const bool is_csv =
        lr_is_delimited(read_options.format) || read_options.hint.csv_delimiter.length > 0;
    const bool has_one_dialect =
        read_options.is_start_known &&
        lr_text_equal(lr_buffer_view(&whole.dialect), lr_buffer_view(&pieces.dialect));
    if (whole.records.data && pieces.records.data && (!is_csv || has_one_dialect))
        require_same("reading in pieces", pieces.records, whole.records);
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
        /* The same in zstd, bzip2, xz and a zip. */
        LR_TEXT("\x28\xB5\x2F\xFD\x00\x58\x41\x00\x00\x61\x2C\x62\x0A\x31\x2C\x32\x0A"),
        LR_TEXT("\x42\x5A\x68\x31\x31\x41\x59\x26\x53\x59\xBF\x87\x40\x7F\x00\x00\x03\x59\x00\x00"
                "\x10\x00\x04\x30\x00\x30\x00\x20\x00\x30\xC0\x08\x69\xB2\x88\x23\x27\x8B\xB9\x22"
                "\x9C\x28\x48\x5F\xC3\xA0\x3F\x80"),
        LR_TEXT("\xFD\x37\x7A\x58\x5A\x00\x00\x00\xFF\x12\xD9\x41\x02\x00\x21\x01\x0C\x00\x00\x00"
                "\x8F\x98\x41\x9C\x01\x00\x07\x61\x2C\x62\x0A\x31\x2C\x32\x0A\x00\x00\x01\x18\x08"
                "\x40\xA5\x46\xAC\x06\x72\x9E\x7A\x01\x00\x00\x00\x00\x00\x59\x5A"),
        LR_TEXT("\x50\x4B\x03\x04\x14\x00\x00\x00\x00\x00\x00\x00\x21\x00\x7B\x07\x97\x0A\x08\x00"
                "\x00\x00\x08\x00\x00\x00\x05\x00\x00\x00\x61\x2E\x63\x73\x76\x61\x2C\x62\x0A\x31"
                "\x2C\x32\x0A\x50\x4B\x01\x02\x14\x03\x14\x00\x00\x00\x00\x00\x00\x00\x21\x00\x7B"
                "\x07\x97\x0A\x08\x00\x00\x00\x08\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00\x00"
                "\x00\x00\x00\x80\x01\x00\x00\x00\x00\x61\x2E\x63\x73\x76\x50\x4B\x05\x06\x00\x00"
                "\x00\x00\x01\x00\x01\x00\x33\x00\x00\x00\x2B\x00\x00\x00\x00\x00"),
        LR_TEXT("<?xml version='1.0' encoding='latin1'?>\n<!-- c -->\n<a>\n<a "
                "b='>'/><![CDATA[\xE9]]>\n</a>\n<a>\n<a>1</a>\n"),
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
