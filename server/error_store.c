#include "server/error_store.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BYTES = 64 << 20 }; /* besides those of the newest */

static void evict(lr_shelf *shelf)
{
    lr_stash *errors = &shelf->slots[shelf->oldest].errors;
    shelf->bytes -= errors->size;
    lr_stash_release(errors);
    shelf->oldest = (shelf->oldest + 1) % LR_SHELF_SLOTS;
    shelf->count--;
}

lr_shelf_id lr_shelf_put(lr_shelf *shelf, lr_stash *errors)
{
    /* A count would name another run's errors after a restart. */
    uint64_t chance = 0;
    lr_shelf_id id;
    arc4random_buf(&chance, sizeof chance);
    (void)snprintf(id.text, sizeof id.text, "%016" PRIx64, chance);

    pthread_mutex_lock(&shelf->lock);
    while (shelf->count == LR_SHELF_SLOTS || shelf->bytes > MOST_BYTES)
        evict(shelf);
    shelf->slots[(shelf->oldest + shelf->count++) % LR_SHELF_SLOTS] =
        (struct lr_shelf_slot){ id, *errors };
    shelf->bytes += errors->size;
    pthread_mutex_unlock(&shelf->lock);
    *errors = (lr_stash){ 0 };
    return id;
}

void lr_shelf_reply(lr_shelf *shelf, lr_request *request)
{
    const lr_stash *found = NULL;
    pthread_mutex_lock(&shelf->lock);
    for (size_t i = shelf->count; i > 0 && !found; i--) {
        const struct lr_shelf_slot *slot = &shelf->slots[(shelf->oldest + i - 1) % LR_SHELF_SLOTS];
        if (strcmp(slot->id.text, request->name) == 0)
            found = &slot->errors;
    }
    if (found)
        lr_reply_stash(request, "application/x-ndjson", found);
    pthread_mutex_unlock(&shelf->lock);
    if (!found)
        lr_reply_error(request, LR_REPLY_NOT_FOUND,
                       "those error records are no longer kept; run again with errors=append");
}

void lr_shelf_release(lr_shelf *shelf)
{
    while (shelf->count > 0)
        evict(shelf);
}
