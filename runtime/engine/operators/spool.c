/* Each entry has its length before it, in four bytes. */
#include "runtime/engine/operators/spool.h"

enum { PIECE_BYTES = 256 << 10 };

static lr_status write_buffer(lr_spool *spool, lr_fault *fault)
{
    LR_TRY(lr_spill_buffer_add(&spool->file, lr_buffer_view(&spool->buffer), fault));
    if (spool->buffer.length > 2 * (size_t)PIECE_BYTES)
        lr_buffer_release(&spool->buffer);
    lr_buffer_clear(&spool->buffer);
    return LR_OK;
}

lr_status lr_spool_add(lr_spool *spool, lr_text entry, lr_fault *fault)
{
    const uint32_t length = (uint32_t)entry.length;
    lr_buffer_append(&spool->buffer, &length, sizeof length);
    lr_buffer_text(&spool->buffer, entry);
    if (spool->buffer.failed || length != entry.length)
        return LR_NOMEM;
    const size_t max_length = spool->file.size > 0 ? PIECE_BYTES : spool->max_memory;
    return spool->buffer.length > max_length ? write_buffer(spool, fault) : LR_OK;
}

/* Takes the next bytes from the buffer, which is refilled if it has too few. */
static lr_status take(lr_spool *spool, size_t size, lr_text *out, lr_fault *fault)
{
    lr_buffer *buffer = &spool->buffer;
    const size_t unread = buffer->length - spool->buffer_offset;
    if (unread < size) {
        if (spool->file_offset == spool->file.size)
            return LR_END;
        spool->file_offset -= unread;
        const uint64_t left = spool->file.size - spool->file_offset;
        const size_t length = left < size + PIECE_BYTES ? left : size + PIECE_BYTES;
        lr_buffer_clear(buffer);
        if (!lr_buffer_reserve(buffer, length))
            return LR_NOMEM;
        LR_TRY(lr_spill_buffer_read(&spool->file, spool->file_offset, buffer->data, length, fault));
        buffer->length = length;
        spool->file_offset += length;
        spool->buffer_offset = 0;
    }
    *out = (lr_text){ buffer->data + spool->buffer_offset, size };
    spool->buffer_offset += size;
    return LR_OK;
}

lr_status lr_spool_next(lr_spool *spool, lr_text *entry, lr_fault *fault)
{
    if (!spool->is_reading && spool->file.size > 0) {
        LR_TRY(write_buffer(spool, fault));
        LR_TRY(lr_spill_buffer_seal(&spool->file, fault));
    }
    spool->is_reading = true;
    lr_text length;
    LR_TRY(take(spool, sizeof(uint32_t), &length, fault));
    return take(spool, lr_load32(length.data), entry, fault);
}

void lr_spool_release(lr_spool *spool)
{
    lr_buffer_release(&spool->buffer);
    lr_spill_buffer_release(&spool->file);
    *spool = (lr_spool){ spool->max_memory };
}
