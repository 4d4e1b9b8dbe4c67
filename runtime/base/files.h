/* Reading and writing files, and making temporary ones. */
#pragma once

#include <stdio.h>

#include "runtime/base/buffer.h"

/* Both append what they read. They give LR_TOO_LARGE, having read a little past it, if the buffer
 * grows beyond `max_bytes`. With LR_IO, the fault holds only the system's reason. */
lr_status lr_read_stream(FILE *stream, uint64_t max_bytes, lr_buffer *out, lr_fault *fault);
lr_status lr_read_file(const char *path, uint64_t max_bytes, lr_buffer *out, lr_fault *fault);

/* These give false, with errno, unless all the bytes were moved. */
bool lr_read_at(int descriptor, uint64_t offset, void *out, size_t size);
bool lr_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size);

/* The folder that TMPDIR names, or the system's own. */
const char *lr_temporary_folder(void);

/* Opens a new file in the folder and removes its name. Gives -1, with errno set, if it cannot. */
int lr_open_unnamed_file(const char *folder);

/* The start of the name of any file that a killed process may leave behind. */
#define LR_DRAFT_PREFIX ".lariat-"
