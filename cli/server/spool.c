#include "cli/server/spool.h"

#include "runtime/connectors/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 1 << 20, PIECE_BYTES = 64 << 10 };

static lr_status cannot_spool(lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot keep the reply in the state folder: %s", strerror(errno));
}

static lr_status write_file(const lr_spool *spool, lr_text bytes, lr_fault *fault)
{
    lr_output_file file;
    lr_output_borrow(&file, spool->descriptor, "the state folder");
    return lr_output_write(&file, &bytes, 1, fault);
}

static lr_status move_to_file(lr_spool *spool, lr_fault *fault)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" LR_DRAFT_PREFIX "XXXXXX", spool->folder);
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0)
        return cannot_spool(fault);
    (void)unlink(path);
    spool->has_file = true;
    LR_TRY(write_file(spool, lr_buffer_view(&spool->memory), fault));
    lr_buffer_release(&spool->memory);
    return LR_OK;
}

lr_status lr_spool_add(lr_spool *spool, lr_text bytes, lr_fault *fault)
{
    if (bytes.length == 0)
        return LR_OK;
    spool->size += bytes.length;
    if (spool->size <= MOST_IN_MEMORY) {
        lr_buffer_text(&spool->memory, bytes);
        return lr_buffer_status(&spool->memory);
    }
    if (!spool->has_file)
        LR_TRY(move_to_file(spool, fault));
    return write_file(spool, bytes, fault);
}

lr_status lr_spool_join(lr_spool *spool, const lr_spool *tail, lr_fault *fault)
{
    if (!tail->has_file)
        return lr_spool_add(spool, lr_buffer_view(&tail->memory), fault);
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at < tail->size;) {
        const ssize_t size = pread(tail->descriptor, piece, sizeof piece, (off_t)at);
        if (size <= 0)
            return cannot_spool(fault);
        LR_TRY(lr_spool_add(spool, (lr_text){ piece, (size_t)size }, fault));
        at += (uint64_t)size;
    }
    return LR_OK;
}

void lr_spool_release(lr_spool *spool)
{
    if (spool->has_file)
        close(spool->descriptor);
    lr_buffer_release(&spool->memory);
    *spool = (lr_spool){ .folder = spool->folder };
}
