/* Applying an lr_file_selection, to local files and to a bucket's objects alike. */
#pragma once

#include "runtime/engine/selection.h"

typedef LR_VECTOR(const char *) lr_patterns;

/* As in Hadoop, whose jobs leave `_SUCCESS` and `.crc` files beside their data. */
static inline bool lr_is_hidden_name(const char *name)
{
    return name[0] == '.' || name[0] == '_';
}

/* The patterns without `{a,b}` that an address stands for: itself, unless the selection follows
 * Hadoop. Gives LR_USAGE if there are too many. */
lr_status lr_expand_braces(const lr_file_selection *selection, lr_arena *arena, const char *address,
                           lr_patterns *out, lr_fault *fault);

/* Whether the selection's regular expression, if it has one, matches a path. A relative path counts
 * as if it started at `folder`, which may be empty for the root. */
lr_status lr_selects_path(const lr_file_selection *selection, const char *folder, const char *path,
                          bool *out, lr_fault *fault);
