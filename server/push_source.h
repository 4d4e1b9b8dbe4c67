/* A queue whose messages are pushed by requests, each of which waits until its own is settled. */
#ifndef LR_SERVER_PUSH_SOURCE_H
#define LR_SERVER_PUSH_SOURCE_H

#include "runtime/engine/source.h"
#include "runtime/formats/read_options.h"

#include <pthread.h>

/* It outlasts the runs that read it. */
typedef struct lr_inbox {
    lr_record_source source;
    uint64_t most_waiting;
    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t has_mail;
    pthread_cond_t has_settled;
    lr_origin *origin; /* NULL while no run reads it */
    uint64_t next_record;
    uint64_t waiting;
    struct lr_letter *unread; /* oldest first */
} lr_inbox;

void lr_inbox_init(lr_inbox *inbox, uint64_t most_waiting);
void lr_inbox_release(lr_inbox *inbox);

/* Gives it as the source of one run. */
lr_status lr_inbox_open(lr_inbox *inbox, const lr_reading *reading, const char *name,
                        lr_record_source **out, lr_fault *fault);

/* Gives LR_OK once the record's rows or its error record are stored, and else LR_AGAIN. */
lr_status lr_inbox_deliver(lr_inbox *inbox, lr_record record, lr_fault *fault);

#endif
