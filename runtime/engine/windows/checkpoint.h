/* The folder in which a run from a queue keeps its open windows, and what the run's windows need to
 * know about the queue. docs/windows.md describes the format. Only the thread that has the
 * scheduler's read lock uses a checkpoint. */
#pragma once

#include "runtime/engine/windows/folder.h"

#include <stdatomic.h>

typedef struct lr_checkpoint {
    lr_folder folder;

    /* How long the run has been in a position to receive messages. It leaves out outages, stalled
     * sinks and the time between runs, during which a lack of rows says nothing about a window. */
    int64_t listened_ms;
    int64_t now_ms;                 /* the time of the last read, since 1970; 0 before the first */
    bool has_run_dry;               /* the last read gave nothing */
    uint32_t unsynced_count;        /* of the operators that hold tokens until their next sync */
    const atomic_bool *is_stopping; /* optional: once true, no more windows are to be closed */

    /* The rest is private. */
    int lock;
    int64_t read_at_ms;
    int64_t wait_ms;  /* of listening, until a killed run's messages have all come again */
    int64_t lease_ms; /* what the next run must wait if this one is killed */
} lr_checkpoint;

/* Makes the folder if need be, and locks it. `grouping` is any text that is the same for programs
 * that can go on with each other's windows; another gives LR_USAGE. */
lr_status lr_checkpoint_open(const char *path, lr_text grouping, lr_checkpoint **out,
                             lr_fault *fault);

/* `has_handed_back` says that the queue has been told about every message that the run took. */
void lr_checkpoint_close(lr_checkpoint *checkpoint, bool has_handed_back);

/* Whether a run has kept windows in that folder. */
bool lr_checkpoint_exists(const char *path);

/* Removes the folder and all in it, if it is there. One that is in use gives LR_IO. */
lr_status lr_checkpoint_remove(const char *path, lr_fault *fault);

/* Notes a read of the queue. `is_reachable` is false if messages might have been waiting that the
 * read could not get. The queue keeps a message from other readers for `lease_seconds`. */
void lr_checkpoint_note_read(lr_checkpoint *checkpoint, bool has_records, bool is_reachable,
                             int32_t lease_seconds);

/* Whether messages that a killed run had taken may be yet to come again. */
static inline bool lr_checkpoint_awaits_redelivery(const lr_checkpoint *checkpoint)
{
    return checkpoint->listened_ms < checkpoint->wait_ms;
}
