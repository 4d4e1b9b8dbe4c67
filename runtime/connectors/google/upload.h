/* Resumable uploads, from a temporary file so that one can start over. */
#pragma once

#include "runtime/connectors/google/rest.h"

/* Bytes waiting to be uploaded. It starts as zero, and its file has no name. */
typedef struct lr_spool {
    FILE *file;
    uint64_t size;
} lr_spool;

lr_status lr_spool_write(lr_spool *spool, lr_text bytes, lr_fault *fault);
void lr_spool_release(lr_spool *spool);

/* Posts the description to the URL that `rest` holds, then sends the bytes, through any passing
 * faults. The last reply is left in `rest`. */
lr_status lr_upload(lr_rest *rest, lr_text description, const lr_spool *spool, lr_fault *fault);
