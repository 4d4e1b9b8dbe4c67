#include "runtime/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BYTES = 16 << 10 };

lr_status lr_read_stream(FILE *stream, uint64_t max_bytes, lr_buffer *out, lr_fault *fault)
{
    while (!feof(stream) && out->length <= max_bytes) {
        char *room = lr_buffer_reserve(out, PIECE_BYTES);
        if (!room)
            return LR_NOMEM;
        out->length += fread(room, 1, PIECE_BYTES, stream);
        if (ferror(stream))
            return lr_fail(fault, LR_IO, "%s", strerror(errno));
    }
    return out->length <= max_bytes ? LR_OK : LR_TOO_LARGE;
}

lr_status lr_read_file(const char *path, uint64_t max_bytes, lr_buffer *out, lr_fault *fault)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return lr_fail(fault, LR_IO, "%s", strerror(errno));
    const lr_status status = lr_read_stream(file, max_bytes, out, fault);
    (void)fclose(file);
    return status;
}

static bool count_moved(ssize_t size, size_t *moved)
{
    if (size == 0)
        errno = EIO;
    *moved += size > 0 ? (size_t)size : 0;
    return size > 0 || errno == EINTR;
}

bool lr_read_at(int descriptor, uint64_t offset, void *out, size_t size)
{
    for (size_t at = 0; at < size;)
        if (!count_moved(pread(descriptor, (char *)out + at, size - at, (off_t)(offset + at)), &at))
            return false;
    return true;
}

bool lr_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    const char *start = bytes;
    for (size_t at = 0; at < size;)
        if (!count_moved(pwrite(descriptor, start + at, size - at, (off_t)(offset + at)), &at))
            return false;
    return true;
}

int lr_open_unnamed_file(const char *folder)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" LR_DRAFT_PREFIX "XXXXXX", folder);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(path);
    return descriptor;
}

const char *lr_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : P_tmpdir;
}
