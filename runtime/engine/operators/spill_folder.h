/* A private folder in TMPDIR, for a library that opens its temporary files by name.
 *
 * A process that is killed cannot remove its folder. So the owner holds a lock on it, and whoever
 * makes a new one first removes those of the same user that are not locked. */
#pragma once

#include "runtime/base/status.h"

typedef struct lr_spill_folder lr_spill_folder;

lr_status lr_spill_folder_new(lr_spill_folder **out, lr_fault *fault);
const char *lr_spill_folder_path(const lr_spill_folder *folder);

/* Removes the folder with its files. */
void lr_spill_folder_free(lr_spill_folder *folder);
