/* The error records of recent runs, kept for their callers to fetch. The oldest make room. */
#ifndef LR_SERVER_ERROR_STORE_H
#define LR_SERVER_ERROR_STORE_H

#include "server/request.h"

enum { LR_SHELF_SLOTS = 4096 };

typedef struct lr_shelf_id {
    char text[sizeof "0123456789abcdef"];
} lr_shelf_id;

/* Only the lock needs setting. */
typedef struct lr_shelf {
    pthread_mutex_t lock;
    struct lr_shelf_slot {
        lr_shelf_id id;
        lr_stash errors;
    } slots[LR_SHELF_SLOTS];
    size_t oldest;
    size_t count;
    uint64_t bytes;
} lr_shelf;

/* Takes over what the stash holds. */
lr_shelf_id lr_shelf_put(lr_shelf *shelf, lr_stash *errors);

/* Replies with those that the request names. */
void lr_shelf_reply(lr_shelf *shelf, lr_request *request);

void lr_shelf_release(lr_shelf *shelf);

#endif
