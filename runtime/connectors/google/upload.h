/* Resumable uploads, from a spill buffer so that one can start over. */
#pragma once

#include "runtime/base/spill_buffer.h"
#include "runtime/connectors/google/rest.h"

/* Posts the description to the URL that `rest` holds, then sends the bytes, through any passing
 * faults. The last reply is left in `rest`. */
lr_status lr_upload(lr_rest *rest, lr_text description, lr_spill_buffer *spool, lr_fault *fault);
