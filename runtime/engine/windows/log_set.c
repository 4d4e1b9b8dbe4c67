#include "runtime/engine/windows/log_set.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 16,
    /* A backlog can add to thousands of logs at once. One sync of their file system is then far
     * quicker than one for each. */
    MAX_SEPARATE_SYNCS = 16,
};

size_t lr_log_set_position(const lr_log_set *set, int64_t start)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (set->logs[middle]->start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lr_log *lr_log_set_find(const lr_log_set *set, int64_t start)
{
    const size_t at = lr_log_set_position(set, start);
    return at < set->count && set->logs[at]->start == start ? set->logs[at] : NULL;
}

static lr_log *insert(lr_log_set *set, size_t at, const lr_log *model)
{
    if (set->count == set->capacity) {
        const size_t capacity = set->capacity > 0 ? 2 * set->capacity : FIRST_CAPACITY;
        lr_log **logs = reallocarray(set->logs, capacity, sizeof *logs);
        if (!logs)
            return NULL;
        set->logs = logs;
        set->capacity = capacity;
    }
    lr_log *log = malloc(sizeof *log);
    if (!log)
        return NULL;
    *log = *model;
    memmove(set->logs + at + 1, set->logs + at, (set->count++ - at) * sizeof *set->logs);
    return set->logs[at] = log;
}

static void free_log(lr_log *log)
{
    lr_buffer_release(&log->block);
    free(log);
}

static lr_status sync_file_system(const lr_log_set *set, lr_fault *fault)
{
    return syncfs(set->folder.descriptor) == 0 ? LR_OK
                                               : lr_folder_fail(&set->folder, "sync", "", fault);
}

static int compare_logs(const void *left, const void *right)
{
    const lr_log *const *a = left;
    const lr_log *const *b = right;
    return ((*a)->start > (*b)->start) - ((*a)->start < (*b)->start);
}

static lr_status recover_logs(lr_log_set *set, DIR *listing, lr_fault *fault)
{
    for (const struct dirent *entry = NULL; errno = 0, entry = readdir(listing);) {
        lr_log log = { 0 };
        if (!lr_log_parse_name(entry->d_name, &log))
            continue;
        LR_TRY(lr_log_recover(&log, &set->folder, fault));
        if (log.size == 0)
            LR_TRY(lr_log_remove(&log, &set->folder, fault));
        else if (!insert(set, set->count, &log))
            return LR_NOMEM;
    }
    if (errno != 0)
        return lr_folder_fail(&set->folder, "read", "", fault);
    if (set->count == 0)
        return LR_OK;
    qsort(set->logs, set->count, sizeof *set->logs, compare_logs);
    /* A process that was killed may have written blocks and not synced them. */
    return sync_file_system(set, fault);
}

lr_status lr_log_set_open(lr_log_set *set, const lr_folder *parent, const char *name,
                          lr_fault *fault)
{
    *set = (lr_log_set){ 0 };
    LR_TRY(lr_folder_open(&set->folder, parent, name, fault));
    DIR *listing = opendir(set->folder.path);
    if (!listing)
        return lr_folder_fail(&set->folder, "read", "", fault);
    const lr_status status = recover_logs(set, listing, fault);
    closedir(listing);
    return status;
}

void lr_log_set_release(lr_log_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free_log(set->logs[i]);
    free(set->logs);
    lr_folder_close(&set->folder);
}

lr_status lr_log_set_add(lr_log_set *set, int64_t start, lr_log_entry entry, int64_t now,
                         lr_log **out)
{
    lr_log *log = lr_log_set_find(set, start);
    if (!log)
        log = insert(set, lr_log_set_position(set, start), &(lr_log){ .start = start });
    if (!log)
        return LR_NOMEM;
    if (log->block_entry_count == 0) {
        log->next_unsynced = set->unsynced;
        set->unsynced = log;
        set->unsynced_count++;
    }
    const size_t capacity = log->block.capacity;
    const lr_status status = lr_log_add(log, entry, now);
    set->unsynced_bytes += log->block.capacity - capacity;
    *out = log;
    return status;
}

static lr_status write_and_sync(lr_log_set *set, lr_fault *fault)
{
    const bool syncs_each = set->unsynced_count <= MAX_SEPARATE_SYNCS;
    bool has_new_file = false;
    for (; set->unsynced; set->unsynced = set->unsynced->next_unsynced) {
        has_new_file |= set->unsynced->size == 0;
        LR_TRY(lr_log_write(set->unsynced, &set->folder, syncs_each, fault));
    }
    set->unsynced_count = set->unsynced_bytes = 0;
    if (!syncs_each)
        return sync_file_system(set, fault);
    return has_new_file ? lr_folder_sync(&set->folder, fault) : LR_OK;
}

lr_status lr_log_set_sync(lr_log_set *set, lr_fault *fault)
{
    if (set->has_failed)
        return lr_fail(fault, LR_IO, "cannot write to %s after a failure", set->folder.path);
    const lr_status status = write_and_sync(set, fault);
    set->has_failed = status != LR_OK;
    return status;
}

lr_status lr_log_set_remove(lr_log_set *set, lr_log *const *logs, size_t count, lr_fault *fault)
{
    if (count == 0)
        return LR_OK;
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_log_remove(logs[i], &set->folder, fault));
    const size_t first = lr_log_set_position(set, logs[0]->start);
    size_t removed = 0;
    for (size_t i = first; i < set->count; i++) {
        if (removed < count && set->logs[i] == logs[removed]) {
            free_log(set->logs[i]);
            removed++;
        } else {
            set->logs[i - removed] = set->logs[i];
        }
    }
    set->count -= removed;
    return lr_folder_sync(&set->folder, fault);
}
