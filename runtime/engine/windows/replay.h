/* Reads a log's rows in order, and tells which are repeats of earlier ones, in bounded memory. */
#pragma once

#include "runtime/engine/windows/digest_set.h"
#include "runtime/engine/windows/log.h"

#include <stdatomic.h>

/* This many identities take 8 MiB. */
enum { LR_REPLAY_IDENTITIES = 350000 };

/* The caller sets the first two, and the rest starts as zero. */
typedef struct lr_replay {
    uint64_t max_identities;        /* in memory at once, roughly */
    const atomic_bool *is_stopping; /* optional: once true, opening gives LR_CANCELLED */

    lr_log_reader reader;
    lr_digest_set seen;
    struct lr_replay_partition *partitions; /* NULL unless the log is long */
    size_t partition_count;
    int scratch;
} lr_replay;

/* It needs closing whatever this gives, and may then be opened again. */
lr_status lr_replay_open(lr_replay *replay, const lr_log *log, const lr_folder *folder,
                         lr_fault *fault);

/* The entry lasts until the next call. Gives LR_DROP for a repeat, and LR_END after the last. */
lr_status lr_replay_next(lr_replay *replay, lr_log_entry *out, lr_fault *fault);
void lr_replay_close(lr_replay *replay);
