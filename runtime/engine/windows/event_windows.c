/* Windows by a time in the row. Each has one log.
 *
 * A window closes once it has been quiet, and its end has been passed by the clock or by a later
 * window's row. Such a row counts only for the windows that are open when it comes, or that open
 * within the quiet time after it. So one wild time does not hurry every window from then on.
 *
 * Only a window that has really closed makes its rows late. Closed windows are kept as ranges of
 * time, which are saved before a log is closed. When there are too many, the oldest gap is filled
 * in. A log that is open takes rows whatever the ranges say.
 *
 * Windows that take the results of earlier ones also wait for all of those that they overlap. An
 * earlier log goes only once its results are synced here, so none can come again after a close. */
#include "runtime/engine/windows/windows.h"

#include "runtime/time/temporal.h"

#include <stdlib.h>
#include <time.h>

enum {
    MAX_RANGES = 4096,
    REVIEW_MS = 50,
    /* Small windows close together, to share the syncs and the operator. */
    MAX_CLOSING_LOGS = 1024,
    MAX_CLOSING_ENTRIES = 100000,
    TIME_SIZE = 64,
};
enum { FROM, TO };

typedef struct event_windows {
    lr_windows common;
    int64_t review_at; /* by `listened_ms` */
    size_t range_count;
    int64_t ranges[MAX_RANGES + 1][2]; /* in order, and with gaps between them */
} event_windows;

static lr_status recover(lr_windows *windows, lr_fault *fault)
{
    event_windows *self = (event_windows *)windows;
    const lr_folder *folder = &windows->set.folder;
    LR_TRY(lr_folder_read_pairs(folder, LR_CLOSED_WINDOWS_FILE, self->ranges, MAX_RANGES,
                                &self->range_count, fault));
    for (size_t i = 0; i < self->range_count; i++)
        if (self->ranges[i][FROM] >= self->ranges[i][TO] ||
            (i > 0 && self->ranges[i][FROM] <= self->ranges[i - 1][TO]))
            return lr_folder_damaged(folder, LR_CLOSED_WINDOWS_FILE, fault);
    return LR_OK;
}

/* ---- Closed ranges ---- */

/* The position of the first range that ends after that time. */
static size_t find_range(const event_windows *self, int64_t time)
{
    size_t low = 0;
    for (size_t high = self->range_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (self->ranges[middle][TO] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_a_range(const event_windows *self, int64_t time)
{
    const size_t at = find_range(self, time);
    return at < self->range_count && self->ranges[at][FROM] <= time;
}

static void fill_gap_before(event_windows *self, size_t at)
{
    self->ranges[at - 1][TO] = self->ranges[at][TO];
    self->range_count--;
    memmove(self->ranges + at, self->ranges + at + 1,
            (self->range_count - at) * sizeof *self->ranges);
}

static void add_range(event_windows *self, int64_t from, int64_t to)
{
    if (is_in_a_range(self, from))
        return;
    const size_t at = find_range(self, from);
    memmove(self->ranges + at + 1, self->ranges + at,
            (self->range_count++ - at) * sizeof *self->ranges);
    self->ranges[at][FROM] = from;
    self->ranges[at][TO] = to;
    if (at + 1 < self->range_count && self->ranges[at + 1][FROM] == to)
        fill_gap_before(self, at + 1);
    if (at > 0 && self->ranges[at - 1][TO] == from)
        fill_gap_before(self, at);
    /* The gap that has the present in it must stay, or every new row would be late. */
    if (self->range_count > MAX_RANGES)
        fill_gap_before(self, self->ranges[1][FROM] < self->common.checkpoint->now_ms
                                  ? 1
                                  : self->range_count - 1);
}

/* ---- Rows ---- */

static lr_status reject_as_late(lr_context *cx, int64_t start)
{
    char text[TIME_SIZE] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){ lr_round_down(start, LR_MILLIS_PER_SECOND) }, &parts))
        (void)strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return lr_reject(cx, "the row is late: the window that starts at %s has closed", text);
}

static lr_status place(lr_windows *windows, lr_context *cx, const lr_row *row, int64_t *start)
{
    const int32_t slot = lr_row_find_named(cx, row, LR_WINDOW_START);
    const lr_value time = slot != LR_MISSING ? row->cells[slot] : lr_null();
    if (!lr_is(time, LR_A(TIMESTAMP) | LR_A(INSTANT) | LR_A(DATETIME)))
        return lr_reject(cx, "on a queue, `window_start` must still be a time when the rows "
                             "are grouped; change it afterwards");
    int64_t millis = 0;
    if (!lr_temporal_to_epoch(time, LR_MILLIS_PER_SECOND, &millis) || millis > INT64_MAX / 2 ||
        millis < INT64_MIN / 2)
        return lr_reject(cx, "the row's time is too far from 1970 for a window on a queue");
    *start = millis - lr_wrap(millis, windows->window.length_ms);
    const lr_log *log = lr_log_set_find(&windows->set, *start);
    const bool is_late = log ? log->is_closed : is_in_a_range((event_windows *)windows, *start);
    return is_late ? reject_as_late(cx, *start) : LR_OK;
}

/* ---- Closing ---- */

static void mark_passed_windows(const lr_windows *windows)
{
    const event_windows *earlier = (const event_windows *)windows->earlier;
    int64_t later_row_at = INT64_MIN;
    for (size_t i = windows->set.count; i-- > 0;) {
        lr_log *log = windows->set.logs[i];
        const int64_t end = log->start + windows->window.length_ms;
        log->is_passed |= end <= windows->checkpoint->now_ms ||
                          (earlier && is_in_a_range(earlier, end - 1)) ||
                          later_row_at >= log->first_added_at - windows->window.quiet_ms;
        if (log->last_added_at > later_row_at)
            later_row_at = log->last_added_at;
    }
}

static bool awaits_earlier_windows(const lr_windows *windows, int64_t start)
{
    for (const lr_windows *each = windows->earlier; each; each = each->earlier) {
        const size_t at = lr_log_set_position(&each->set, start - each->window.length_ms + 1);
        if (at < each->set.count && each->set.logs[at]->start < start + windows->window.length_ms)
            return true;
    }
    return false;
}

static bool is_due(const lr_windows *windows, const lr_log *log)
{
    const lr_checkpoint *checkpoint = windows->checkpoint;
    return log->is_closed ||
           (log->is_passed && !lr_checkpoint_awaits_redelivery(checkpoint) &&
            checkpoint->listened_ms - log->quiet_since >= windows->window.quiet_ms &&
            !awaits_earlier_windows(windows, log->start));
}

static lr_status choose_logs(const lr_windows *windows, bool has_ended, lr_closing *out)
{
    uint64_t entry_count = 0;
    lr_log *chosen[MAX_CLOSING_LOGS];
    for (size_t i = 0; i < windows->set.count && out->count < MAX_CLOSING_LOGS &&
                       entry_count < MAX_CLOSING_ENTRIES;
         i++) {
        lr_log *log = windows->set.logs[i];
        if (!log->is_taken && (has_ended || is_due(windows, log))) {
            chosen[out->count++] = log;
            entry_count += log->entry_count;
        }
    }
    if (out->count == 0)
        return LR_END;
    if (!(out->logs = calloc(out->count, sizeof *out->logs)))
        return LR_NOMEM;
    memcpy(out->logs, chosen, out->count * sizeof *out->logs);
    return LR_OK;
}

static lr_status close_next(lr_windows *windows, bool has_ended, lr_closing *out, lr_fault *fault)
{
    event_windows *self = (event_windows *)windows;
    if (!has_ended && windows->checkpoint->listened_ms < self->review_at)
        return LR_END;
    mark_passed_windows(windows);
    const lr_status status = choose_logs(windows, has_ended, out);
    if (status == LR_END)
        self->review_at = windows->checkpoint->listened_ms + REVIEW_MS;
    LR_TRY(status);

    const lr_folder *folder = &windows->set.folder;
    LR_TRY(lr_log_set_sync(&windows->set, fault));
    for (size_t i = 0; i < out->count; i++) {
        out->end = out->logs[i]->start + windows->window.length_ms;
        out->logs[i]->is_taken = true;
        add_range(self, out->logs[i]->start, out->end);
    }
    LR_TRY(lr_folder_save_pairs(folder, LR_CLOSED_WINDOWS_FILE, self->ranges, self->range_count,
                                fault));
    for (size_t i = 0; i < out->count; i++)
        LR_TRY(lr_log_close(out->logs[i], folder, fault));
    return lr_folder_sync(folder, fault);
}

static lr_status finish(lr_windows *windows, const lr_closing *closing, lr_fault *fault)
{
    return lr_log_set_remove(&windows->set, closing->logs, closing->count, fault);
}

const lr_windows_ops lr_event_windows = { sizeof(event_windows), recover, place,
                                          .close_next = close_next, .finish = finish };
