/* Records on their way from a source, as bytes. One thread at a time owns a batch. */
#ifndef LR_STREAM_BATCH_H
#define LR_STREAM_BATCH_H

#include "runtime/core/buffer.h"

typedef struct lr_attribute {
    lr_text key;
    lr_text value;
} lr_attribute;

/* What a queue knows of a record besides its bytes. */
typedef struct lr_message {
    lr_text id;
    int64_t published_micros;
    const lr_attribute *attributes;
    uint32_t attribute_count;
} lr_message;

typedef struct lr_record {
    lr_text bytes;
    const lr_message *message; /* NULL unless it came from a queue */
} lr_record;

/* The runner hands a source an empty batch, whose memory it reuses. */
typedef struct lr_batch {
    lr_record *records;
    size_t count;
    size_t capacity;
    lr_buffer bytes; /* these two are for whatever the records point to */
    lr_arena arena;
    const char *source;    /* the name in error records */
    uint64_t first_record; /* its position in that source, from 1 */
    void *receipt;         /* the source's own, for settling */
} lr_batch;

lr_status lr_batch_add(lr_batch *batch, lr_record record);

#endif
