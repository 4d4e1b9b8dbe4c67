/* Bytes that wait to be sent: in memory while they are few, and then in a file without a name. */
#ifndef LR_SERVER_SPILL_BUFFER_H
#define LR_SERVER_SPILL_BUFFER_H

#include "runtime/base/buffer.h"

/* Only `folder` needs setting; the rest starts as zero. */
typedef struct lr_stash {
    const char *folder;
    uint64_t size;
    lr_buffer memory;
    bool has_file;
    int descriptor;
} lr_stash;

lr_status lr_stash_add(lr_stash *stash, lr_text bytes, lr_fault *fault);

/* Puts all of it in one place, as it must be before it is sent or is a `tail`. */
lr_status lr_stash_seal(lr_stash *stash, lr_fault *fault);

lr_status lr_stash_join(lr_stash *stash, const lr_stash *tail, lr_fault *fault);
void lr_stash_release(lr_stash *stash);

#endif
