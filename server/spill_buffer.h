/* Bytes that wait to be sent: in memory while they are few, and then in a file without a name. */
#pragma once

#include "runtime/base/buffer.h"

/* Only `folder` needs setting; the rest starts as zero. */
typedef struct lr_spill_buffer {
    const char *folder;
    uint64_t size;
    lr_buffer memory;
    bool has_file;
    int descriptor;
} lr_spill_buffer;

lr_status lr_spill_buffer_add(lr_spill_buffer *spill_buffer, lr_text bytes, lr_fault *fault);

/* Puts all of it in one place, as it must be before it is sent or is a `tail`. */
lr_status lr_spill_buffer_seal(lr_spill_buffer *spill_buffer, lr_fault *fault);

lr_status lr_spill_buffer_join(lr_spill_buffer *spill_buffer, const lr_spill_buffer *tail,
                               lr_fault *fault);
void lr_spill_buffer_release(lr_spill_buffer *spill_buffer);
