/* Finding the objects that addresses name. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/connectors/google/service.h"
#include "runtime/connectors/google/storage/storage.h"

enum { LR_MAX_STORAGE_READERS = 16 }; /* the threads that one source has making requests */

/* One version of an object. */
typedef struct lr_object {
    const char *address;
    lr_object_name name;
    const char *generation;
    const char *md5; /* in base64; empty if the object has none */
    uint64_t size;
    bool is_gzip_encoded; /* by its Content-Encoding */
} lr_object;

typedef LR_VECTOR(lr_object) lr_objects;

/* Gives them in the order of the addresses. It is an error for an address to match none, unless the
 * selection allows that. */
lr_status lr_objects_find(lr_service *service, const char *const *addresses, size_t count,
                          const lr_file_selection *selection, lr_arena *arena, lr_objects *out,
                          lr_fault *fault);
