/* One thread's calls on whole objects and buckets. A passing fault is retried for up to a minute.
 */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/connectors/google/rest.h"
#include "runtime/connectors/google/storage/storage.h"

/* It must not move once it is open. */
typedef struct lr_storage_client {
    lr_service service;
    lr_rest rest;
    atomic_uint_fast64_t retries;
    lr_arena *arena; /* holds all that the calls give */
    lr_fault *fault;
} lr_storage_client;

/* The client is closed when the arena is reset. */
lr_status lr_storage_client_open(lr_arena *arena, const lr_connector_environment *environment,
                                 lr_storage_client **out, lr_fault *fault);

typedef struct lr_stored_object {
    lr_object_name name;
    const char *generation; /* NULL if there is no such object */
    bool is_empty;
} lr_stored_object;

typedef LR_VECTOR(lr_stored_object) lr_stored_objects;

lr_status lr_storage_describe(lr_storage_client *client, lr_object_name name,
                              lr_stored_object *out);

/* Appends the objects whose names start so, in order. A bucket that is missing has none. */
lr_status lr_storage_list(lr_storage_client *client, lr_object_name prefix, lr_stored_objects *out);

/* Whether any object's name starts with this name and a slash. */
lr_status lr_storage_is_folder(lr_storage_client *client, lr_object_name name, bool *out);

/* The bytes last until the next call. */
lr_status lr_storage_read(lr_storage_client *client, lr_object_name name, lr_text *out);

lr_status lr_storage_write_empty(lr_storage_client *client, lr_object_name name);

/* These two act only on the generation that was found, so that deleting an object after copying it
 * cannot lose a newer one. An object that has gone counts as deleted. */
lr_status lr_storage_copy(lr_storage_client *client, const lr_stored_object *from,
                          lr_object_name to);
lr_status lr_storage_delete(lr_storage_client *client, const lr_stored_object *object);

lr_status lr_storage_has_bucket(lr_storage_client *client, const char *bucket, bool *out);

/* `location` may be empty, for the service's default. */
lr_status lr_storage_create_bucket(lr_storage_client *client, const char *bucket,
                                   const char *project, const char *location);
lr_status lr_storage_delete_bucket(lr_storage_client *client, const char *bucket);
