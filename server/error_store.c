#include "server/error_store.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_BYTES = 64 << 20 }; /* besides those of the newest */

static void evict(lr_error_store *error_store)
{
    lr_spill_buffer *errors = &error_store->slots[error_store->oldest].errors;
    error_store->bytes -= errors->size;
    lr_spill_buffer_release(errors);
    error_store->oldest = (error_store->oldest + 1) % LR_ERROR_STORE_SLOTS;
    error_store->count--;
}

lr_error_store_id lr_error_store_put(lr_error_store *error_store, lr_spill_buffer *errors)
{
    /* The id is random, because after a restart a counter would give out the same ids again. */
    uint64_t random_bits = 0;
    lr_error_store_id id;
    arc4random_buf(&random_bits, sizeof random_bits);
    (void)snprintf(id.text, sizeof id.text, "%016" PRIx64, random_bits);

    pthread_mutex_lock(&error_store->lock);
    while (error_store->count == LR_ERROR_STORE_SLOTS || error_store->bytes > MAX_BYTES)
        evict(error_store);
    error_store->slots[(error_store->oldest + error_store->count++) % LR_ERROR_STORE_SLOTS] =
        (struct lr_error_store_slot){ id, *errors };
    error_store->bytes += errors->size;
    pthread_mutex_unlock(&error_store->lock);
    *errors = (lr_spill_buffer){ 0 };
    return id;
}

void lr_error_store_reply(lr_error_store *error_store, lr_request *request)
{
    const lr_spill_buffer *found = NULL;
    pthread_mutex_lock(&error_store->lock);
    for (size_t i = error_store->count; i > 0 && !found; i--) {
        const struct lr_error_store_slot *slot =
            &error_store->slots[(error_store->oldest + i - 1) % LR_ERROR_STORE_SLOTS];
        if (strcmp(slot->id.text, request->name) == 0)
            found = &slot->errors;
    }
    if (found)
        lr_reply_spill_buffer(request, "application/x-ndjson", found);
    pthread_mutex_unlock(&error_store->lock);
    if (!found)
        lr_reply_error(request, LR_REPLY_NOT_FOUND,
                       "those error records are no longer kept; run again with errors=append");
}

void lr_error_store_release(lr_error_store *error_store)
{
    while (error_store->count > 0)
        evict(error_store);
}
