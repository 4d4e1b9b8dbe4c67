#include "runtime/connectors/file_system.h"

#include "runtime/connectors/files/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16 };

static lr_status fail_to(lr_file_system *self, const char *verb, const char *path)
{
    return lr_fail(self->fault, LR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static lr_status kind_of(lr_file_system *self, const char *path, lr_entry_kind *out)
{
    struct stat status;
    *out = LR_ENTRY_MISSING;
    if (stat(path, &status) != 0 && lstat(path, &status) != 0)
        return errno == ENOENT ? LR_OK : fail_to(self, "look at", path);
    *out = S_ISDIR(status.st_mode) ? LR_ENTRY_FOLDER : LR_ENTRY_FILE;
    return LR_OK;
}

static int is_own_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static lr_status list(lr_file_system *self, const char *folder, lr_entry_names *out)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_own_entry, alphasort);
    lr_status status = count < 0 ? fail_to(self, "list", folder) : LR_OK;
    for (int i = 0; i < count; i++) {
        const char *name = lr_arena_copy(self->arena, lr_text_of(entries[i]->d_name));
        if (!name || LR_PUSH(self->arena, *out, name) != LR_OK)
            status = LR_NOMEM;
        free(entries[i]);
    }
    free(entries);
    return status;
}

static lr_status remove_entry(lr_file_system *self, const char *path)
{
    struct stat status;
    lr_entry_names names = { 0 };
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        LR_TRY(list(self, path, &names));
    for (uint32_t i = 0; i < names.count; i++) {
        const char *inner = lr_arena_printf(self->arena, "%s/%s", path, names.items[i]);
        LR_TRY(inner ? remove_entry(self, inner) : LR_NOMEM);
    }
    return remove(path) == 0 ? LR_OK : fail_to(self, "remove", path);
}

static lr_status copy_bytes(lr_file_system *self, const char *from, int source, lr_output_file *to)
{
    char bytes[COPY_BYTES];
    for (ssize_t count = 0; (count = read(source, bytes, sizeof bytes)) != 0;)
        LR_TRY(count < 0
                   ? fail_to(self, "read", from)
                   : lr_output_file_write(to, &(lr_text){ bytes, (size_t)count }, 1, self->fault));
    return lr_output_file_seal(to, self->fault);
}

static lr_status copy_file(lr_file_system *self, const char *from, const char *to, mode_t mode)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return fail_to(self, "read", from);
    lr_output_file file;
    lr_status status = lr_output_file_open(&file, to, false, NULL, self->fault);
    if (status == LR_OK) {
        (void)fchmod(file.descriptor, mode & ACCESSPERMS);
        status = copy_bytes(self, from, source, &file);
        const lr_status closed = lr_output_file_close(&file, status == LR_OK, self->fault);
        status = status == LR_OK ? closed : status;
    }
    close(source);
    return status;
}

static lr_status move(lr_file_system *self, const char *from, const char *to)
{
    char *above = lr_arena_copy(self->arena, lr_text_of(to));
    LR_TRY(above ? lr_make_folders(self->arena, dirname(above)) : LR_NOMEM);
    if (rename(from, to) == 0)
        return LR_OK;
    /* No name can move to another device, so a file is copied there and then removed. */
    struct stat status;
    if (errno != EXDEV || lstat(from, &status) != 0 || !S_ISREG(status.st_mode))
        return fail_to(self, "move", from);
    LR_TRY(copy_file(self, from, to, status.st_mode));
    return remove_entry(self, from);
}

lr_file_system lr_local_file_system(lr_arena *arena, lr_fault *fault)
{
    return (lr_file_system){ kind_of, list, move, remove_entry, arena, fault };
}
