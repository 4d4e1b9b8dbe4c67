#include "server/spill_buffer.h"

#include "runtime/base/files.h"
#include "runtime/connectors/files/output_file.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_IN_MEMORY = 1 << 20, PIECE_BYTES = 128 << 10 };

static lr_status cannot_spill(lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot keep the reply in the state folder: %s", strerror(errno));
}

static lr_status open_file(lr_spill_buffer *spill_buffer, lr_fault *fault)
{
    spill_buffer->descriptor = lr_open_temporary_file(spill_buffer->folder);
    if (spill_buffer->descriptor < 0)
        return cannot_spill(fault);
    spill_buffer->has_file = true;
    return LR_OK;
}

/* Writes what is in memory, and then some more. */
static lr_status spill(lr_spill_buffer *spill_buffer, lr_text more, lr_fault *fault)
{
    if (!spill_buffer->has_file)
        LR_TRY(open_file(spill_buffer, fault));
    lr_output_file file;
    lr_output_file_borrow(&file, spill_buffer->descriptor, "the state folder");
    LR_TRY(lr_output_file_write(&file, (lr_text[]){ lr_buffer_view(&spill_buffer->memory), more },
                                2, fault));
    lr_buffer_clear(&spill_buffer->memory);
    return LR_OK;
}

lr_status lr_spill_buffer_add(lr_spill_buffer *spill_buffer, lr_text bytes, lr_fault *fault)
{
    spill_buffer->size += bytes.length;
    if (spill_buffer->memory.length + bytes.length >
        (spill_buffer->has_file ? PIECE_BYTES : MAX_IN_MEMORY))
        return spill(spill_buffer, bytes, fault);
    lr_buffer_text(&spill_buffer->memory, bytes);
    return lr_buffer_status(&spill_buffer->memory);
}

lr_status lr_spill_buffer_seal(lr_spill_buffer *spill_buffer, lr_fault *fault)
{
    if (!spill_buffer->has_file)
        return LR_OK;
    LR_TRY(spill(spill_buffer, LR_TEXT(""), fault));
    lr_buffer_release(&spill_buffer->memory);
    return LR_OK;
}

lr_status lr_spill_buffer_join(lr_spill_buffer *spill_buffer, const lr_spill_buffer *tail,
                               lr_fault *fault)
{
    if (!tail->has_file)
        return lr_spill_buffer_add(spill_buffer, lr_buffer_view(&tail->memory), fault);
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at < tail->size;) {
        const ssize_t size = pread(tail->descriptor, piece, sizeof piece, (off_t)at);
        if (size <= 0)
            return cannot_spill(fault);
        LR_TRY(lr_spill_buffer_add(spill_buffer, (lr_text){ piece, (size_t)size }, fault));
        at += (uint64_t)size;
    }
    return LR_OK;
}

void lr_spill_buffer_release(lr_spill_buffer *spill_buffer)
{
    if (spill_buffer->has_file)
        close(spill_buffer->descriptor);
    lr_buffer_release(&spill_buffer->memory);
    *spill_buffer = (lr_spill_buffer){ .folder = spill_buffer->folder };
}
