/* Keeps entries of bytes, and gives them back once, in the same order. All are added before the
 * first is read. Past its memory they go to a file without a name. */
#pragma once

#include "runtime/base/spill_buffer.h"

typedef struct lr_spool {
    size_t max_memory; /* the rest starts as zero */
    lr_buffer buffer;  /* the newest entries, or those that are being read */
    lr_spill_buffer file;
    bool is_reading;
    size_t buffer_offset;
    uint64_t file_offset;
} lr_spool;

lr_status lr_spool_add(lr_spool *spool, lr_text entry, lr_fault *fault);

/* Gives the next entry, which lasts until the next call, or LR_END. */
lr_status lr_spool_next(lr_spool *spool, lr_text *entry, lr_fault *fault);

void lr_spool_release(lr_spool *spool);
