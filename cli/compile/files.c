#include "cli/compile/files.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static lr_exit complain(const char *verb, const char *path, int error)
{
    fprintf(stderr, "lariat: cannot %s %s: %s\n", verb, path, strerror(error));
    return LR_EXIT_IO;
}

static lr_exit worse(lr_exit a, lr_exit b)
{
    return a > b ? a : b;
}

static bool has_suffix(const char *name, const char *const *suffixes)
{
    const size_t length = strlen(name);
    for (; *suffixes; suffixes++)
        if (length > strlen(*suffixes) && strcmp(name + length - strlen(*suffixes), *suffixes) == 0)
            return true;
    return false;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static lr_exit visit_folder(const char *folder, const char *const *suffixes, lr_file_visitor *visit,
                            void *user)
{
    char *const roots[] = { (char *)folder, NULL };
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk)
        return complain("read", folder, errno);
    lr_exit status = LR_EXIT_DONE;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        const int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            status = worse(status, complain("read", entry->fts_path, entry->fts_errno));
        else if ((kind == FTS_F || kind == FTS_SL) && has_suffix(entry->fts_name, suffixes))
            status = worse(status, visit(user, entry->fts_path));
    }
    fts_close(walk);
    return status;
}

lr_exit lr_visit_files(const lr_command_line *line, const char *const *suffixes,
                       lr_file_visitor *visit, void *user)
{
    lr_exit status = LR_EXIT_DONE;
    for (size_t i = 0; i < line->operand_count; i++) {
        const char *path = line->operands[i];
        struct stat facts;
        const bool is_folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
        status = worse(status,
                       is_folder ? visit_folder(path, suffixes, visit, user) : visit(user, path));
    }
    return status;
}

/* Each of these gives 0 or an errno. */
static int write_and_close(FILE *stream, lr_text bytes, bool must_last)
{
    if (!stream)
        return errno;
    const bool is_written = fwrite(bytes.data, 1, bytes.length, stream) == bytes.length &&
                            fflush(stream) == 0 && (!must_last || fsync(fileno(stream)) == 0);
    const int error = is_written ? 0 : errno;
    return fclose(stream) != 0 && error == 0 ? errno : error;
}

static int replace(const char *path, mode_t mode, lr_text bytes)
{
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary)
        return ENAMETOOLONG;
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return errno;
    int error = write_and_close(fdopen(descriptor, "wb"), bytes, true);
    if (error == 0 && (chmod(temporary, mode) != 0 || rename(temporary, path) != 0))
        error = errno;
    if (error != 0)
        unlink(temporary);
    return error;
}

static int save(const char *path, lr_text bytes)
{
    struct stat old;
    if (stat(path, &old) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        return replace(path, DEFFILEMODE & ~mask, bytes);
    }
    if (!S_ISREG(old.st_mode))
        return write_and_close(fopen(path, "wb"), bytes, false);
    char target[PATH_MAX];
    return realpath(path, target) ? replace(target, old.st_mode & ACCESSPERMS, bytes) : errno;
}

lr_exit lr_save_file(const char *path, lr_text bytes)
{
    if (strcmp(path, "-") == 0) {
        fwrite(bytes.data, 1, bytes.length, stdout);
        return LR_EXIT_DONE;
    }
    const int error = save(path, bytes);
    return error == 0 ? LR_EXIT_DONE : complain("write", path, error);
}

lr_exit lr_save_buffer(const char *path, lr_buffer *buffer)
{
    const lr_exit status = buffer->failed ? lr_report_failure(LR_NOMEM, NULL)
                                          : lr_save_file(path, lr_buffer_view(buffer));
    lr_buffer_release(buffer);
    return status;
}
