#include "runtime/connectors/files/output_file.h"

#include "runtime/base/files.h"
#include "runtime/connectors/files/append.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/write_all.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_LINKS = 40, PERMISSION_BITS = 0777, READER_POLL_MS = 10 };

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

lr_status lr_output_file_fail(const lr_output_file *file, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot write to %s: %s", file->name,
                   errno == ECANCELED ? "it did not take the last rows in time" : strerror(errno));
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

/* ---- Drafts ---- */

/* The reason why a new file could not be renamed to that path, or 0. */
static int obstacle_to_renaming(const char *path)
{
    char parent[PATH_MAX];
    struct statx folder;
    struct statx old;
    if (!beside(path, ".", parent) || faccessat(AT_FDCWD, parent, W_OK | X_OK, AT_EACCESS) != 0 ||
        statx(AT_FDCWD, parent, 0, STATX_MODE | STATX_UID, &folder) != 0)
        return errno;
    if (folder.stx_attributes & STATX_ATTR_APPEND)
        return EPERM;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID, &old) != 0)
        return errno == ENOENT && path[0] ? 0 : errno;
    if (S_ISDIR(old.stx_mode))
        return EISDIR;
    if (old.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return EBUSY;
    const uid_t user = geteuid();
    const bool is_another_users =
        folder.stx_mode & S_ISVTX && user != 0 && user != old.stx_uid && user != folder.stx_uid;
    return is_another_users || old.stx_attributes & (STATX_ATTR_APPEND | STATX_ATTR_IMMUTABLE)
               ? EPERM
               : 0;
}

static bool can_replace(const char *path)
{
    errno = obstacle_to_renaming(path);
    return errno == 0;
}

static bool name_draft(const char *path, lr_draft *draft)
{
    uint64_t chance = 0;
    char name[NAME_MAX];
    arc4random_buf(&chance, sizeof chance);
    (void)snprintf(name, sizeof name, LR_DRAFT_PREFIX "%016" PRIx64, chance);
    return beside(path, name, draft->path);
}

/* `old` is the file that it is to replace, or NULL. */
static int open_draft(lr_output_file *file, const struct stat *old)
{
    if ((old && access(file->path, W_OK) != 0) || !can_replace(file->path) ||
        !name_draft(file->path, &file->draft))
        return -1;
    const mode_t mode = old ? old->st_mode & PERMISSION_BITS : LR_NEW_FILE_MODE;
    lr_draft_list(&file->draft);
    const int descriptor = open(file->draft.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        lr_draft_unlist(&file->draft);
    /* Only the superuser may give a file away, so this is as much as can be done. */
    if (descriptor >= 0 && old && fchown(descriptor, old->st_uid, old->st_gid) == 0)
        (void)fchmod(descriptor, mode);
    return descriptor;
}

/* ---- Opening ---- */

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
    struct stat status;
    *file = (lr_output_file){ .mode = LR_OUTPUT_STREAM, .descriptor = descriptor };
    file->is_regular =
        descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    (void)snprintf(file->name, sizeof file->name, "%s", name);
}

static bool has_name(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_nlink > 0;
}

static lr_status prepare_borrowed(lr_output_file *file, bool appends, lr_fault *fault)
{
    const int flags = fcntl(file->descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return lr_output_file_fail(file, fault);
    }
    if (appends && file->is_regular) {
        file->must_keep_name = has_name(file->descriptor);
        file->ends_in_torn_line = flags & O_APPEND && lr_ends_in_torn_line(file->descriptor);
    }
    return LR_OK;
}

/* A plain open would wait for the reader too, but could not be stopped. */
static int open_named_pipe(const char *path, const atomic_bool *is_stopping)
{
    for (;;) {
        const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor >= 0 || errno != ENXIO)
            return descriptor;
        if (is_stopping && *is_stopping) {
            errno = ECANCELED;
            return -1;
        }
        (void)poll(NULL, 0, READER_POLL_MS);
    }
}

lr_status lr_output_file_open(lr_output_file *file, const char *address, bool appends,
                              const atomic_bool *is_stopping, lr_fault *fault)
{
    struct stat old;
    const bool is_standard = lr_is_standard_stream(address);
    const bool exists = !is_standard && stat(address, &old) == 0;
    const int borrowed = is_standard ? STDOUT_FILENO
                         : exists    ? standard_descriptor(address, &old)
                                     : -1;
    lr_output_file_borrow(file, borrowed, lr_output_file_name(address));
    if (borrowed >= 0)
        return prepare_borrowed(file, appends, fault);
    if (exists && !S_ISREG(old.st_mode)) {
        file->descriptor = S_ISFIFO(old.st_mode) ? open_named_pipe(address, is_stopping)
                                                 : open(address, O_WRONLY | O_CLOEXEC);
    } else if (follow_links(address, file->path)) {
        file->is_regular = true;
        file->mode = appends ? LR_OUTPUT_APPEND : LR_OUTPUT_REPLACE;
        file->descriptor = appends ? lr_append_open(file) : open_draft(file, exists ? &old : NULL);
    }
    file->owns_descriptor = file->descriptor >= 0;
    if (file->owns_descriptor)
        return LR_OK;
    return errno == ECANCELED ? LR_CANCELLED : lr_output_file_fail(file, fault);
}

/* ---- Writing and closing ---- */

static bool write_pieces(lr_output_file *file, const lr_text *pieces, size_t count)
{
    if (!file->is_regular)
        return lr_write_all_or_give_up(file->descriptor, pieces, count, file->is_given_up);
    const lr_text line_end = LR_TEXT("\n");
    if (file->ends_in_torn_line && !lr_write_all_or_none(file->descriptor, &line_end, 1))
        return false;
    file->ends_in_torn_line = false;
    return lr_write_all_or_none(file->descriptor, pieces, count);
}

lr_status lr_output_file_write(lr_output_file *file, const lr_text *pieces, size_t count,
                               lr_fault *fault)
{
    const bool is_empty = lr_total_length(pieces, count) == 0;
    if (file->mode == LR_OUTPUT_APPEND && (!is_empty || (file->header.length > 0 && !file->end)))
        return lr_append(file, pieces, count, fault);
    if (is_empty)
        return LR_OK;
    if (!write_pieces(file, pieces, count))
        return errno == EPIPE ? LR_CLOSED : lr_output_file_fail(file, fault);
    if (file->must_keep_name && !has_name(file->descriptor))
        return lr_fail(fault, LR_IO, "cannot write to %s: its file has been removed", file->name);
    return LR_OK;
}

/* Some file systems report a failed write only here. */
static bool close_descriptor(lr_output_file *file)
{
    const bool is_closed = !file->owns_descriptor || close(file->descriptor) == 0;
    file->owns_descriptor = false;
    return is_closed;
}

lr_status lr_output_file_seal(lr_output_file *file, lr_fault *fault)
{
    const bool is_sealed = file->mode != LR_OUTPUT_REPLACE
                               ? close_descriptor(file)
                               : fsync(file->descriptor) == 0 && close_descriptor(file) &&
                                     access(file->draft.path, F_OK) == 0 && can_replace(file->path);
    return is_sealed ? LR_OK : lr_output_file_fail(file, fault);
}

static lr_status rename_draft(lr_output_file *file, lr_fault *fault)
{
    file->is_in_place = rename(file->draft.path, file->path) == 0;
    return file->is_in_place ? LR_OK : lr_output_file_fail(file, fault);
}

/* On a file system without hard links, the old file cannot be brought back. */
lr_status lr_output_file_put_in_place(lr_output_file *file, lr_fault *fault)
{
    if (file->mode != LR_OUTPUT_REPLACE)
        return LR_OK;
    file->had_old_file = access(file->path, F_OK) == 0;
    if (file->had_old_file && name_draft(file->path, &file->backup)) {
        lr_draft_list(&file->backup);
        (void)!link(file->path, file->backup.path);
    }
    return rename_draft(file, fault);
}

static void remove_draft(const lr_draft *draft)
{
    (void)unlink(draft->path);
    lr_draft_unlist(draft);
}

lr_status lr_output_file_close(lr_output_file *file, bool keep, lr_fault *fault)
{
    (void)close_descriptor(file);
    if (file->mode != LR_OUTPUT_REPLACE)
        return LR_OK;
    const lr_status status = keep && !file->is_in_place ? rename_draft(file, fault) : LR_OK;
    if (!keep && file->is_in_place)
        (void)(file->had_old_file ? rename(file->backup.path, file->path) : unlink(file->path));
    remove_draft(&file->draft);
    if (file->backup.path[0])
        remove_draft(&file->backup);
    if (file->is_in_place)
        lr_sync_directory_of(file->path);
    return status;
}

lr_status lr_output_file_keep(lr_output_file *file, lr_fault *fault)
{
    const lr_status sealed = lr_output_file_seal(file, fault);
    const lr_status closed = lr_output_file_close(file, sealed == LR_OK, fault);
    return sealed != LR_OK ? sealed : closed;
}

/* ---- Small files ---- */

lr_status lr_output_file_check(const char *address, lr_fault *fault)
{
    /* Opening a named pipe would wait for its reader, and closing it would tell that of an end. */
    struct stat status;
    if (stat(address, &status) == 0 && S_ISFIFO(status.st_mode))
        return LR_OK;
    lr_output_file file;
    LR_TRY(lr_output_file_open(&file, address, false, NULL, fault));
    return lr_output_file_close(&file, false, fault);
}

static lr_status save(const char *address, lr_text content, bool is_private, lr_fault *fault)
{
    lr_output_file file;
    LR_TRY(lr_output_file_open(&file, address, false, NULL, fault));
    /* A mounted bucket or share may have no modes to change. */
    if (is_private && file.mode == LR_OUTPUT_REPLACE)
        (void)fchmod(file.descriptor, S_IRUSR | S_IWUSR);
    const lr_status status = lr_output_file_write(&file, &content, 1, fault);
    if (status == LR_OK)
        return lr_output_file_keep(&file, fault);
    (void)lr_output_file_close(&file, false, fault);
    return status;
}

lr_status lr_output_file_save(const char *address, lr_text content, lr_fault *fault)
{
    return save(address, content, false, fault);
}

lr_status lr_output_file_save_private(const char *address, lr_text content, lr_fault *fault)
{
    return save(address, content, true, fault);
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
