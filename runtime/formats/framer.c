/* How the framer works.
 *
 * Bytes go through the unpacker into `text`. A splitter scans that from `scanned`, and adds a
 * record to the batch each time it finds the end of the one that begins at `start`. Splitters form
 * a chain, in which each names the next: start_text deals with a byte-order mark, skip_lines with
 * the lines to skip, and the format's own splitter with the rest.
 *
 * Records point into `text`. So that they need no copying, a batch takes the whole buffer with it,
 * and only the unfinished record at its end is copied into the next buffer. A record that passes
 * the size limit is dropped as it is scanned, apart from its start, which its error record
 * shows.
 *
 * A stray quote or an unclosed bracket makes a record seem to go on through its neighbours. So a
 * splitter notes a `fallback`, the place where the record ends if it proves to be broken, and may
 * go back there. Many batches' worth of text can then be at hand, and each of those batches gets a
 * copy of its own records instead of the buffer. */
#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/readers.h"

#include <stdlib.h>
#include <unicode/utf8.h>

#define GZIP_MARK LR_TEXT("\x1f\x8b")

/* ---- The start of a file ---- */

static lr_splitter *splitter_for(const lr_framer *framer)
{
    const lr_read_options *read_options = &framer->read_options;
    const lr_input_format format = framer->format;
    const bool follows_hint = format == LR_FROM_LINES && read_options->format == LR_FROM_DEFAULT;
    const bool is_csv_body = format == LR_FROM_LINES &&
                             read_options->hint.csv_delimiter.length > 0 &&
                             (follows_hint || read_options->delimiter.length > 0);
    if (is_csv_body)
        return lr_start_csv;
    if (follows_hint && read_options->hint.body_is_json)
        return lr_start_json_body;
    return lr_format_readers[format].split;
}

static lr_status skip_lines(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    lr_splitter *const next = splitter_for(framer);
    const bool skips_header = framer->skips_header && next != lr_start_csv;
    while (framer->next_record + batch->count <= framer->read_options.skip_lines + skips_header) {
        size_t end = 0;
        if (lr_batch_is_full(batch) || !lr_framer_find_line(framer, &end))
            return LR_OK;
        LR_TRY(lr_framer_cut_line(framer, batch, end));
        batch->records[batch->count - 1].early_result = &lr_early_result_filtered;
    }
    framer->split = next;
    return LR_OK;
}

static bool may_become(lr_text start, lr_text mark)
{
    return start.length < mark.length && lr_text_starts_with(mark, start);
}

static lr_status start_text(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    const lr_text text = lr_framer_rest(framer);
    const lr_text wide_marks[] = { LR_TEXT("\xff\xfe"), LR_TEXT("\xfe\xff") };
    bool is_undecided = may_become(text, LR_BYTE_ORDER_MARK);
    for (size_t i = 0; i < LR_COUNT(wide_marks); i++) {
        if (lr_text_starts_with(text, wide_marks[i]))
            return lr_fail(fault, LR_IO,
                           "it is not UTF-8, and starts as UTF-16 does; try --encoding utf-16");
        is_undecided |= may_become(text, wide_marks[i]);
    }
    if (is_undecided && !framer->is_complete)
        return LR_OK;
    framer->origin->had_mark = lr_text_starts_with(text, LR_BYTE_ORDER_MARK);
    if (framer->origin->had_mark)
        framer->start = framer->scanned = LR_BYTE_ORDER_MARK.length;
    const bool has_delimiter = !lr_is_delimited(framer->format) &&
                               framer->read_options.format == LR_FROM_DEFAULT &&
                               framer->read_options.hint.record_delimiter.length > 0;
    framer->split = has_delimiter ? lr_split_at_delimiter : skip_lines;
    return LR_OK;
}

static lr_status start_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    const lr_format_reader *reader = &lr_format_readers[framer->format];
    if (!reader->split && !reader->open)
        return lr_fail(fault, LR_IO, "lariat does not read %s", reader->title);
    if (reader->open || reader->is_binary) {
        framer->split = reader->open ? lr_gather_file : reader->split;
        return LR_OK;
    }
    framer->split = framer->format == LR_FROM_BLOB ? lr_split_blob : start_text;
    return framer->unpacker.encoding
               ? lr_unpacker_start_converting(&framer->unpacker, framer->is_complete, &framer->text,
                                              fault)
               : LR_OK;
}

lr_status lr_framer_new(const lr_read_options *read_options, const char *name, lr_framer **out,
                        lr_fault *fault)
{
    *out = NULL;
    lr_framer *framer = calloc(1, sizeof *framer);
    if (!framer)
        return LR_NOMEM;
    const lr_input_format format = lr_input_format_for(read_options, name, false);
    const lr_limits *limits = read_options->limits ? read_options->limits : &lr_default_limits;
    const bool is_blob = format == LR_FROM_BLOB;
    const uint64_t max_bytes = is_blob ? limits->blob_bytes : limits->record_bytes;
    framer->read_options = *read_options;
    framer->read_options.limits = limits;
    framer->kernels = lr_kernels_choose();
    framer->origin = lr_origin_new(name, format);
    framer->format = format;
    framer->split = start_file;
    framer->may_be_compressed = !is_blob || lr_has_extension(lr_text_of(name), ".gz");
    framer->needs_input = true;
    framer->line_end = '\n';
    framer->next_record = 1;
    framer->max_bytes = max_bytes < UINT32_MAX ? max_bytes : UINT32_MAX;
    framer->limit = is_blob ? LR_LIMIT_blob_bytes : LR_LIMIT_record_bytes;

    framer->skips_header = format == LR_FROM_LINES && read_options->hint.skips_header;

    lr_status status = framer->origin ? LR_OK : LR_NOMEM;
    if (status == LR_OK && read_options->encoding)
        status = lr_unpacker_set_encoding(&framer->unpacker, read_options->encoding, fault);
    if (status == LR_OK)
        *out = framer;
    else
        lr_framer_free(framer);
    return status;
}

void lr_framer_free(lr_framer *framer)
{
    if (!framer)
        return;
    if (framer->release_state)
        framer->release_state(framer->state);
    lr_whole_file_release(&framer->file);
    lr_unpacker_release(&framer->unpacker);
    lr_buffer_release(&framer->text);
    lr_buffer_release(&framer->replayed);
    lr_origin_drop(framer->origin);
    lr_context_free(framer->cx);
    free(framer);
}

/* ---- Bytes in ---- */

static lr_buffer *input_buffer(lr_framer *framer)
{
    return lr_unpacker_input(&framer->unpacker, &framer->text);
}

void lr_framer_offer_file(lr_framer *framer, int descriptor)
{
    framer->file.has_own_file = true;
    framer->file.descriptor = descriptor;
}

bool lr_framer_reads_file(const lr_framer *framer, double *progress)
{
    if (framer->split != lr_gather_file || !framer->file.has_own_file)
        return false;
    *progress = framer->is_finished ? 1 : framer->file.reader ? framer->file.reader->progress : 0;
    return true;
}

bool lr_framer_needs_input(const lr_framer *framer)
{
    return framer->needs_input;
}

char *lr_framer_room(lr_framer *framer)
{
    return lr_buffer_reserve(input_buffer(framer), LR_BATCH_BYTES);
}

void lr_framer_fill(lr_framer *framer, size_t size)
{
    input_buffer(framer)->length += size;
    framer->needs_input = false;
}

lr_status lr_framer_push(lr_framer *framer, lr_text *bytes)
{
    const size_t size = bytes->length < LR_BATCH_BYTES ? bytes->length : LR_BATCH_BYTES;
    lr_buffer_append(input_buffer(framer), bytes->data, size);
    *bytes = lr_text_slice(*bytes, size, bytes->length);
    framer->needs_input = false;
    return lr_buffer_status(input_buffer(framer));
}

void lr_framer_end(lr_framer *framer)
{
    framer->has_ended = true;
    framer->needs_input = false;
}

static lr_status notice_gzip(lr_framer *framer, lr_fault *fault)
{
    lr_buffer *first = input_buffer(framer);
    const lr_text start = lr_buffer_view(first);
    framer->may_be_compressed = may_become(start, GZIP_MARK) && !framer->has_ended;
    if (framer->has_ended && start.length > 0 && may_become(start, GZIP_MARK) &&
        lr_has_extension(lr_text_of(framer->origin->name), ".gz"))
        return lr_fail(fault, LR_IO, "its gzip data is cut short");
    if (!lr_text_starts_with(start, GZIP_MARK))
        return LR_OK;
    return lr_unpacker_start_decompressing(&framer->unpacker, &lr_gzip, first, fault);
}

/* ---- Records out ---- */

/* Notes that the text before `start` has left the buffer. */
static void shift_to_start(lr_framer *framer)
{
    framer->text_offset += framer->start;
    framer->scanned -= framer->start;
    framer->start = framer->batch_start = 0;
}

static void drop_used_text(lr_framer *framer)
{
    lr_buffer_consume(&framer->text, framer->start);
    shift_to_start(framer);
}

/* The batch takes the buffer that its records point into, and the framer the batch's old one. */
static lr_status give_buffer(lr_framer *framer, lr_batch *batch)
{
    const lr_text rest = lr_framer_rest(framer);
    lr_buffer_swap(&framer->text, &batch->bytes);
    lr_buffer_text(&framer->text, rest);
    batch->bytes.length = framer->start;
    shift_to_start(framer);
    return lr_buffer_status(&framer->text);
}

/* Moves the span, and the records that lie in it, to the batch's own buffer. */
static lr_status give_copy(lr_framer *framer, lr_batch *batch, lr_text *span)
{
    lr_buffer_text(&batch->bytes, *span);
    LR_TRY(lr_buffer_status(&batch->bytes));
    for (size_t i = 0; i < batch->count; i++) {
        const uintptr_t place = (uintptr_t)batch->records[i].bytes.data - (uintptr_t)span->data;
        if (place <= span->length)
            batch->records[i].bytes.data = batch->bytes.data + place;
    }
    *span = lr_buffer_view(&batch->bytes);
    framer->batch_start = framer->start;
    if (framer->start > lr_framer_rest(framer).length)
        drop_used_text(framer);
    return LR_OK;
}

static void number_records(lr_framer *framer, lr_batch *batch)
{
    lr_batch_place(batch, framer->origin, framer->next_record);
    framer->next_record += batch->count;
}

static lr_status hand_over(lr_framer *framer, lr_batch *batch)
{
    if (batch->count == 0) {
        drop_used_text(framer);
        return LR_OK;
    }
    lr_text span = lr_text_slice(lr_buffer_view(&framer->text), framer->batch_start, framer->start);
    batch->span_offset = framer->text_offset + framer->batch_start;
    const bool is_rest_short = lr_framer_rest(framer).length <= span.length + LR_BATCH_BYTES;
    LR_TRY(is_rest_short ? give_buffer(framer, batch) : give_copy(framer, batch, &span));
    if (framer->split != lr_split_errors && framer->split != lr_split_blob &&
        !lr_format_readers[framer->format].is_binary)
        batch->span = span;
    number_records(framer, batch);
    return LR_OK;
}

static lr_status split(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    if (framer->may_be_compressed)
        LR_TRY(notice_gzip(framer, fault));
    if (framer->may_be_compressed) {
        framer->needs_input = true;
        return LR_OK;
    }
    if (!framer->is_backed_up)
        LR_TRY(lr_unpacker_step(&framer->unpacker, framer->has_ended, &framer->text, fault));
    framer->is_complete = framer->has_ended && !framer->unpacker.has_more && !framer->is_backed_up;
    framer->is_backed_up = false;
    for (lr_splitter *last = NULL; last != framer->split;) {
        last = framer->split;
        LR_TRY(framer->split(framer, batch, fault));
    }
    if (framer->file.reader)
        return LR_OK;
    framer->is_backed_up |= lr_framer_has_filled(framer, batch);
    if (!framer->is_backed_up) {
        lr_framer_drop_if_oversized(framer);
        framer->is_finished = framer->is_complete;
        framer->needs_input = !framer->has_ended && !framer->unpacker.has_more;
    }
    return hand_over(framer, batch);
}

static lr_status read_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    const lr_status status = framer->file.reader->next(framer->file.reader, batch, fault);
    framer->is_finished = status == LR_END;
    if (status != LR_OK && status != LR_END)
        return status;
    if (batch->count > 0)
        number_records(framer, batch);
    return LR_OK;
}

lr_status lr_framer_next(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    if (framer->is_finished)
        return LR_END;
    const lr_status status = (framer->file.reader ? read_file : split)(framer, batch, fault);
    if (status == LR_OK)
        return LR_OK;
    lr_batch_clear(batch);
    const bool is_in_context = status == LR_REJECT && framer->cx;
    const char *cause = is_in_context ? framer->cx->fault.message : fault->message;
    const char *name = framer->origin->name;
    return status == LR_NOMEM
               ? LR_NOMEM
               : lr_fail(fault, status == LR_USAGE ? LR_USAGE : LR_IO, "cannot read %s: %s",
                         strcmp(name, "-") == 0 ? "standard input" : name, cause);
}
