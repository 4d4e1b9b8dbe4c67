/* Records that end at a line end outside quotes.
 *
 * The first line end inside a quoted field becomes the framer's fallback. The field is judged at
 * the end of the line that closes it, at the end of the file, or when no more text may be kept. If
 * its quote was a stray one, the record ends at the fallback and the lines after that are scanned
 * again. Only the last of those can open such a field, or an earlier one would have closed this
 * field, so the time stays linear. */
#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/csv/header.h"
#include "runtime/formats/csv/row.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/splitter.h"

#include <inttypes.h>

enum { WINDOW_BYTES = 4096 };

/* ---- The first records, and comments ---- */

static uint64_t count_records(const lr_framer *framer, const lr_batch *batch)
{
    return framer->next_record - 1 + batch->count;
}

static lr_status take_header(lr_framer *framer, const lr_batch *batch, lr_record *record)
{
    const lr_read_options *read_options = &framer->read_options;
    const lr_text delimiter = framer->origin->delimiter;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    if (record->early_result)
        return lr_reject(cx, "its %s has %s", read_options->lacks_header ? "first row" : "header",
                         record->early_result->message);
    if (framer->skips_header) {
        framer->skips_header = false;
        framer->csv.awaits_header = read_options->hint.csv_has_header;
        record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }
    LR_TRY(lr_framer_renew_origin(framer, framer->format, delimiter));
    const lr_text text = lr_buffer_view(&framer->text);
    const lr_csv_first_record first = {
        .read_options = read_options,
        .line = record->bytes,
        .text = lr_text_slice(text, (size_t)(record->bytes.data - text.data), text.length),
        .lines_before = count_records(framer, batch) - 1,
    };
    const lr_status status =
        lr_origin_take_first_record(framer->origin, cx, &first, &framer->notice);
    framer->csv.awaits_header = status == LR_DROP;
    if (status == LR_DROP || (framer->origin->header.data && !read_options->lacks_header))
        record->early_result = &lr_early_result_filtered;
    return status == LR_DROP ? LR_OK : status;
}

static lr_status examine_record(lr_framer *framer, lr_batch *batch)
{
    lr_csv_scan *csv = &framer->csv;
    const lr_read_options *read_options = &framer->read_options;
    const lr_text delimiter = framer->origin->delimiter;
    lr_record *record = &batch->records[batch->count - 1];
    if (csv->awaits_delimiter_line || lr_csv_is_comment(record->bytes, read_options->comment)) {
        csv->awaits_delimiter_line = false;
        record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }
    if (csv->width.fields > 0 && !csv->awaits_header)
        return LR_OK;
    /* Without a header, even the first row may be one of nulls. */
    const bool is_nulls = read_options->lacks_header && !record->early_result &&
                          lr_csv_is_row_of_nulls(framer->origin, record->bytes);
    if (!record->early_result && !is_nulls && lr_is_blank_record(record->bytes, delimiter)) {
        if (csv->awaits_header)
            record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }
    if (!record->early_result)
        csv->width = lr_csv_width_of(record->bytes, delimiter, &read_options->csv);
    if (csv->awaits_header)
        LR_TRY(take_header(framer, batch, record));
    csv->is_settled =
        csv->width.fields > 0 && !csv->awaits_header && read_options->comment.length == 0;
    return LR_OK;
}

/* ---- Scanning ---- */

static void clear_fallback(lr_framer *framer)
{
    framer->fallback = framer->csv.line_ends = framer->csv.closing_quote = 0;
}

static inline lr_status end_record(lr_framer *framer, lr_batch *batch, size_t end)
{
    lr_csv_scan *csv = &framer->csv;
    const bool has_line_end = end < framer->text.length;
    csv->follows_return = has_line_end && framer->text.data[end] == '\r';
    LR_TRY(lr_framer_cut(framer, batch, end, end + has_line_end));
    return LR_LIKELY(csv->is_settled) ? LR_OK : examine_record(framer, batch);
}

static lr_status go_back(lr_framer *framer, lr_batch *batch)
{
    const size_t end = lr_framer_fallback(framer);
    clear_fallback(framer);
    framer->csv.is_quoted = false;
    return end_record(framer, batch, end);
}

/* The field that holds the fallback, as the text up to `end` shows it. */
static lr_csv_open_field open_field(const lr_framer *framer, size_t end)
{
    const lr_csv_scan *csv = &framer->csv;
    const size_t fallback = lr_framer_fallback(framer);
    const size_t start = lr_framer_is_oversized(framer, fallback) ? fallback : framer->start;
    return (lr_csv_open_field){
        .record = lr_text_slice(lr_buffer_view(&framer->text), start, end),
        .first_line_end = fallback - start,
        .last_line_start = csv->last_line_start - framer->text_offset - start,
        .closing_quote = csv->closing_quote ? csv->closing_quote - framer->text_offset - start : 0,
        .line_ends = csv->line_ends,
        .is_partial = csv->is_quoted || start == fallback,
        .delimiter = framer->origin->delimiter,
        .style = &framer->read_options.csv,
        .width = csv->width,
    };
}

static bool is_stray(const lr_framer *framer, size_t end)
{
    const lr_csv_open_field field = open_field(framer, end);
    return lr_csv_is_stray_quote(&field);
}

/* Lets the field stand as one of several lines. Many writers of TSV quote nothing, so there the
 * file is refused if those lines could as well be rows. */
static lr_status accept_field(lr_framer *framer, const lr_batch *batch, size_t end)
{
    const lr_csv_open_field field = open_field(framer, end);
    clear_fallback(framer);
    if (field.style->quoting != LR_QUOTE_DEFAULT || !lr_text_is(field.delimiter, "\t") ||
        framer->read_options.hint.is_declared || !lr_csv_may_swallow_rows(&field))
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    return lr_reject(cx,
                     "a quote in record %" PRIu64 " makes one field of %" PRIu64
                     " lines that look like rows; say --quote none if quotes are ordinary "
                     "characters in this file, or --quote double if they enclose fields",
                     count_records(framer, batch) + 1, field.line_ends + 1);
}

static bool follows_delimiter(const lr_framer *framer, size_t at)
{
    const lr_text delimiter = framer->origin->delimiter;
    return at - framer->start >= delimiter.length &&
           memcmp(framer->text.data + at - delimiter.length, delimiter.data, delimiter.length) == 0;
}

static bool is_in_comment(const lr_framer *framer)
{
    const lr_text sample = { framer->sample, framer->sample_length };
    return lr_csv_is_comment(framer->dropped_bytes > 0 ? sample : lr_framer_rest(framer),
                             framer->read_options.comment);
}

static bool opens_styled_field(const lr_framer *framer, size_t at)
{
    const lr_csv_style *style = &framer->read_options.csv;
    if (style->quoting == LR_QUOTE_NONE || is_in_comment(framer))
        return false;
    /* Only the last few bytes of an oversized record are sure to be at hand. */
    const size_t floor = lr_framer_is_oversized(framer, at)
                             ? MAX(framer->start, at - MIN(at, (size_t)LR_LOOK_BEHIND_BYTES))
                             : framer->start;
    const lr_text delimiter = framer->origin->delimiter;
    size_t start = at;
    while ((style->trims || style->has_spaces) && start > floor &&
           lr_csv_is_space(framer->text.data[start - 1], delimiter))
        start--;
    if (start == framer->start && !lr_framer_is_oversized(framer, at))
        return start == at || style->trims;
    return start - floor >= delimiter.length && follows_delimiter(framer, start);
}

static bool opens_field(const lr_framer *framer, size_t at)
{
    if (LR_UNLIKELY(framer->csv.has_style))
        return opens_styled_field(framer, at);
    return at == framer->start || follows_delimiter(framer, at);
}

static void take_quote(lr_framer *framer, size_t at)
{
    lr_csv_scan *csv = &framer->csv;
    if (!csv->is_quoted) {
        csv->is_quoted = opens_field(framer, at);
    } else if (at + 1 < framer->text.length && framer->text.data[at + 1] == '"') {
        framer->scanned++;
    } else {
        csv->is_quoted = false;
        if (framer->fallback > 0 && csv->closing_quote == 0)
            csv->closing_quote = framer->text_offset + at;
    }
}

static lr_status take_line_end(lr_framer *framer, lr_batch *batch, size_t at)
{
    lr_csv_scan *csv = &framer->csv;
    if (LR_UNLIKELY(csv->closing_quote > 0)) {
        if (is_stray(framer, at))
            return go_back(framer, batch);
        LR_TRY(accept_field(framer, batch, at));
    }
    if (!csv->is_quoted)
        return end_record(framer, batch, at);
    if (csv->line_ends == 0)
        framer->fallback = framer->text_offset + at;
    csv->last_line_start = framer->text_offset + at + 1;
    csv->line_ends +=
        csv->line_ends == 0 || framer->text.data[at] == '\r' || framer->text.data[at - 1] != '\r';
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
        take_quote(framer, at);
    else
        return take_line_end(framer, batch, at);
    return LR_OK;
}

static lr_status scan_window(lr_framer *framer, lr_batch *batch, size_t end)
{
    uint32_t marks[WINDOW_BYTES + LR_KERNEL_SLACK];
    const size_t from = framer->scanned;
    const lr_text window = lr_text_slice(lr_buffer_view(&framer->text), from, end);
    const size_t count = framer->kernels->find_quotes_and_line_ends(window, marks);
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

static lr_status end_text(lr_framer *framer, lr_batch *batch)
{
    const size_t end = framer->text.length;
    if (framer->fallback > 0 && (framer->csv.closing_quote == 0 || is_stray(framer, end)))
        return go_back(framer, batch);
    if (framer->fallback > 0)
        LR_TRY(accept_field(framer, batch, end));
    return end_record(framer, batch, end);
}

static lr_status split_csv(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    /* What a quote means depends on the byte after it. */
    size_t end = framer->text.length;
    if (!framer->is_complete && end > 0 && framer->text.data[end - 1] == '"')
        end--;
    while (!lr_framer_has_filled(framer, batch)) {
        const size_t look_ahead_end = lr_framer_look_ahead_end(framer);
        const size_t window_end = MIN(framer->scanned + WINDOW_BYTES, look_ahead_end);
        if (framer->scanned >= look_ahead_end && is_stray(framer, look_ahead_end))
            LR_TRY(go_back(framer, batch));
        else if (framer->scanned >= look_ahead_end)
            clear_fallback(framer);
        else if (framer->scanned < end)
            LR_TRY(scan_window(framer, batch, MIN(window_end, end)));
        else if (framer->is_complete && lr_framer_has_rest(framer))
            LR_TRY(end_text(framer, batch));
        else
            break;
    }
    return LR_OK;
}

/* ---- The start of a file ---- */

/* An export reads its files as Data Fusion does, which knows no such line. */
static lr_text declared_delimiter(const lr_framer *framer, lr_text line)
{
    return framer->read_options.hint.is_declared ? (lr_text){ 0 } : lr_csv_declared_delimiter(line);
}

/* Gathers the first lines. False if more should be waited for. A stream may be slow, so a few lines
 * will do, unless another has begun. */
static bool take_sample(lr_framer *framer, uint32_t min_lines, lr_text *out)
{
    lr_csv_scan *csv = &framer->csv;
    const lr_text text = lr_framer_rest(framer);
    for (size_t i = csv->sampled_bytes; i < text.length && csv->sampled_lines < LR_CSV_SAMPLE_LINES;
         i++) {
        if (!lr_is_line_end(text.data[i]))
            continue;
        const lr_text line = lr_text_slice(text, csv->sample_end, i);
        csv->sampled_lines += line.length > 0 &&
                              !lr_csv_is_comment(line, framer->read_options.comment) &&
                              (csv->sample_end > 0 || declared_delimiter(framer, line).length == 0);
        csv->sample_end = i + 1;
    }
    csv->sampled_bytes = text.length;
    const bool is_full = csv->sampled_lines == LR_CSV_SAMPLE_LINES;
    const bool takes_all = csv->sampled_lines == 0 || (framer->is_complete && !is_full);
    *out = takes_all ? text : lr_text_slice(text, 0, csv->sample_end);
    return is_full || framer->is_complete || text.length >= LR_BATCH_BYTES ||
           (csv->sampled_lines >= min_lines && csv->sample_end == text.length);
}

lr_status lr_start_csv(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    lr_csv_scan *csv = &framer->csv;
    lr_read_options read_options = framer->read_options;
    framer->skips_header &= !read_options.lacks_header;
    csv->awaits_header =
        lr_is_delimited(framer->format) || read_options.hint.csv_has_header || framer->skips_header;
    lr_csv_start start = { &read_options, framer->format,
                           .lines_before = count_records(framer, batch) };
    if (!take_sample(framer, csv->awaits_header ? 2 : 1, &start.text))
        return LR_OK;

    lr_text after_first = start.text;
    const lr_text declared = declared_delimiter(framer, lr_csv_take_text_line(&after_first));
    csv->awaits_delimiter_line = declared.length > 0;
    if (csv->awaits_delimiter_line) {
        start.text = after_first;
        start.lines_before++;
        start.has_delimiter_line = true;
        if (read_options.delimiter.length == 0)
            read_options.delimiter = declared;
    }

    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    lr_csv_dialect dialect;
    LR_TRY(lr_csv_choose_dialect(cx, &start, &dialect));
    framer->read_options.csv = dialect.style;
    csv->has_style = lr_csv_changes_splitting(&dialect.style) || dialect.comment.length > 0;
    framer->split = split_csv;
    return lr_framer_renew_origin(framer, framer->format, dialect.delimiter);
}
