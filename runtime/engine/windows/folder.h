/* A folder of a checkpoint, and the small files in it, which are replaced whole or not at all. */
#pragma once

#include "runtime/base/buffer.h"

typedef struct lr_folder {
    char *path; /* for messages; NULL unless it is open */
    int descriptor;
} lr_folder;

/* Makes the folder if need be. `parent` may be NULL. It needs closing whatever this gives. */
lr_status lr_folder_open(lr_folder *folder, const lr_folder *parent, const char *name,
                         lr_fault *fault);
void lr_folder_close(lr_folder *folder);

/* Opens a file in it, with the flags of `open`. Gives the descriptor, or -1 and errno. */
int lr_folder_file(const lr_folder *folder, const char *name, int flags);

/* Opens a file in it, and locks that until it is closed. `*out` is -1 if it could not be opened. */
lr_status lr_folder_lock(const lr_folder *folder, const char *name, int *out, lr_fault *fault);

/* Both give LR_IO. The first has the reason that errno holds. */
lr_status lr_folder_fail(const lr_folder *folder, const char *verb, const char *name,
                         lr_fault *fault);
lr_status lr_folder_damaged(const lr_folder *folder, const char *name, lr_fault *fault);

/* Makes the names in it outlast a power cut. */
lr_status lr_folder_sync(const lr_folder *folder, lr_fault *fault);

/* Gives LR_NOT_FOUND, without a fault, if there is no such file. */
lr_status lr_folder_read(const lr_folder *folder, const char *name, lr_buffer *out,
                         lr_fault *fault);

/* Once this gives LR_OK, the content is on disk. */
lr_status lr_folder_save(const lr_folder *folder, const char *name, lr_text content,
                         lr_fault *fault);

/* The same for a file of whole numbers, two to a line. One that is not there has none. */
lr_status lr_folder_read_pairs(const lr_folder *folder, const char *name, int64_t (*pairs)[2],
                               size_t max_count, size_t *count, lr_fault *fault);
lr_status lr_folder_save_pairs(const lr_folder *folder, const char *name, int64_t (*pairs)[2],
                               size_t count, lr_fault *fault);
