/* The latest rejected records of a pipeline, for people to look at. Any thread may use it. */
#pragma once

#include "runtime/engine/sink.h"

#include <jansson.h>
#include <pthread.h>

enum { LR_RECENT_REJECTIONS = 100 };

/* Only the lock needs setting. */
typedef struct lr_recent_errors {
    pthread_mutex_t lock;
    json_t *ring[LR_RECENT_REJECTIONS];
    uint64_t count; /* ever added */
} lr_recent_errors;

void lr_recent_add(lr_recent_errors *recent, const lr_error *error);

/* Newest first, for the caller to own. */
json_t *lr_recent_list(lr_recent_errors *recent);

void lr_recent_release(lr_recent_errors *recent);
