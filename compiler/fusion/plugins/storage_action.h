/* What the actions on Cloud Storage share: their paths, and the making of buckets. */
#pragma once

#include "compiler/fusion/action.h"
#include "runtime/connectors/google/storage/client.h"

typedef struct lr_storage_settings {
    LR_VECTOR(lr_object_name) paths;
    const char *project; /* for a bucket that has to be made; NULL if nothing names one */
    const char *location;
    bool is_recursive;
    bool overwrites;
    bool fails_if_exists;
    bool is_move;
} lr_storage_settings;

typedef struct lr_storage_action {
    const lr_storage_settings *settings;
    lr_action_call *call;
    lr_storage_client *client;
} lr_storage_action;

/* For GCSCopy and GCSMove, whose paths are the source and the destination. */
lr_status lr_copy_objects(lr_storage_action *action);

/* Makes the bucket if it is missing. */
lr_status lr_ensure_bucket(lr_storage_action *action, const char *bucket);

/* Lists the objects that a path may stand for: those that start as it does, up to any `*`. */
lr_status lr_list_candidates(lr_storage_action *action, lr_object_name path,
                             lr_stored_objects *out);

/* Gives the length of the object's name if the pattern matches that, or else of the name of the
 * outermost folder above it that the pattern matches. It is 0 if there is none. */
lr_status lr_match_object(lr_storage_action *action, const char *pattern, const char *name,
                          size_t *out);
