/* A file being written, which a reader never finds half done. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/connectors/files/drafts.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { LR_NEW_FILE_MODE = 0666 };

typedef enum lr_output_mode {
    LR_OUTPUT_STREAM,  /* a standard stream, a pipe or a device: written as it comes */
    LR_OUTPUT_REPLACE, /* a draft beside the file, which takes its place at the end */
    LR_OUTPUT_APPEND,  /* added to, and synced after each write */
} lr_output_mode;

typedef struct lr_output_file {
    /* The owner may set these between calls. */
    const atomic_bool *is_given_up; /* once true, a call that is waiting soon fails */
    lr_text header;                 /* what a file that is appended to must start with */
    lr_text block_end;              /* what its rows end with, if they are not lines */
    const struct lr_compressed_append *compressed; /* if such a file is compressed */

    lr_output_mode mode;
    int descriptor;
    bool owns_descriptor;
    bool is_regular;
    bool must_keep_name; /* a stream leads to a file, whose rows would be lost if it were removed */
    bool ends_in_torn_line; /* of such a stream, until the first write */
    off_t end;              /* where the last append left the file */
    char name[PATH_MAX];
    char path[PATH_MAX]; /* with links followed */
    lr_draft draft;

    bool is_in_place;  /* the draft has been renamed */
    bool had_old_file; /* which it replaced */
    lr_draft backup;   /* another name for the old file; empty if it has none */
} lr_output_file;

/* `-` is standard output. A named pipe is waited for until it has a reader, or until `*is_stopping`
 * is true, which gives LR_CANCELLED; that may be NULL. After a failure there is nothing to close.
 */
lr_status lr_output_file_open(lr_output_file *file, const char *address, bool appends,
                              const atomic_bool *is_stopping, lr_fault *fault);
void lr_output_file_borrow(lr_output_file *file, int descriptor, const char *name);

/* Takes fewer than LR_MAX_PIECES pieces. Gives LR_CLOSED if nobody reads the pipe. A regular file
 * gets all of them or none. */
lr_status lr_output_file_write(lr_output_file *file, const lr_text *pieces, size_t count,
                               lr_fault *fault);

/* Puts a draft safely on disk, and checks that it can be renamed. It comes after the last write,
 * and before closing with `keep`. */
lr_status lr_output_file_seal(lr_output_file *file, lr_fault *fault);

/* Optional, after sealing: renames the draft in a way that closing without `keep` undoes. */
lr_status lr_output_file_put_in_place(lr_output_file *file, lr_fault *fault);
lr_status lr_output_file_close(lr_output_file *file, bool keep, lr_fault *fault);

/* Seals and closes a file that does not wait for any other. It is closed even if this fails. */
lr_status lr_output_file_keep(lr_output_file *file, lr_fault *fault);

/* Gives LR_IO, with the reason that errno holds. */
lr_status lr_output_file_fail(const lr_output_file *file, lr_fault *fault);

/* Fails as saving to that address would, as far as that can be told without writing to it. */
lr_status lr_output_file_check(const char *address, lr_fault *fault);

/* Opens, writes, seals and closes a small file in one call. */
lr_status lr_output_file_save(const char *address, lr_text content, lr_fault *fault);

/* The same for a file that only its owner may read. */
lr_status lr_output_file_save_private(const char *address, lr_text content, lr_fault *fault);

/* A new name only outlasts a power cut once its directory is synced, which not all systems can. */
void lr_sync_directory_of(const char *path);

/* Makes a folder with its parents. One that cannot be made is reported when a file in it is opened.
 */
lr_status lr_make_folders(lr_arena *arena, const char *folder);
