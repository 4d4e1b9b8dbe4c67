/* Records on their way from a source. One thread at a time owns a batch. */
#pragma once

#include "runtime/formats/origin.h"

/* A batch of about this size stays in a core's cache. */
enum { LR_BATCH_BYTES = 256 << 10, LR_BATCH_RECORDS = 4096 };

typedef struct lr_attribute {
    lr_text key;
    lr_text value;
    bool is_null; /* as a Kafka header may be; the value is then empty */
} lr_attribute;

/* The attributes that stand for the parts of a Kafka message. Its headers are the others. The last
 * two are only added by a copy to Pub/Sub. */
#define LR_KAFKA_KEY_ATTRIBUTE "kafka.key"
#define LR_KAFKA_TIMESTAMP_ATTRIBUTE "kafka.timestamp"
#define LR_KAFKA_TOMBSTONE_ATTRIBUTE "kafka.tombstone"

/* What a queue knows of a record besides its bytes. */
typedef struct lr_message {
    lr_text id;
    int64_t published_micros;
    bool is_time_assumed; /* it came without one, so each copy has another */
    lr_attribute *attributes;
    uint32_t attribute_count;
    uint32_t attribute_capacity;
    lr_text ordering_key;
    struct {
        bool is_known;     /* the message comes straight from Kafka; if not, the rest is zero */
        bool has_key;      /* as the first attribute */
        bool is_tombstone; /* its value is null, and not merely empty */
        int64_t timestamp_ms;
    } kafka;
} lr_message;

/* The fate of a record that the source has already decided. */
typedef struct lr_early_result {
    const char *message; /* why it is rejected; NULL if it is filtered, as a header is */
    lr_fault_code code;
    bool is_truncated; /* the record holds only the start of these bytes of its file: */
    uint64_t offset;
    uint64_t length;
} lr_early_result;

extern const lr_early_result lr_early_result_filtered;

typedef struct lr_record {
    lr_text bytes;
    const lr_message *message;           /* NULL unless it came from a queue */
    const lr_early_result *early_result; /* NULL for nearly all */
} lr_record;

/* A zeroed batch is empty. A source is handed an empty one, whose memory is being reused. */
typedef struct lr_batch {
    lr_record *records;
    size_t count;
    size_t capacity;
    lr_buffer bytes; /* these two are for whatever the records point to */
    lr_arena arena;
    lr_text span;         /* optional: text that is valid UTF-8 only if every record is */
    uint64_t span_offset; /* of its first byte in the file */
    lr_origin *origin;
    uint64_t first_record; /* its position in the origin, from 1 */

    uint32_t node;      /* the source or operator of the plan that the records come from */
    void *receipt;      /* what the source needs in order to acknowledge the records */
    struct lr_ack *ack; /* the engine's token for that receipt; may be NULL */
} lr_batch;

/* For records that have only their lengths, and lie end to end in the batch's bytes. Those may move
 * as they grow, so this comes after the last is added. */
static inline void lr_batch_point_records(lr_batch *batch)
{
    const char *start = lr_buffer_view(&batch->bytes).data;
    for (size_t i = 0; i < batch->count; i++) {
        batch->records[i].bytes.data = start;
        start += batch->records[i].bytes.length;
    }
}

/* Says where the records come from. The batch holds the origin until it is cleared. */
void lr_batch_place(lr_batch *batch, lr_origin *origin, uint64_t first_record);

lr_status lr_batch_grow(lr_batch *batch);

static inline lr_status lr_batch_add(lr_batch *batch, lr_record record)
{
    if (LR_UNLIKELY(batch->count == batch->capacity))
        LR_TRY(lr_batch_grow(batch));
    batch->records[batch->count++] = record;
    return LR_OK;
}

/* An early result in the batch's arena that rejects for this fault, or NULL. */
lr_early_result *lr_batch_early_result(lr_batch *batch, const lr_fault *fault);

void lr_batch_clear(lr_batch *batch);
void lr_batch_release(lr_batch *batch);

/* Empties a buffer that is used again and again, and lets go of it if one use made it huge. */
void lr_buffer_recycle(lr_buffer *buffer);
