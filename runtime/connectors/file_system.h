/* Moving and removing files and folders, on this machine or in Cloud Storage. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/connectors/connector.h"

typedef enum lr_entry_kind { LR_ENTRY_MISSING, LR_ENTRY_FILE, LR_ENTRY_FOLDER } lr_entry_kind;

typedef LR_VECTOR(const char *) lr_entry_names;

typedef struct lr_file_system lr_file_system;

/* Paths are whole addresses, without a slash at the end. A failure is LR_IO, and sets the fault. */
struct lr_file_system {
    lr_status (*kind_of)(lr_file_system *self, const char *path, lr_entry_kind *out);

    /* Gives the names of the files and folders that are directly in a folder. */
    lr_status (*list)(lr_file_system *self, const char *folder, lr_entry_names *out);

    /* Each takes a folder with all that is in it, and a link rather than what it leads to. `to`
     * must be missing, and the folders above it are made. */
    lr_status (*move)(lr_file_system *self, const char *from, const char *to);
    lr_status (*remove)(lr_file_system *self, const char *path);

    lr_arena *arena; /* holds all that the calls give */
    lr_fault *fault;
    struct lr_storage_client *client; /* NULL for local files */
};

lr_file_system lr_local_file_system(lr_arena *arena, lr_fault *fault);
lr_file_system lr_storage_file_system(struct lr_storage_client *client);
