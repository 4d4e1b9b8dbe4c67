/* Adding a queue's rows to a file, which others may change while the run goes on.
 *
 * Each append looks at the file afresh, under a lock that other lariat processes take too. If the
 * name has been removed or leads to another file, it is opened again. If the file does not end
 * where the last append left it, its header and its last line are checked before rows are added. */
#include "runtime/connectors/files/append.h"

#include "runtime/connectors/files/compressed_append.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/write_all.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 10, LOCK_POLL_MS = 1, PIECE_BYTES = 4096 };

/* A link that has taken the place of the file is not followed, since it could lead anywhere. */
int lr_append_open(const lr_output_file *file)
{
    const int descriptor =
        open(file->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, LR_NEW_FILE_MODE);
    if (descriptor >= 0)
        lr_sync_directory_of(file->path);
    return descriptor;
}

static bool reopen(lr_output_file *file)
{
    const int descriptor = lr_append_open(file);
    if (descriptor < 0)
        return false;
    close(file->descriptor);
    file->descriptor = descriptor;
    file->end = 0;
    return true;
}

static bool has_its_name(const lr_output_file *file)
{
    struct stat named;
    struct stat opened;
    return stat(file->path, &named) == 0 && fstat(file->descriptor, &opened) == 0 &&
           lr_is_same_file(&named, &opened);
}

/* This is not flock, which a script may hold on the output for as long as lariat runs. */
static int set_lock(const lr_output_file *file, short type)
{
    return fcntl(file->descriptor, F_OFD_SETLK, &(struct flock){ .l_type = type });
}

/* On a file system without locks, rows are added all the same. */
static bool lock(const lr_output_file *file)
{
    while (set_lock(file, F_WRLCK) != 0 && (errno == EAGAIN || errno == EACCES)) {
        if (file->is_given_up && *file->is_given_up) {
            errno = ECANCELED;
            return false;
        }
        (void)poll(NULL, 0, LOCK_POLL_MS);
    }
    return true;
}

static bool has_text_at(int descriptor, off_t offset, lr_text text)
{
    char piece[PIECE_BYTES];
    for (size_t at = 0; at < text.length; at += sizeof piece) {
        const size_t size = text.length - at < sizeof piece ? text.length - at : sizeof piece;
        if (pread(descriptor, piece, size, offset + (off_t)at) != (ssize_t)size ||
            memcmp(piece, text.data + at, size) != 0)
            return false;
    }
    return true;
}

bool lr_ends_in_torn_line(int descriptor)
{
    char path[sizeof "/dev/fd/2147483647"];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    const int reader = open(path, O_RDONLY | O_CLOEXEC);
    if (reader < 0)
        return false;
    const off_t size = lseek(reader, 0, SEEK_END);
    const bool is_torn = size > 0 && !has_text_at(reader, size - 1, LR_TEXT("\n"));
    close(reader);
    return is_torn;
}

/* Finds what must come before more rows in a file of that size. A torn line may be the user's own
 * last one, so it is ended and not removed. */
static lr_status find_lead(const lr_output_file *file, off_t size, lr_text *out, lr_fault *fault)
{
    *out = size == 0 ? file->header : LR_TEXT("");
    if (size == 0 || size == file->end)
        return LR_OK;
    const lr_text terminator = file->block_end.length > 0 ? file->block_end : LR_TEXT("\n");
    const bool is_torn =
        !has_text_at(file->descriptor, size - (off_t)terminator.length, terminator);
    if (!has_text_at(file->descriptor, 0, file->header))
        return lr_fail(fault, LR_IO, "cannot add to %s, which now starts with another header",
                       file->name);
    if (is_torn && file->compressed)
        return lr_mend_compressed_end(file, size, out, fault);
    if (is_torn && file->block_end.length > 0)
        return lr_fail(fault, LR_IO, "cannot add to %s, which now ends inside a block", file->name);
    if (is_torn)
        *out = terminator;
    return LR_OK;
}

/* Gives LR_AGAIN if the file was removed or emptied at that very moment. */
static lr_status append_with_lock(lr_output_file *file, const lr_text *rows, size_t count,
                                  lr_fault *fault)
{
    struct stat before;
    struct stat after;
    lr_text pieces[LR_MAX_PIECES];
    if (fstat(file->descriptor, &before) != 0)
        return lr_output_file_fail(file, fault);
    if (!S_ISREG(before.st_mode))
        return lr_fail(fault, LR_IO, "cannot add to %s, which is no longer a file", file->name);
    LR_TRY(find_lead(file, before.st_size, &pieces[0], fault));
    memcpy(pieces + 1, rows, count * sizeof *rows);
    if (!lr_write_all_or_none(file->descriptor, pieces, count + 1) ||
        fstat(file->descriptor, &after) != 0)
        return lr_output_file_fail(file, fault);
    file->end = lseek(file->descriptor, 0, SEEK_CUR);

    const off_t start = file->end - (off_t)lr_total_length(pieces, count + 1);
    if (start == 0 && before.st_size > 0 && file->header.length > 0)
        return ftruncate(file->descriptor, 0) == 0 ? LR_AGAIN : lr_output_file_fail(file, fault);
    return after.st_nlink == 0 ? LR_AGAIN : LR_OK;
}

lr_status lr_append(lr_output_file *file, const lr_text *pieces, size_t count, lr_fault *fault)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (!(has_its_name(file) || reopen(file)) || !lock(file))
            return lr_output_file_fail(file, fault);
        const lr_status status = append_with_lock(file, pieces, count, fault);
        (void)set_lock(file, F_UNLCK);
        if (status == LR_OK && fdatasync(file->descriptor) != 0)
            return lr_output_file_fail(file, fault);
        if (status != LR_AGAIN)
            return status;
    }
    return lr_fail(fault, LR_IO, "cannot write to %s: it keeps being removed", file->name);
}
