/* The plainest splitters: a record for each line or up to each delimiter, and one for the whole
 * file. */
#include "runtime/formats/splitter.h"

enum { ENDS_AT_ONCE = 512 };

bool lr_framer_find_line(lr_framer *framer, size_t *end)
{
    const lr_text text = lr_buffer_view(&framer->text);
    const char *found =
        memchr(text.data + framer->scanned, framer->line_end, text.length - framer->scanned);
    *end = framer->scanned = found ? (size_t)(found - text.data) : text.length;
    return found || (framer->is_complete && lr_framer_has_rest(framer));
}

lr_status lr_split_lines(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    const lr_text text = lr_buffer_view(&framer->text);
    uint32_t ends[ENDS_AT_ONCE + 2 * LR_KERNEL_SLACK];
    while (framer->scanned < text.length && !lr_batch_is_full(batch)) {
        const size_t from = framer->scanned;
        size_t looked_at = 0;
        const size_t count =
            framer->kernels->find_all(lr_text_slice(text, from, text.length), framer->line_end,
                                      ends, ENDS_AT_ONCE, &looked_at);
        for (size_t i = 0; i < count; i++)
            LR_TRY(lr_framer_cut_line(framer, batch, from + ends[i]));
        framer->scanned = from + looked_at;
    }
    if (framer->is_complete && framer->scanned == text.length && lr_framer_has_rest(framer))
        return lr_framer_cut_line(framer, batch, text.length);
    return LR_OK;
}

/* Lines end with CR alone, as on an old Macintosh, in a file that starts with those and no LF. */
bool lr_framer_choose_line_end(lr_framer *framer)
{
    if (framer->has_line_end)
        return true;
    const lr_text text = lr_framer_rest(framer);
    const size_t length = text.length < LR_BATCH_BYTES ? text.length : LR_BATCH_BYTES;
    const bool has_feed = memchr(text.data, '\n', length) != NULL;
    if (!has_feed && !framer->is_complete && length < LR_BATCH_BYTES)
        return false;
    if (!has_feed && memchr(text.data, '\r', length - (length == LR_BATCH_BYTES)))
        framer->line_end = '\r';
    framer->has_line_end = true;
    return true;
}

lr_status lr_start_lines(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    (void)fault;
    if (lr_framer_choose_line_end(framer))
        framer->split = lr_split_lines;
    return LR_OK;
}

lr_status lr_split_at_delimiter(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    const lr_text delimiter = framer->read_options.hint.record_delimiter;
    const lr_text text = lr_buffer_view(&framer->text);
    const uint64_t skipped = framer->read_options.skip_lines + framer->skips_header;
    while (!lr_batch_is_full(batch) && lr_framer_has_rest(framer)) {
        const char *found = memmem(text.data + framer->scanned, text.length - framer->scanned,
                                   delimiter.data, delimiter.length);
        if (!found && !framer->is_complete) {
            /* The text may end within a delimiter. */
            if (text.length - framer->scanned >= delimiter.length)
                framer->scanned = text.length - delimiter.length + 1;
            break;
        }
        const size_t end = found ? (size_t)(found - text.data) : text.length;
        LR_TRY(lr_framer_cut(framer, batch, end, found ? end + delimiter.length : end));
        if (framer->next_record + batch->count - 1 <= skipped)
            batch->records[batch->count - 1].early_result = &lr_early_result_filtered;
    }
    return LR_OK;
}

lr_status lr_split_blob(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    framer->scanned = framer->text.length;
    if (!framer->is_complete || framer->next_record > 1)
        return LR_OK;
    return lr_framer_cut(framer, batch, framer->scanned, framer->scanned);
}
