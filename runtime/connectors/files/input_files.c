/* From addresses to the list of files that they stand for. */
#include "runtime/base/vector.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/selection.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define WILDCARDS "*?["

typedef struct search {
    lr_input_files *list;
    const lr_file_selection *selection;
    char working_folder[PATH_MAX]; /* empty for the root, and if the selection has no use for it */
    bool has_match;
    lr_fault *fault;
} search;

static lr_status cannot_read(const char *path, lr_fault *fault)
{
    return errno == ENOMEM ? LR_NOMEM
                           : lr_fail(fault, LR_IO, "cannot read %s: %s", path, strerror(errno));
}

static bool may_access(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

static lr_status add_file(lr_input_files *list, const char *path, const struct stat *status)
{
    const char *copy = lr_arena_copy(&list->arena, lr_text_of(path));
    if (!copy)
        return LR_NOMEM;
    return LR_APPEND(&list->arena, list->files, list->count, list->capacity,
                     (lr_input_file){ copy, *status });
}

static int is_data(const struct dirent *entry)
{
    return !lr_is_hidden_name(entry->d_name);
}

static lr_status add_path(search *s, const char *path);

static lr_status add_entry(search *s, const char *directory, const char *name)
{
    const bool has_slash = directory[strlen(directory) - 1] == '/';
    const char *path =
        lr_arena_printf(&s->list->arena, "%s%s%s", directory, has_slash ? "" : "/", name);
    if (!path)
        return LR_NOMEM;
    struct stat entry;
    struct stat target;
    if (lstat(path, &entry) != 0 || stat(path, &target) != 0)
        return cannot_read(path, s->fault);
    /* A link to a directory may lead round in a circle, and a pipe may never end. */
    const bool is_entered = S_ISDIR(entry.st_mode) && !s->selection->skips_subfolders;
    return S_ISREG(target.st_mode) || is_entered ? add_path(s, path) : LR_OK;
}

static lr_status add_directory(search *s, const char *path)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_data, alphasort);
    if (count < 0)
        return cannot_read(path, s->fault);
    lr_status status = LR_OK;
    for (int i = 0; i < count; i++) {
        if (status == LR_OK)
            status = add_entry(s, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static lr_status add_path(search *s, const char *path)
{
    struct stat status;
    bool is_selected = true;
    if (stat(path, &status) != 0)
        return cannot_read(path, s->fault);
    s->has_match = true;
    if (!S_ISDIR(status.st_mode))
        LR_TRY(lr_selects_path(s->selection, s->working_folder, path, &is_selected, s->fault));
    if (!is_selected)
        return LR_OK;
    if (!may_access(path, R_OK))
        return cannot_read(path, s->fault);
    return S_ISDIR(status.st_mode) ? add_directory(s, path) : add_file(s->list, path, &status);
}

/* Checks each folder that the first `length` bytes of a pattern match. */
static lr_status check_folders(lr_arena *arena, const char *pattern, size_t length, lr_fault *fault)
{
    const char *start = lr_arena_copy(arena, (lr_text){ pattern, length });
    if (!start)
        return LR_NOMEM;
    const char *name = pattern + length + strspn(pattern + length, "/");
    const bool is_listed = strcspn(name, WILDCARDS) < strcspn(name, "/");
    glob_t matches = { 0 };
    lr_status status = glob(start, 0, NULL, &matches) == GLOB_NOSPACE ? LR_NOMEM : LR_OK;
    for (size_t i = 0; status == LR_OK && i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        struct stat found;
        if (stat(path, &found) != 0 ||
            (S_ISDIR(found.st_mode) && !may_access(path, is_listed ? R_OK | X_OK : X_OK)))
            status = cannot_read(path, fault);
    }
    globfree(&matches);
    return status;
}

static int is_lasting_error(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

static bool ends_in_hidden_name(const char *path)
{
    size_t start = strlen(path);
    while (start > 0 && path[start - 1] == '/')
        start--;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return lr_is_hidden_name(path + start);
}

static lr_status add_matches(search *s, const char *pattern)
{
    /* glob says nothing of a dangling link on its way, or of a folder that it may not search. */
    for (size_t at = 1; pattern[at]; at++)
        if (pattern[at] == '/')
            LR_TRY(check_folders(&s->list->arena, pattern, at, s->fault));
    glob_t matches = { 0 };
    const int result = glob(pattern, 0, is_lasting_error, &matches);
    lr_status status = result == GLOB_NOSPACE ? LR_NOMEM : LR_OK;
    if (result == GLOB_ABORTED)
        status = lr_fail(s->fault, LR_IO, "cannot read all the folders that %s names", pattern);
    for (size_t i = 0; status == LR_OK && i < matches.gl_pathc; i++)
        if (!s->selection->follows_hadoop || !ends_in_hidden_name(matches.gl_pathv[i]))
            status = add_path(s, matches.gl_pathv[i]);
    globfree(&matches);
    return status;
}

static lr_status add_address(search *s, const char *address)
{
    struct stat status;
    if (lstat(address, &status) == 0)
        return add_path(s, address);
    const bool may_be_missing = s->selection->may_be_missing;
    const bool is_missing = !is_lasting_error(address, errno);
    lr_patterns patterns;
    LR_TRY(lr_expand_braces(s->selection, &s->list->arena, address, &patterns, s->fault));
    if (patterns.count == 1 && !strpbrk(address, WILDCARDS))
        return may_be_missing && is_missing ? LR_OK : add_path(s, address);
    for (uint32_t i = 0; i < patterns.count; i++)
        LR_TRY(add_matches(s, patterns.items[i]));
    return s->has_match || may_be_missing ? LR_OK
                                          : lr_fail(s->fault, LR_IO, "no file matches %s", address);
}

static lr_status add_standard_input(lr_input_files *list, const char *address, lr_fault *fault)
{
    struct stat status;
    char nothing = 0;
    /* Reading no bytes fails if the stream is closed, or is not one that can be read. */
    if (fstat(STDIN_FILENO, &status) != 0 ||
        (!S_ISCHR(status.st_mode) && read(STDIN_FILENO, &nothing, 0) != 0))
        return cannot_read("standard input", fault);
    return add_file(list, address, &status);
}

lr_status lr_input_files_add(lr_input_files *list, const char *address,
                             const lr_file_selection *selection, lr_fault *fault)
{
    if (lr_is_standard_stream(address))
        return add_standard_input(list, address, fault);
    search s = { list, selection, .fault = fault };
    if (selection->pattern && !getcwd(s.working_folder, sizeof s.working_folder))
        return cannot_read("the working folder", fault);
    if (strcmp(s.working_folder, "/") == 0)
        s.working_folder[0] = '\0';
    return add_address(&s, address);
}
