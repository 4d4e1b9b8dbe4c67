/* Bytes that wait to be sent: in memory while they are few, and then in a file without a name. */
#pragma once

#include "runtime/base/buffer.h"

/* A zeroed one is empty. */
typedef struct lr_spill_buffer {
    const char *folder; /* for the file; NULL for the one that TMPDIR names */
    uint64_t size;
    lr_buffer memory;
    bool has_file;
    int descriptor;
} lr_spill_buffer;

lr_status lr_spill_buffer_add(lr_spill_buffer *spill_buffer, lr_text bytes, lr_fault *fault);

/* Puts all of it in one place, as it must be before it is read, sent or made a `tail`. */
lr_status lr_spill_buffer_seal(lr_spill_buffer *spill_buffer, lr_fault *fault);

/* The same, but that place is the file, however few they are. */
lr_status lr_spill_buffer_seal_as_file(lr_spill_buffer *spill_buffer, lr_fault *fault);

/* The bytes must all be there. */
lr_status lr_spill_buffer_read(const lr_spill_buffer *spill_buffer, uint64_t offset, char *out,
                               size_t size, lr_fault *fault);

lr_status lr_spill_buffer_join(lr_spill_buffer *spill_buffer, const lr_spill_buffer *tail,
                               lr_fault *fault);
void lr_spill_buffer_release(lr_spill_buffer *spill_buffer);
