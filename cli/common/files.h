/* Finding and replacing the files that commands work on. Failures are printed here. */
#pragma once

#include "cli/command.h"
#include "runtime/base/buffer.h"

typedef lr_exit lr_file_visitor(void *user, const char *path);

/* Visits each operand that is not a folder, and within a folder, in order of name, each file that
 * ends with one of the `suffixes` (which end with NULL). Hidden files and folders there are passed
 * over. Goes on after a failure, and gives the highest status. */
lr_exit lr_visit_files(const lr_command_line *line, const char *const *suffixes,
                       lr_file_visitor *visit, void *user);

/* Readers see the old file or the whole new one, which keeps the old one's permissions. `-` is
 * standard output. */
lr_exit lr_save_file(const char *path, lr_text bytes);

/* The same, unless the buffer ran out of memory. Releases it either way. */
lr_exit lr_save_buffer(const char *path, lr_buffer *buffer);
