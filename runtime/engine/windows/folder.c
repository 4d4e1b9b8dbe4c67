#include "runtime/engine/windows/folder.h"

#include "runtime/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT LR_DRAFT_PREFIX "draft"

lr_status lr_folder_open(lr_folder *folder, const lr_folder *parent, const char *name,
                         lr_fault *fault)
{
    *folder = (lr_folder){ .descriptor = -1 };
    if (asprintf(&folder->path, "%s%s%s", parent ? parent->path : "", parent ? "/" : "", name) <
        0) {
        folder->path = NULL;
        return LR_NOMEM;
    }
    const int base = parent ? parent->descriptor : AT_FDCWD;
    const bool is_new = mkdirat(base, name, S_IRWXU) == 0;
    if (is_new || errno == EEXIST)
        folder->descriptor = openat(base, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Unlike syncing its parent, syncing its file system needs no further permission. */
    if (folder->descriptor < 0 || (is_new && !parent && syncfs(folder->descriptor) != 0))
        return lr_fail(fault, LR_IO, "cannot use %s as a checkpoint: %s", folder->path,
                       strerror(errno));
    return is_new && parent ? lr_folder_sync(parent, fault) : LR_OK;
}

void lr_folder_close(lr_folder *folder)
{
    if (folder->path && folder->descriptor >= 0)
        close(folder->descriptor);
    free(folder->path);
    folder->path = NULL;
}

int lr_folder_file(const lr_folder *folder, const char *name, int flags)
{
    return openat(folder->descriptor, name, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

lr_status lr_folder_lock(const lr_folder *folder, const char *name, int *out, lr_fault *fault)
{
    *out = lr_folder_file(folder, name, O_RDWR | O_CREAT);
    if (*out >= 0 && flock(*out, LOCK_EX | LOCK_NB) == 0)
        return LR_OK;
    if (errno == EWOULDBLOCK)
        return lr_fail(fault, LR_IO, "the checkpoint %s is in use by another process",
                       folder->path);
    return lr_folder_fail(folder, "lock", name, fault);
}

lr_status lr_folder_fail(const lr_folder *folder, const char *verb, const char *name,
                         lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot %s %s/%s: %s", verb, folder->path, name, strerror(errno));
}

lr_status lr_folder_damaged(const lr_folder *folder, const char *name, lr_fault *fault)
{
    return lr_fail(fault, LR_IO,
                   "%s/%s is damaged; restore it, or remove it and lose what it holds",
                   folder->path, name);
}

lr_status lr_folder_sync(const lr_folder *folder, lr_fault *fault)
{
    /* Some file systems cannot sync a folder. */
    return fsync(folder->descriptor) == 0 || errno == EINVAL
               ? LR_OK
               : lr_folder_fail(folder, "sync", "", fault);
}

lr_status lr_folder_read(const lr_folder *folder, const char *name, lr_buffer *out, lr_fault *fault)
{
    const int file = lr_folder_file(folder, name, O_RDONLY);
    if (file < 0)
        return errno == ENOENT ? LR_NOT_FOUND : lr_folder_fail(folder, "read", name, fault);
    FILE *stream = fdopen(file, "rb");
    if (!stream) {
        close(file);
        return LR_NOMEM;
    }
    const lr_status status = lr_read_stream(stream, UINT64_MAX, out, fault);
    (void)fclose(stream);
    return status == LR_IO
               ? lr_fail(fault, LR_IO, "cannot read %s/%s: %s", folder->path, name, fault->message)
               : status;
}

lr_status lr_folder_save(const lr_folder *folder, const char *name, lr_text content,
                         lr_fault *fault)
{
    const int file = lr_folder_file(folder, DRAFT, O_WRONLY | O_CREAT | O_TRUNC);
    const bool is_saved = file >= 0 && lr_write_at(file, 0, content.data, content.length) &&
                          fdatasync(file) == 0 &&
                          renameat(folder->descriptor, DRAFT, folder->descriptor, name) == 0;
    const lr_status status =
        is_saved ? lr_folder_sync(folder, fault) : lr_folder_fail(folder, "write", name, fault);
    if (file >= 0)
        close(file);
    return status;
}

static bool take_number(const char **rest, char separator, int64_t *out)
{
    char *end = NULL;
    errno = 0;
    *out = strtoll(*rest, &end, 10);
    const bool is_sound = errno == 0 && end != *rest && *end == separator;
    *rest = end + is_sound;
    return is_sound;
}

lr_status lr_folder_read_pairs(const lr_folder *folder, const char *name, int64_t (*pairs)[2],
                               size_t max_count, size_t *count, lr_fault *fault)
{
    lr_buffer text = { 0 };
    lr_status status = lr_folder_read(folder, name, &text, fault);
    lr_buffer_put(&text, '\0');
    if (status == LR_OK)
        status = lr_buffer_status(&text);
    *count = 0;
    for (const char *rest = text.data; status == LR_OK && rest < text.data + text.length - 1;) {
        if (*count < max_count && take_number(&rest, ' ', &pairs[*count][0]) &&
            take_number(&rest, '\n', &pairs[*count][1]))
            ++*count;
        else
            status = lr_folder_damaged(folder, name, fault);
    }
    lr_buffer_release(&text);
    return status == LR_NOT_FOUND ? LR_OK : status;
}

lr_status lr_folder_save_pairs(const lr_folder *folder, const char *name, int64_t (*pairs)[2],
                               size_t count, lr_fault *fault)
{
    lr_buffer text = { 0 };
    for (size_t i = 0; i < count; i++)
        lr_buffer_printf(&text, "%" PRId64 " %" PRId64 "\n", pairs[i][0], pairs[i][1]);
    const lr_status status =
        text.failed ? LR_NOMEM : lr_folder_save(folder, name, lr_buffer_view(&text), fault);
    lr_buffer_release(&text);
    return status;
}
