#include "runtime/connectors/files/output_file.h"

#include "runtime/base/files.h"
#include "runtime/connectors/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_LINKS = 40, NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

const char *lr_output_file_name(const char *address)
{
    return lr_is_standard_stream(address) ? "standard output" : address;
}

bool lr_stat_output(const char *address, struct stat *out)
{
    const int result =
        lr_is_standard_stream(address) ? fstat(STDOUT_FILENO, out) : stat(address, out);
    return result == 0 && S_ISREG(out->st_mode);
}

/* The directory part of a path, including the last slash. */
static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The path of `name` in the directory that holds `path`. False, with errno, if it is too long. */
static bool beside(const char *path, const char *name, char out[PATH_MAX])
{
    const size_t kept = name[0] == '/' ? 0 : (size_t)directory_length(path);
    const size_t size = strlen(name) + 1;
    if (kept + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, path, kept);
    memcpy(out + kept, name, size);
    return true;
}

/* Unlike realpath, this also follows a link to a file that is not there yet. */
static bool follow_links(const char *address, char out[PATH_MAX])
{
    if (!beside("", address, out))
        return false;
    for (int followed = 0; followed < MAX_LINKS; followed++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(out, target, sizeof target - 1);
        if (length < 0)
            return true;
        target[length] = '\0';
        if (!beside(out, target, out))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool locate(const char *address, char path[PATH_MAX], struct stat *directory)
{
    char parent[PATH_MAX];
    return follow_links(address, path) && beside(path, ".", parent) && stat(parent, directory) == 0;
}

bool lr_is_same_output(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (lr_is_standard_stream(a) && lr_is_standard_stream(b))
        return false;
    if (lr_stat_output(a, &first))
        return lr_stat_output(b, &second) && lr_is_same_file(&first, &second);
    char a_path[PATH_MAX];
    char b_path[PATH_MAX];
    return access(a, F_OK) != 0 && locate(a, a_path, &first) && locate(b, b_path, &second) &&
           lr_is_same_file(&first, &second) &&
           strcmp(a_path + directory_length(a_path), b_path + directory_length(b_path)) == 0;
}

static lr_status cannot_write(const lr_output_file *file, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot write to %s: %s", file->name, strerror(errno));
}

void lr_sync_directory_of(const char *path)
{
    char parent[PATH_MAX];
    const int directory = beside(path, ".", parent) ? open(parent, O_RDONLY | O_CLOEXEC) : -1;
    if (directory >= 0) {
        (void)fsync(directory);
        close(directory);
    }
}

/* `old` is the file that it is to replace, or NULL. */
static int open_draft(lr_output_file *file, const struct stat *old)
{
    uint64_t chance = 0;
    char name[NAME_MAX];
    arc4random_buf(&chance, sizeof chance);
    if (old && access(file->path, W_OK) != 0)
        return -1;
    (void)snprintf(name, sizeof name, LR_DRAFT_PREFIX "%016" PRIx64, chance);
    if (!beside(file->path, name, file->draft))
        return -1;
    const mode_t mode = old ? old->st_mode & PERMISSION_BITS : NEW_FILE_MODE;
    const int descriptor = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    /* Only the superuser may give a file away, so this is as much as can be done. */
    if (descriptor >= 0 && old && fchown(descriptor, old->st_uid, old->st_gid) == 0)
        (void)fchmod(descriptor, mode);
    return descriptor;
}

/* A run that was killed may have left half a line, which the next must not continue. */
static int open_to_append(lr_output_file *file)
{
    const int descriptor = open(file->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, NEW_FILE_MODE);
    if (descriptor < 0)
        return -1;
    const off_t length = lseek(descriptor, 0, SEEK_END);
    char last = '\n';
    if (length > 0 && pread(descriptor, &last, 1, length - 1) == 1 && last != '\n' &&
        write(descriptor, "\n", 1) != 1) {
        close(descriptor);
        return -1;
    }
    lr_sync_directory_of(file->path);
    return descriptor;
}

/* A name such as /dev/stdout means the open stream, even where that leads to a regular file. */
static int standard_descriptor(const char *address, const struct stat *status)
{
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (strncmp(address, "/dev/", strlen("/dev/")) == 0 && fstat(descriptor, &stream) == 0 &&
            lr_is_same_file(&stream, status))
            return descriptor;
    return -1;
}

void lr_output_file_borrow(lr_output_file *file, int descriptor, const char *name)
{
    *file = (lr_output_file){ .mode = LR_OUTPUT_STREAM, .descriptor = descriptor };
    (void)snprintf(file->name, sizeof file->name, "%s", name);
}

lr_status lr_output_file_open(lr_output_file *file, const char *address, bool appends,
                              lr_fault *fault)
{
    struct stat old;
    const bool is_standard = lr_is_standard_stream(address);
    const bool exists = !is_standard && stat(address, &old) == 0;
    const int borrowed = is_standard ? STDOUT_FILENO
                         : exists    ? standard_descriptor(address, &old)
                                     : -1;
    lr_output_file_borrow(file, borrowed, lr_output_file_name(address));
    if (borrowed >= 0)
        return LR_OK;
    if (exists && !S_ISREG(old.st_mode)) {
        file->descriptor = open(address, O_WRONLY | O_CLOEXEC);
    } else if (follow_links(address, file->path)) {
        file->mode = appends ? LR_OUTPUT_APPEND : LR_OUTPUT_REPLACE;
        file->descriptor = appends ? open_to_append(file) : open_draft(file, exists ? &old : NULL);
    }
    file->owns_descriptor = file->descriptor >= 0;
    return file->owns_descriptor ? LR_OK : cannot_write(file, fault);
}

static bool write_all(int descriptor, struct iovec *pieces, size_t count)
{
    while (count > 0) {
        const ssize_t result = writev(descriptor, pieces, (int)count);
        if (result < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){ .fd = descriptor, .events = POLLOUT }, 1, -1);
        else if (result < 0 && errno != EINTR)
            return false;
        size_t written = result > 0 ? (size_t)result : 0;
        for (; count > 0 && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (count > 0)
            *pieces =
                (struct iovec){ (char *)pieces->iov_base + written, pieces->iov_len - written };
    }
    return true;
}

lr_status lr_output_file_write(lr_output_file *file, const lr_text *pieces, size_t count,
                               lr_fault *fault)
{
    struct iovec vectors[LR_MAX_PIECES];
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (struct iovec){ (void *)pieces[i].data, pieces[i].length };
        total += pieces[i].length;
    }
    if (total == 0)
        return LR_OK;
    if (write_all(file->descriptor, vectors, count) &&
        (file->mode != LR_OUTPUT_APPEND || fdatasync(file->descriptor) == 0))
        return LR_OK;
    return errno == EPIPE ? LR_CLOSED : cannot_write(file, fault);
}

lr_status lr_output_file_sync(lr_output_file *file, lr_fault *fault)
{
    if (file->mode == LR_OUTPUT_REPLACE && fsync(file->descriptor) != 0)
        return cannot_write(file, fault);
    return LR_OK;
}

lr_status lr_output_file_close(lr_output_file *file, bool keep, lr_fault *fault)
{
    lr_status status = LR_OK;
    if (file->owns_descriptor && close(file->descriptor) != 0 && keep)
        status = cannot_write(file, fault);
    if (file->mode != LR_OUTPUT_REPLACE)
        return status;
    if (keep && status == LR_OK && rename(file->draft, file->path) != 0)
        status = cannot_write(file, fault);
    if (keep && status == LR_OK)
        lr_sync_directory_of(file->path);
    else
        (void)unlink(file->draft);
    return status;
}

lr_status lr_output_file_save(const char *address, lr_text content, lr_fault *fault)
{
    lr_output_file file;
    LR_TRY(lr_output_file_open(&file, address, false, fault));
    lr_status status = lr_output_file_write(&file, &content, 1, fault);
    if (status == LR_OK)
        status = lr_output_file_sync(&file, fault);
    const lr_status closed = lr_output_file_close(&file, status == LR_OK, fault);
    return status != LR_OK ? status : closed;
}

lr_status lr_make_folders(lr_arena *arena, const char *folder)
{
    char *path = lr_arena_printf(arena, "%s/", folder);
    if (!path)
        return LR_NOMEM;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    return LR_OK;
}
