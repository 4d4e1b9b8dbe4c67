/* The error records of recent runs, kept for their callers to fetch. The oldest make room. */
#pragma once

#include "server/request.h"

enum { LR_ERROR_STORE_SLOTS = 4096 };

typedef struct lr_error_store_id {
    char text[sizeof "0123456789abcdef"];
} lr_error_store_id;

/* Only the lock needs setting. */
typedef struct lr_error_store {
    pthread_mutex_t lock;
    struct lr_error_store_slot {
        lr_error_store_id id;
        lr_spill_buffer errors;
    } slots[LR_ERROR_STORE_SLOTS];
    size_t oldest;
    size_t count;
    uint64_t bytes;
} lr_error_store;

/* Takes over what the spill buffer holds. */
lr_error_store_id lr_error_store_put(lr_error_store *error_store, lr_spill_buffer *errors);

/* Replies with those that the request names. */
void lr_error_store_reply(lr_error_store *error_store, lr_request *request);

void lr_error_store_release(lr_error_store *error_store);
