/* A queue whose messages are pushed by requests, each of which waits until its own is acknowledged.
 */
#pragma once

#include "runtime/engine/source.h"
#include "runtime/formats/read_options.h"

#include <pthread.h>

/* It outlasts the runs that read it. */
typedef struct lr_push_source {
    lr_source source;
    uint64_t max_waiting;
    pthread_mutex_t lock; /* guards all the members after it */
    pthread_cond_t has_message;
    pthread_cond_t has_answered;
    lr_origin *origin; /* NULL while no run reads it */
    uint64_t next_record;
    uint64_t waiting;
    struct lr_pushed_message *unread; /* oldest first */
} lr_push_source;

void lr_push_source_init(lr_push_source *push_source, uint64_t max_waiting);
void lr_push_source_release(lr_push_source *push_source);

/* Gives it as the source of one run. */
lr_status lr_push_source_open(lr_push_source *push_source, const lr_read_options *read_options,
                              const char *name, lr_source **out, lr_fault *fault);

/* Gives LR_OK once the record's rows or its error record are stored, and else LR_AGAIN. */
lr_status lr_push_source_deliver(lr_push_source *push_source, lr_record record, lr_fault *fault);
