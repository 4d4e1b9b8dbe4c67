#include "runtime/base/spill_buffer.h"

#include "runtime/base/files.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_IN_MEMORY = 1 << 20, PIECE_BYTES = 128 << 10 };

static lr_status cannot_spill(const lr_spill_buffer *spill_buffer, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot use a temporary file in %s: %s",
                   spill_buffer->folder ? "the state folder" : "the folder that TMPDIR names",
                   strerror(errno));
}

static lr_status open_file(lr_spill_buffer *spill_buffer, lr_fault *fault)
{
    const char *folder = spill_buffer->folder ? spill_buffer->folder : lr_temporary_folder();
    spill_buffer->descriptor = lr_open_unnamed_file(folder);
    if (spill_buffer->descriptor < 0)
        return cannot_spill(spill_buffer, fault);
    spill_buffer->has_file = true;
    return LR_OK;
}

static lr_status write_to_file(const lr_spill_buffer *spill_buffer, lr_text bytes, lr_fault *fault)
{
    while (bytes.length > 0) {
        const ssize_t size =
            TEMP_FAILURE_RETRY(write(spill_buffer->descriptor, bytes.data, bytes.length));
        if (size < 0)
            return cannot_spill(spill_buffer, fault);
        bytes = lr_text_slice(bytes, (size_t)size, bytes.length);
    }
    return LR_OK;
}

/* Writes what is in memory, and then some more. */
static lr_status spill(lr_spill_buffer *spill_buffer, lr_text more, lr_fault *fault)
{
    if (!spill_buffer->has_file)
        LR_TRY(open_file(spill_buffer, fault));
    LR_TRY(write_to_file(spill_buffer, lr_buffer_view(&spill_buffer->memory), fault));
    lr_buffer_clear(&spill_buffer->memory);
    return write_to_file(spill_buffer, more, fault);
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
    return spill_buffer->has_file ? lr_spill_buffer_seal_as_file(spill_buffer, fault) : LR_OK;
}

lr_status lr_spill_buffer_seal_as_file(lr_spill_buffer *spill_buffer, lr_fault *fault)
{
    LR_TRY(spill(spill_buffer, LR_TEXT(""), fault));
    lr_buffer_release(&spill_buffer->memory);
    return LR_OK;
}

lr_status lr_spill_buffer_read(const lr_spill_buffer *spill_buffer, uint64_t offset, char *out,
                               size_t size, lr_fault *fault)
{
    if (!spill_buffer->has_file)
        memcpy(out, lr_buffer_view(&spill_buffer->memory).data + offset, size);
    else if (pread(spill_buffer->descriptor, out, size, (off_t)offset) != (ssize_t)size)
        return cannot_spill(spill_buffer, fault);
    return LR_OK;
}

lr_status lr_spill_buffer_join(lr_spill_buffer *spill_buffer, const lr_spill_buffer *tail,
                               lr_fault *fault)
{
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at < tail->size; at += sizeof piece) {
        const size_t size = tail->size - at < sizeof piece ? tail->size - at : sizeof piece;
        LR_TRY(lr_spill_buffer_read(tail, at, piece, size, fault));
        LR_TRY(lr_spill_buffer_add(spill_buffer, (lr_text){ piece, size }, fault));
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
