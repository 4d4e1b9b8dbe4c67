/* The logs of one windowed operator, which share a folder and are synced together. */
#pragma once

#include "runtime/engine/windows/log.h"

/* A zeroed one needs no releasing. */
typedef struct lr_log_set {
    lr_folder folder;
    lr_log **logs; /* in order of their starts */
    size_t count;
    size_t capacity;
    lr_log *unsynced;
    size_t unsynced_count;
    size_t unsynced_bytes;
    bool has_failed; /* so what is on disk is not known, and nothing more may be written */
} lr_log_set;

/* Recovers the logs that are in the folder. The set needs releasing whatever this gives. */
lr_status lr_log_set_open(lr_log_set *set, const lr_folder *parent, const char *name,
                          lr_fault *fault);
void lr_log_set_release(lr_log_set *set);

/* The position of the first log that does not start before that time. */
size_t lr_log_set_position(const lr_log_set *set, int64_t start);

/* NULL if no log has that start. */
lr_log *lr_log_set_find(const lr_log_set *set, int64_t start);

/* Adds an entry to the log with that start, which is made if need be, and is given in `out`. */
lr_status lr_log_set_add(lr_log_set *set, int64_t start, lr_log_entry entry, int64_t now,
                         lr_log **out);

/* Once this gives LR_OK, every entry is on disk. */
lr_status lr_log_set_sync(lr_log_set *set, lr_fault *fault);

/* Removes some logs, which are listed in order, and their files. The list may be part of `logs`. */
lr_status lr_log_set_remove(lr_log_set *set, lr_log *const *logs, size_t count, lr_fault *fault);
