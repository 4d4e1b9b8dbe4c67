#include "server/spill_buffer.h"

#include "runtime/connectors/files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 1 << 20, PIECE_BYTES = 128 << 10 };

static lr_status cannot_stash(lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot keep the reply in the state folder: %s", strerror(errno));
}

static lr_status open_file(lr_stash *stash, lr_fault *fault)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" LR_DRAFT_PREFIX "XXXXXX", stash->folder);
    stash->descriptor = mkostemp(path, O_CLOEXEC);
    if (stash->descriptor < 0)
        return cannot_stash(fault);
    (void)unlink(path);
    stash->has_file = true;
    return LR_OK;
}

/* Writes what is in memory, and then some more. */
static lr_status spill(lr_stash *stash, lr_text more, lr_fault *fault)
{
    if (!stash->has_file)
        LR_TRY(open_file(stash, fault));
    lr_output_file file;
    lr_output_borrow(&file, stash->descriptor, "the state folder");
    LR_TRY(lr_output_write(&file, (lr_text[]){ lr_buffer_view(&stash->memory), more }, 2, fault));
    lr_buffer_clear(&stash->memory);
    return LR_OK;
}

lr_status lr_stash_add(lr_stash *stash, lr_text bytes, lr_fault *fault)
{
    stash->size += bytes.length;
    if (stash->memory.length + bytes.length > (stash->has_file ? PIECE_BYTES : MOST_IN_MEMORY))
        return spill(stash, bytes, fault);
    lr_buffer_text(&stash->memory, bytes);
    return lr_buffer_status(&stash->memory);
}

lr_status lr_stash_seal(lr_stash *stash, lr_fault *fault)
{
    if (!stash->has_file)
        return LR_OK;
    LR_TRY(spill(stash, LR_TEXT(""), fault));
    lr_buffer_release(&stash->memory);
    return LR_OK;
}

lr_status lr_stash_join(lr_stash *stash, const lr_stash *tail, lr_fault *fault)
{
    if (!tail->has_file)
        return lr_stash_add(stash, lr_buffer_view(&tail->memory), fault);
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at < tail->size;) {
        const ssize_t size = pread(tail->descriptor, piece, sizeof piece, (off_t)at);
        if (size <= 0)
            return cannot_stash(fault);
        LR_TRY(lr_stash_add(stash, (lr_text){ piece, (size_t)size }, fault));
        at += (uint64_t)size;
    }
    return LR_OK;
}

void lr_stash_release(lr_stash *stash)
{
    if (stash->has_file)
        close(stash->descriptor);
    lr_buffer_release(&stash->memory);
    *stash = (lr_stash){ .folder = stash->folder };
}
