#include "runtime/engine/operators/spill_folder.h"

#include "runtime/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX LR_DRAFT_PREFIX "spill-"

enum { MAX_ATTEMPTS = 8 };

struct lr_spill_folder {
    DIR *entries; /* whose descriptor holds the lock */
    char path[PATH_MAX];
};

/* Gives NULL unless the folder is this user's, nobody else has its lock, and it still exists. */
static DIR *open_locked(int parent, const char *name, bool is_new)
{
    const int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    /* On a file system without locks, a new folder is used all the same and an old one is left. */
    const bool is_free =
        flock(descriptor, LOCK_EX | LOCK_NB) == 0 || (is_new && errno != EWOULDBLOCK);
    struct stat about;
    const bool is_ours = is_free && fstat(descriptor, &about) == 0 && about.st_nlink > 0 &&
                         (is_new || about.st_uid == geteuid());
    DIR *entries = is_ours ? fdopendir(descriptor) : NULL;
    if (!entries)
        close(descriptor);
    return entries;
}

static void remove_locked(int parent, const char *name, DIR *entries)
{
    rewinddir(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        (void)unlinkat(dirfd(entries), entry->d_name, 0);
    (void)unlinkat(parent, name, AT_REMOVEDIR);
    closedir(entries);
}

static void remove_abandoned_folders(void)
{
    DIR *parent = opendir(lr_temporary_folder());
    if (!parent)
        return;
    for (const struct dirent *entry; (entry = readdir(parent));) {
        if (!lr_text_starts_with(lr_text_of(entry->d_name), LR_TEXT(NAME_PREFIX)))
            continue;
        DIR *entries = open_locked(dirfd(parent), entry->d_name, false);
        if (entries)
            remove_locked(dirfd(parent), entry->d_name, entries);
    }
    closedir(parent);
}

lr_status lr_spill_folder_new(lr_spill_folder **out, lr_fault *fault)
{
    remove_abandoned_folders();
    lr_spill_folder *folder = *out = calloc(1, sizeof *folder);
    if (!folder)
        return LR_NOMEM;
    /* Until the new folder is locked, another process may take it for an abandoned one. */
    for (uint32_t attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        (void)snprintf(folder->path, sizeof folder->path, "%s/" NAME_PREFIX "XXXXXX",
                       lr_temporary_folder());
        if (!mkdtemp(folder->path))
            break;
        if ((folder->entries = open_locked(AT_FDCWD, folder->path, true)))
            return LR_OK;
    }
    lr_fault_set(fault, LR_FAULT_FAILED,
                 "cannot make a temporary folder in the folder that TMPDIR names: %s",
                 strerror(errno));
    free(folder);
    *out = NULL;
    return LR_IO;
}

const char *lr_spill_folder_path(const lr_spill_folder *folder)
{
    return folder->path;
}

void lr_spill_folder_free(lr_spill_folder *folder)
{
    if (folder)
        remove_locked(AT_FDCWD, folder->path, folder->entries);
    free(folder);
}
