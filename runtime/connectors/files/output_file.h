/* A file being written, which a reader never finds half done. */
#pragma once

#include "runtime/base/arena.h"

#include <limits.h>

typedef enum lr_output_mode {
    LR_OUTPUT_STREAM,  /* a standard stream, a pipe or a device: written as it comes */
    LR_OUTPUT_REPLACE, /* a draft beside the file, which takes its place at the end */
    LR_OUTPUT_APPEND,  /* added to, and synced after each write */
} lr_output_mode;

typedef struct lr_output_file {
    lr_output_mode mode;
    int descriptor;
    bool owns_descriptor;
    char name[PATH_MAX];
    char path[PATH_MAX]; /* with links followed */
    char draft[PATH_MAX];
} lr_output_file;

/* `-` is standard output. After a failure there is nothing to close. */
lr_status lr_output_file_open(lr_output_file *file, const char *address, bool appends,
                              lr_fault *fault);
void lr_output_file_borrow(lr_output_file *file, int descriptor, const char *name);

enum { LR_MAX_PIECES = 3 };

/* Gives LR_CLOSED if nobody reads the pipe. */
lr_status lr_output_file_write(lr_output_file *file, const lr_text *pieces, size_t count,
                               lr_fault *fault);

/* Puts a draft safely on disk. It comes before closing with `keep`. */
lr_status lr_output_file_sync(lr_output_file *file, lr_fault *fault);
lr_status lr_output_file_close(lr_output_file *file, bool keep, lr_fault *fault);

/* Opens, writes, seals and closes a small file in one call. */
lr_status lr_output_file_save(const char *address, lr_text content, lr_fault *fault);

/* A new name only outlasts a power cut once its directory is synced, which not all systems can. */
void lr_sync_directory_of(const char *path);

/* Makes a folder with its parents. One that cannot be made is reported when a file in it is opened.
 */
lr_status lr_make_folders(lr_arena *arena, const char *folder);
