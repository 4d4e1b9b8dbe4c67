#include "runtime/engine/windows/checkpoint.h"

#include "runtime/base/clock.h"
#include "runtime/base/files.h"
#include "runtime/time/temporal.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMAT "1"
#define FORMAT_FILE "format"
#define GROUPING_FILE "grouping"
#define LOCK_FILE "lock"

enum {
    MAX_READ_GAP_MS = 400, /* any more between two reads was spent on something else */
    REDELIVERY_MS = 2000,  /* from the end of a lease until the message has come again */
    MAX_WAIT_MS = 700000,  /* more than any queue's lease */
    OPEN_FOLDERS = 4,
};

static lr_status take_lock(lr_checkpoint *self, lr_fault *fault)
{
    return lr_folder_lock(&self->folder, LOCK_FILE, &self->lock, fault);
}

static void let_go(lr_checkpoint *self)
{
    if (self->lock >= 0)
        close(self->lock);
    lr_folder_close(&self->folder);
}

/* Writes the file if it is not there. Gives LR_MISMATCH if it holds something else, which is then
 * in `found`. */
static lr_status expect_file(const lr_checkpoint *self, const char *name, lr_text wanted,
                             lr_buffer *found, lr_fault *fault)
{
    lr_buffer_clear(found);
    const lr_status status = lr_folder_read(&self->folder, name, found, fault);
    if (status == LR_NOT_FOUND)
        return lr_folder_save(&self->folder, name, wanted, fault);
    return status != LR_OK || lr_text_equal(lr_buffer_view(found), wanted) ? status : LR_MISMATCH;
}

static lr_status check_contents(const lr_checkpoint *self, lr_text grouping, lr_buffer *found,
                                lr_fault *fault)
{
    lr_status status = expect_file(self, FORMAT_FILE, LR_TEXT(FORMAT "\n"), found, fault);
    if (status == LR_MISMATCH)
        return lr_fail(fault, LR_USAGE,
                       "the checkpoint %s has format `%.*s`, and this lariat reads format " FORMAT,
                       self->folder.path, LR_SHOW(lr_text_trim(lr_buffer_view(found))));
    LR_TRY(status);
    status = expect_file(self, GROUPING_FILE, grouping, found, fault);
    if (status != LR_MISMATCH)
        return status;
    const lr_text kept = lr_text_trim(lr_buffer_view(found));
    return lr_fail(fault, LR_USAGE,
                   "the checkpoint %s is from a different grouping (%.*s); go back to that, or "
                   "start with a new checkpoint",
                   self->folder.path, LR_SHOW(kept));
}

lr_status lr_checkpoint_open(const char *path, lr_text grouping, lr_checkpoint **out,
                             lr_fault *fault)
{
    lr_checkpoint *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (lr_checkpoint){ .lock = -1 };
    lr_buffer found = { 0 };
    lr_status status = lr_folder_open(&self->folder, NULL, path, fault);
    if (status == LR_OK)
        status = take_lock(self, fault);
    if (status == LR_OK)
        status = check_contents(self, grouping, &found, fault);
    lr_buffer_release(&found);
    if (status != LR_OK) {
        lr_checkpoint_close(self, false);
        return status;
    }
    if (!lr_read_at(self->lock, 0, &self->wait_ms, sizeof self->wait_ms) ||
        self->wait_ms > MAX_WAIT_MS)
        self->wait_ms = 0;
    *out = self;
    return LR_OK;
}

void lr_checkpoint_close(lr_checkpoint *checkpoint, bool has_handed_back)
{
    if (!checkpoint)
        return;
    /* If this fails, the next run only waits when it need not. */
    if (has_handed_back && !lr_checkpoint_awaits_redelivery(checkpoint))
        (void)lr_write_at(checkpoint->lock, 0, &(int64_t){ 0 }, sizeof(int64_t));
    let_go(checkpoint);
    free(checkpoint);
}

bool lr_checkpoint_exists(const char *path)
{
    char file[PATH_MAX];
    (void)snprintf(file, sizeof file, "%s/" GROUPING_FILE, path);
    return access(file, F_OK) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

lr_status lr_checkpoint_remove(const char *path, lr_fault *fault)
{
    if (access(path, F_OK) != 0)
        return LR_OK;
    lr_checkpoint held = { .lock = -1 };
    lr_status status = lr_folder_open(&held.folder, NULL, path, fault);
    if (status == LR_OK)
        status = take_lock(&held, fault);
    if (status == LR_OK && nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        status = lr_folder_fail(&held.folder, "remove", "", fault);
    let_go(&held);
    return status;
}

static void note_lease(lr_checkpoint *self, int32_t lease_seconds)
{
    const int64_t lease_ms = lease_seconds * INT64_C(1000) + REDELIVERY_MS;
    if (lease_seconds == 0 || lease_ms <= self->lease_ms)
        return;
    const int64_t longest = lease_ms > self->wait_ms ? lease_ms : self->wait_ms;
    /* A failure is tried again at the next read. A disk that is full fails the logs too. */
    if (lr_write_at(self->lock, 0, &longest, sizeof longest) && fdatasync(self->lock) == 0)
        self->lease_ms = lease_ms;
}

void lr_checkpoint_note_read(lr_checkpoint *checkpoint, bool has_records, bool is_reachable,
                             int32_t lease_seconds)
{
    const int64_t now = lr_monotonic_ms();
    const int64_t gap = checkpoint->read_at_ms > 0 ? now - checkpoint->read_at_ms : 0;
    if (has_records || is_reachable)
        checkpoint->listened_ms += gap < MAX_READ_GAP_MS ? gap : MAX_READ_GAP_MS;
    checkpoint->read_at_ms = now;
    (void)lr_temporal_to_epoch(lr_now(), LR_MILLIS_PER_SECOND, &checkpoint->now_ms);
    checkpoint->has_run_dry = !has_records;
    note_lease(checkpoint, lease_seconds);
}
