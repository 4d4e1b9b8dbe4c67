/* Records that end at a line end outside quotes. */
#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/splitter.h"

enum { WINDOW_BYTES = 4096, SAMPLE_LINES = 20 };

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static lr_status take_header(lr_framer *framer, lr_record *record)
{
    const lr_input_format format = framer->origin->format;
    if (!record->early_result && lr_is_blank_record(record->bytes, framer->origin->delimiter))
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    if (record->early_result)
        return lr_reject(cx, "its header has %s", record->early_result->message);
    framer->csv.awaits_header = framer->skips_header && framer->read_options.hint.csv_has_header;
    if (framer->skips_header) {
        framer->skips_header = false;
        record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }
    if (lr_is_delimited(format))
        record->early_result = &lr_early_result_filtered;
    LR_TRY(lr_framer_renew_origin(framer, format, framer->origin->delimiter));
    return lr_origin_take_header(framer->origin, cx, record->bytes);
}

static lr_status end_record(lr_framer *framer, lr_batch *batch, size_t end)
{
    lr_csv_scan *csv = &framer->csv;
    const bool has_line_end = end < framer->text.length;
    csv->is_quoted = false;
    csv->first_line_end = 0;
    csv->follows_return = has_line_end && framer->text.data[end] == '\r';
    LR_TRY(lr_framer_cut(framer, batch, end, end + has_line_end));
    return csv->awaits_header ? take_header(framer, &batch->records[batch->count - 1]) : LR_OK;
}

/* A quote that is never closed properly was a stray one, and should cost only its own line. */
static bool can_go_back(const lr_framer *framer, size_t at)
{
    return framer->csv.first_line_end > 0 && framer->dropped_bytes == 0 &&
           at - framer->start <= framer->max_bytes;
}

static lr_status go_back(lr_framer *framer, lr_batch *batch)
{
    return end_record(framer, batch, framer->csv.first_line_end - framer->text_offset);
}

static bool starts_field(const lr_framer *framer, size_t at)
{
    const lr_text delimiter = framer->origin->delimiter;
    return at == framer->start || (at - framer->start >= delimiter.length &&
                                   memcmp(framer->text.data + at - delimiter.length, delimiter.data,
                                          delimiter.length) == 0);
}

static lr_status take_quote(lr_framer *framer, lr_batch *batch, size_t at)
{
    lr_csv_scan *csv = &framer->csv;
    if (!csv->is_quoted) {
        csv->is_quoted = starts_field(framer, at);
        return LR_OK;
    }
    const char *next = at + 1 < framer->text.length ? &framer->text.data[at + 1] : "\n";
    if (*next == '"') {
        framer->scanned++;
        return LR_OK;
    }
    const bool ends_field = (uint8_t)*next <= ' ' || *next == framer->origin->delimiter.data[0];
    if (!ends_field && can_go_back(framer, at))
        return go_back(framer, batch);
    csv->is_quoted = false;
    csv->first_line_end = 0;
    return LR_OK;
}

static lr_status take_mark(lr_framer *framer, lr_batch *batch, size_t at)
{
    lr_csv_scan *csv = &framer->csv;
    const char mark = framer->text.data[at];
    const bool completes_return = csv->follows_return && mark == '\n' && at == framer->start;
    csv->follows_return = false;
    framer->scanned = at + 1;
    if (completes_return)
        framer->start++;
    else if (mark == '"')
        return take_quote(framer, batch, at);
    else if (!csv->is_quoted)
        return end_record(framer, batch, at);
    else if (csv->first_line_end == 0)
        csv->first_line_end = framer->text_offset + at;
    return LR_OK;
}

static lr_status scan_window(lr_framer *framer, lr_batch *batch, size_t end)
{
    uint32_t marks[WINDOW_BYTES + LR_KERNEL_SLACK];
    const size_t from = framer->scanned;
    const lr_text window = lr_text_slice(lr_buffer_view(&framer->text), from, end);
    const size_t count = framer->kernels->find_csv_marks(window, '"', marks);
    for (size_t i = 0; i < count; i++) {
        const size_t at = from + marks[i];
        if (at < framer->scanned)
            continue;
        LR_TRY(take_mark(framer, batch, at));
        if (framer->scanned <= at)
            return LR_OK;
    }
    if (framer->scanned < end)
        framer->scanned = end;
    return LR_OK;
}

static lr_status split_csv(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    /* What a quote means depends on the byte after it. */
    size_t end = framer->text.length;
    if (!framer->is_complete && end > 0 && framer->text.data[end - 1] == '"')
        end--;
    while (!lr_batch_is_full(batch)) {
        const size_t window_end = framer->scanned + WINDOW_BYTES;
        if (framer->scanned < end)
            LR_TRY(scan_window(framer, batch, window_end < end ? window_end : end));
        else if (!framer->is_complete || !lr_framer_has_rest(framer))
            break;
        else
            LR_TRY(can_go_back(framer, end) ? go_back(framer, batch)
                                            : end_record(framer, batch, end));
    }
    return LR_OK;
}

/* Gathers the first lines. False if more should be waited for. */
static bool take_sample(lr_framer *framer, uint32_t min_lines, lr_text *out)
{
    lr_csv_scan *csv = &framer->csv;
    const lr_text text = lr_framer_rest(framer);
    for (size_t i = csv->sampled_bytes; i < text.length && csv->sampled_lines < SAMPLE_LINES; i++) {
        if (i > 0 && is_line_end(text.data[i]) && !is_line_end(text.data[i - 1])) {
            csv->sampled_lines++;
            csv->sample_end = i;
        }
    }
    csv->sampled_bytes = text.length;
    const bool takes_all =
        csv->sampled_lines == 0 || (framer->is_complete && csv->sampled_lines < SAMPLE_LINES);
    *out = takes_all ? text : lr_text_slice(text, 0, csv->sample_end);
    return csv->sampled_lines >= min_lines || framer->is_complete || text.length >= LR_BATCH_BYTES;
}

lr_status lr_start_csv(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    (void)fault;
    const lr_input_format format = framer->origin->format;
    framer->csv.awaits_header =
        lr_is_delimited(format) || framer->read_options.hint.csv_has_header || framer->skips_header;
    lr_text sample;
    if (!take_sample(framer, framer->csv.awaits_header ? 2 : 1, &sample))
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    lr_text delimiter;
    LR_TRY(lr_csv_choose_delimiter(cx, &framer->read_options, format, sample, &delimiter));
    framer->split = split_csv;
    return lr_framer_renew_origin(framer, format, delimiter);
}
