/* Windows by the time at which a row arrives. One ends at every multiple of the slide, and they may
 * overlap. So time is cut into panes, which divide both the length and the slide. A pane has a log,
 * and a window is the panes that it covers.
 *
 * Two times are saved: the end of the last window that has closed, before which no row is placed,
 * and the end of the last whose rows are stored, from which the next run goes on.
 *
 * A message that comes again would be placed in a later pane than its first copy. So the identities
 * of the latest rows are kept in memory, and a log stays for a while after its last window so that
 * the next run can learn them. */
#include "runtime/engine/windows/windows.h"

#include "runtime/engine/windows/replay.h"

#include <stdlib.h>

enum { RETAINED_MS = 60000, GENERATION_SIZE = LR_REPLAY_IDENTITIES };
enum { CLOSED, STORED };

typedef struct arrival_windows {
    lr_windows common;
    int64_t until[2];
    int64_t taken_until; /* the end of the last window that this run has closed */
    bool has_ended;
    lr_digest_set recent;
    lr_digest_set older;
} arrival_windows;

static lr_status admit(lr_windows *windows, lr_text identity)
{
    arrival_windows *self = (arrival_windows *)windows;
    if (identity.length == 0)
        return LR_OK;
    if (self->recent.count == GENERATION_SIZE) {
        lr_digest_set_release(&self->older);
        self->older = self->recent;
        self->recent = (lr_digest_set){ 0 };
    }
    const lr_hash_key digest = lr_digest_of(identity);
    return lr_digest_set_has(&self->older, digest) ? LR_DROP
                                                   : lr_digest_set_add(&self->recent, digest);
}

static lr_status learn_identities(lr_windows *windows, const lr_log *log, lr_fault *fault)
{
    lr_log_reader reader;
    lr_status status = lr_log_reader_open(&reader, log, &windows->set.folder, fault);
    while (status == LR_OK || status == LR_DROP) {
        lr_log_entry entry;
        status = lr_log_read(&reader, &entry, fault);
        if (status == LR_OK)
            status = admit(windows, entry.identity);
    }
    lr_log_reader_close(&reader);
    return status == LR_END ? LR_OK : status;
}

static lr_status recover(lr_windows *windows, lr_fault *fault)
{
    arrival_windows *self = (arrival_windows *)windows;
    const lr_log_set *set = &windows->set;
    size_t count = 0;
    LR_TRY(
        lr_folder_read_pairs(&set->folder, LR_CLOSED_WINDOWS_FILE, &self->until, 1, &count, fault));
    self->taken_until = self->until[STORED];
    size_t first = set->count;
    for (uint64_t entry_count = 0; first > 0 && entry_count < GENERATION_SIZE;)
        entry_count += set->logs[--first]->entry_count;
    for (size_t i = first; i < set->count; i++)
        LR_TRY(learn_identities(windows, set->logs[i], fault));
    return LR_OK;
}

static lr_status save(arrival_windows *self, lr_fault *fault)
{
    return lr_folder_save_pairs(&self->common.set.folder, LR_CLOSED_WINDOWS_FILE, &self->until, 1,
                                fault);
}

static int64_t pane_length(const lr_window *window)
{
    int64_t divisor = window->length_ms;
    for (int64_t rest = window->slide_ms; rest > 0;) {
        const int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return divisor;
}

static int64_t first_end_after(const lr_window *window, int64_t time)
{
    return time - time % window->slide_ms + window->slide_ms;
}

static lr_status place(lr_windows *windows, lr_context *cx, const lr_row *row, int64_t *start)
{
    (void)row;
    const arrival_windows *self = (arrival_windows *)windows;
    const int64_t now = windows->checkpoint->now_ms;
    const int64_t time = now > self->until[CLOSED] ? now : self->until[CLOSED];
    *start = time - time % pane_length(&windows->window);
    if (*start < first_end_after(&windows->window, time) - windows->window.length_ms)
        return lr_reject(cx, "the row arrived between two windows, because `width` is less than "
                             "`slideInterval`");
    return LR_OK;
}

/* The position of the first log that a window after the one with that end has. */
static size_t first_log_after(const lr_windows *windows, int64_t end)
{
    return lr_log_set_position(&windows->set,
                               end + windows->window.slide_ms - windows->window.length_ms);
}

static lr_status remove_old_logs(arrival_windows *self, lr_fault *fault)
{
    lr_log_set *set = &self->common.set;
    const lr_checkpoint *checkpoint = self->common.checkpoint;
    const size_t unneeded = first_log_after(&self->common, self->until[STORED]);
    size_t count = 0;
    while (count < unneeded && !lr_checkpoint_awaits_redelivery(checkpoint) &&
           checkpoint->listened_ms - set->logs[count]->quiet_since >= RETAINED_MS)
        count++;
    return lr_log_set_remove(set, set->logs, count, fault);
}

static lr_status close_next(lr_windows *windows, bool has_ended, lr_closing *out, lr_fault *fault)
{
    arrival_windows *self = (arrival_windows *)windows;
    lr_log_set *set = &windows->set;
    self->has_ended = has_ended;
    LR_TRY(remove_old_logs(self, fault));
    const size_t first = first_log_after(windows, self->taken_until);
    if (first == set->count)
        return LR_END;
    const int64_t start = set->logs[first]->start;
    out->end =
        first_end_after(&windows->window, start > self->taken_until ? start : self->taken_until);
    if (!has_ended && out->end > windows->checkpoint->now_ms && out->end > self->until[CLOSED])
        return LR_END;

    out->count = lr_log_set_position(set, out->end) - first;
    if (!(out->logs = calloc(out->count, sizeof *out->logs)))
        return LR_NOMEM;
    memcpy(out->logs, set->logs + first, out->count * sizeof *out->logs);
    self->taken_until = out->end;
    if (out->end > self->until[CLOSED])
        self->until[CLOSED] = out->end;
    LR_TRY(lr_log_set_sync(set, fault));
    return save(self, fault);
}

static lr_status finish(lr_windows *windows, const lr_closing *closing, lr_fault *fault)
{
    arrival_windows *self = (arrival_windows *)windows;
    self->until[STORED] = closing->end;
    LR_TRY(save(self, fault));
    if (!self->has_ended || first_log_after(windows, closing->end) < windows->set.count)
        return LR_OK;
    /* Windows that end in the future have been closed early. The next run starts afresh, so that
     * its rows need not wait until after those. */
    LR_TRY(lr_log_set_remove(&windows->set, windows->set.logs, windows->set.count, fault));
    self->until[CLOSED] = self->until[STORED] = 0;
    return save(self, fault);
}

static void release(lr_windows *windows)
{
    arrival_windows *self = (arrival_windows *)windows;
    lr_digest_set_release(&self->recent);
    lr_digest_set_release(&self->older);
}

const lr_windows_ops lr_arrival_windows = {
    sizeof(arrival_windows), recover, place, admit, close_next, finish, release
};
