/* How the framer works.
 *
 * Bytes go through the unpacker into `text`. A splitter scans that from `scanned`, and adds a
 * record to the batch each time it finds the end of the one that begins at `start`. Splitters form
 * a chain, in which each names the next. Those of file_start.c choose the format and deal with what
 * comes before its records. A format that needs a file ends the chain, and its reader takes over.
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
#include "runtime/formats/errors/reading.h"
#include "runtime/formats/file_start.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/readers.h"

#include <stdlib.h>

/* These faults do not depend on the file, so they need not wait for its first bytes. */
static lr_status check_options(const lr_read_options *read_options, lr_fault *fault)
{
    if (read_options->format == LR_FROM_XML && !read_options->record_element)
        return lr_ask_for_record_element(fault);
    if (read_options->format == LR_FROM_ERRORS)
        LR_TRY(lr_check_replay_options(read_options, fault));
    lr_converter converter = { 0 };
    if (read_options->encoding)
        LR_TRY(lr_converter_open(&converter, read_options->encoding, fault));
    lr_converter_close(&converter);
    return LR_OK;
}

lr_status lr_framer_new(const lr_read_options *read_options, const char *name, lr_framer **out,
                        lr_fault *fault)
{
    *out = NULL;
    LR_TRY(check_options(read_options, fault));
    lr_framer *framer = calloc(1, sizeof *framer);
    if (!framer)
        return LR_NOMEM;
    framer->read_options = *read_options;
    if (!read_options->limits)
        framer->read_options.limits = &lr_default_limits;
    framer->kernels = lr_kernels_choose();
    framer->named_format = lr_input_format_of_name(lr_text_of(name));
    framer->origin = lr_origin_new(name, LR_FROM_DEFAULT);
    framer->split = lr_start_file;
    framer->needs_input = true;
    framer->line_end = '\n';
    framer->next_record = 1;
    if (!framer->origin) {
        lr_framer_free(framer);
        return LR_NOMEM;
    }
    *out = framer;
    return LR_OK;
}

void lr_framer_share_options(lr_framer *framer)
{
    framer->is_one_of_several = true;
}

const char *lr_framer_take_notice(lr_framer *framer)
{
    const char *notice = framer->notice;
    framer->notice = NULL;
    return notice;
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
    lr_arena_release(&framer->arena);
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

static lr_status number_records(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    LR_TRY(lr_origin_add_source_column(framer->origin, framer->read_options.source_column, fault));
    lr_batch_place(batch, framer->origin, framer->next_record);
    framer->next_record += batch->count;
    return LR_OK;
}

static lr_status hand_over(lr_framer *framer, lr_batch *batch, lr_fault *fault)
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
    return number_records(framer, batch, fault);
}

static lr_status split(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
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
        if (framer->split != lr_start_file)
            lr_framer_drop_if_oversized(framer);
        framer->is_finished = framer->is_complete;
        framer->needs_input = !framer->has_ended && !framer->unpacker.has_more;
    }
    return hand_over(framer, batch, fault);
}

static lr_status read_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    const lr_status status = framer->file.reader->next(framer->file.reader, batch, fault);
    framer->is_finished = status == LR_END;
    if (status != LR_OK && status != LR_END)
        return status;
    return batch->count > 0 && !framer->file.is_archive ? number_records(framer, batch, fault)
                                                        : LR_OK;
}

lr_status lr_framer_blame(const lr_framer *framer, lr_status status, lr_fault *fault)
{
    if (status == LR_OK || status == LR_NOMEM)
        return status;
    const char *cause =
        status == LR_REJECT && framer->cx ? framer->cx->fault.message : fault->message;
    const char *name = framer->origin->name;
    return lr_fail(fault, status == LR_USAGE ? LR_USAGE : LR_IO, "cannot read %s: %s",
                   strcmp(name, "-") == 0 ? "standard input" : name, cause);
}

lr_status lr_framer_next(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    if (framer->is_finished)
        return LR_END;
    lr_status status = (framer->file.reader ? read_file : split)(framer, batch, fault);
    /* A file without rows still tells an output which columns it has. */
    if (status == LR_OK && framer->is_finished && framer->next_record == 1 &&
        framer->origin->columns)
        status = number_records(framer, batch, fault);
    if (status == LR_OK)
        return LR_OK;
    lr_batch_clear(batch);
    return framer->file.is_archive ? status : lr_framer_blame(framer, status, fault);
}
