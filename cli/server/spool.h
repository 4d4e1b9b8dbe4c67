/* Bytes that wait to be sent: in memory while they are few, and then in a file without a name. */
#ifndef LR_CLI_SERVER_SPOOL_H
#define LR_CLI_SERVER_SPOOL_H

#include "runtime/core/buffer.h"

/* Only `folder` needs setting; the rest starts as zero. */
typedef struct lr_spool {
    const char *folder;
    uint64_t size;
    lr_buffer memory;
    bool has_file;
    int descriptor;
} lr_spool;

lr_status lr_spool_add(lr_spool *spool, lr_text bytes, lr_fault *fault);
lr_status lr_spool_join(lr_spool *spool, const lr_spool *tail, lr_fault *fault);
void lr_spool_release(lr_spool *spool);

#endif
