/* Turning what a consumer has polled into records. Of a group's consumer, only the poller's thread
 * runs this. */
#include "runtime/connectors/kafka/consumer.h"

#include "runtime/base/vector.h"

#include <inttypes.h>

bool lr_kafka_selects(const lr_topic_selection *selection, int32_t partition)
{
    bool is_listed = selection->partitions.count == 0;
    for (uint32_t i = 0; i < selection->partitions.count; i++)
        is_listed |= selection->partitions.items[i] == partition;
    return is_listed;
}

void lr_kafka_find_start(const lr_topic_selection *selection, int32_t partition, int64_t *offset)
{
    if (selection->has_default_start)
        *offset = selection->default_start;
    for (uint32_t i = 0; i < selection->starts.count; i++)
        if (selection->starts.items[i].partition == partition)
            *offset = selection->starts.items[i].offset;
}

void lr_kafka_run_out_of_memory(lr_kafka_consumer *consumer)
{
    lr_kafka_fail(&consumer->client, RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE, "out of memory");
}

static lr_status keep(lr_arena *arena, const void *bytes, size_t size, lr_text *out)
{
    *out = (lr_text){ lr_arena_copy(arena, (lr_text){ bytes ? bytes : "", bytes ? size : 0 }),
                      bytes ? size : 0 };
    return out->data ? LR_OK : LR_NOMEM;
}

static lr_status add_attribute(lr_arena *arena, const char *key, const void *value, size_t size,
                               lr_message *out)
{
    lr_attribute added = { .is_null = !value };
    LR_TRY(keep(arena, key, strlen(key), &added.key));
    LR_TRY(keep(arena, value, size, &added.value));
    return LR_APPEND(arena, out->attributes, out->attribute_count, out->attribute_capacity, added);
}

/* Gives LR_REJECT if the headers cannot be read. */
static lr_status describe(const lr_rdkafka *api, const rd_kafka_message_t *message, lr_arena *arena,
                          lr_message *out)
{
    const int64_t millis = api->rd_kafka_message_timestamp(message, NULL);
    const bool has_time = millis > 0 && millis < INT64_MAX / LR_KAFKA_MICROS_PER_MS;
    *out = (lr_message){ out->id, has_time ? millis * LR_KAFKA_MICROS_PER_MS : 0,
                         .kafka = { .is_known = true,
                                    .has_key = message->key != NULL,
                                    .is_tombstone = !message->payload,
                                    .timestamp_ms = millis } };
    if (message->key)
        LR_TRY(add_attribute(arena, LR_KAFKA_KEY_ATTRIBUTE, message->key, message->key_len, out));

    rd_kafka_headers_t *headers = NULL;
    const rd_kafka_resp_err_t error = api->rd_kafka_message_headers(message, &headers);
    if (error)
        return error == RD_KAFKA_RESP_ERR__NOENT ? LR_OK : LR_REJECT;
    const char *name = NULL;
    const void *value = NULL;
    size_t size = 0;
    for (size_t i = 0; !api->rd_kafka_header_get_all(headers, i, &name, &value, &size); i++)
        LR_TRY(add_attribute(arena, name, value, size, out));
    return LR_OK;
}

static lr_status reject(lr_batch *batch, lr_record *record, const char *what, const char *why)
{
    lr_fault fault;
    lr_fault_set(&fault, LR_FAULT_UNREADABLE, "%s: %s", what, why);
    record->early_result = lr_batch_early_result(batch, &fault);
    return record->early_result ? LR_OK : LR_NOMEM;
}

lr_status lr_kafka_add_record(const lr_rdkafka *api, const rd_kafka_message_t *message,
                              int64_t offset, lr_batch *batch, size_t *bytes)
{
    lr_message *described = LR_NEW(&batch->arena, lr_message);
    const char *id =
        lr_arena_printf(&batch->arena, "%" PRId32 ":%" PRId64, message->partition, offset);
    if (!described || !id)
        return LR_NOMEM;
    described->id = lr_text_of(id);
    lr_record record = { LR_TEXT(""), described };
    if (message->err) {
        LR_TRY(reject(batch, &record, "the message is in a corrupt batch", message->payload));
    } else {
        LR_TRY(keep(&batch->arena, message->payload, message->len, &record.bytes));
        const lr_status status = describe(api, message, &batch->arena, described);
        LR_TRY(status == LR_REJECT
                   ? reject(batch, &record, "the message is corrupt", "its headers cannot be read")
                   : status);
    }
    LR_TRY(lr_batch_add(batch, record));
    *bytes += record.bytes.length;
    for (uint32_t i = 0; i < described->attribute_count; i++)
        *bytes += described->attributes[i].key.length + described->attributes[i].value.length;
    return LR_OK;
}

static lr_status add_record(lr_kafka_consumer *consumer, const rd_kafka_message_t *message,
                            int64_t offset)
{
    LR_TRY(lr_kafka_add_record(consumer->client.api, message, offset, &consumer->filling,
                               &consumer->filled_bytes));
    return lr_kafka_offsets_add(&consumer->offsets, &consumer->receipt, message->partition, offset);
}

static bool is_corrupt_batch(const lr_kafka_consumer *consumer, const rd_kafka_message_t *error)
{
    return (error->err == RD_KAFKA_RESP_ERR__BAD_MSG ||
            error->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION) &&
           error->payload && error->offset >= 0 &&
           lr_kafka_offsets_find(&consumer->offsets, error->partition);
}

static void seek(lr_kafka_client *client, int32_t partition, int64_t offset)
{
    const lr_rdkafka *api = client->api;
    rd_kafka_topic_partition_list_t *places = api->rd_kafka_topic_partition_list_new(1);
    api->rd_kafka_topic_partition_list_add(places, client->settings.topic, partition)->offset =
        offset;
    rd_kafka_error_t *error = api->rd_kafka_seek_partitions(client->handle, places, 0);
    const rd_kafka_resp_err_t code = error ? api->rd_kafka_error_code(error) : places->elems[0].err;
    if (code && code != RD_KAFKA_RESP_ERR__IN_PROGRESS)
        lr_kafka_fail(client, code, "cannot move past a corrupt batch");
    api->rd_kafka_error_destroy(error);
    api->rd_kafka_topic_partition_list_destroy(places);
}

/* librdkafka fetches a corrupt batch for ever, and tells only where it starts. So one offset after
 * another is rejected, until asking for the next one brings another batch. */
static void step_over(lr_kafka_consumer *consumer, const rd_kafka_message_t *error)
{
    pthread_mutex_lock(&consumer->lock);
    lr_kafka_partition *partition = lr_kafka_offsets_find(&consumer->offsets, error->partition);
    const int64_t offset = partition->has_sought_next && partition->next > error->offset
                               ? partition->next
                               : error->offset;
    const bool is_new =
        !lr_kafka_offsets_is_repeat(&consumer->offsets, error->partition, offset, 0) &&
        offset >= partition->next;
    if (is_new && add_record(consumer, error, offset) != LR_OK)
        lr_kafka_run_out_of_memory(consumer);
    partition->has_sought_next = true;
    const int64_t next = partition->next;
    pthread_mutex_unlock(&consumer->lock);
    seek(&consumer->client, error->partition, next);
}

void lr_kafka_take_message(lr_kafka_consumer *consumer, const rd_kafka_message_t *message)
{
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        /* The payload of an error is its description. */
        if (is_corrupt_batch(consumer, message))
            step_over(consumer, message);
        else
            lr_kafka_note_error(&consumer->client, message->err, message->payload);
        return;
    }
    const int64_t timestamp = consumer->client.api->rd_kafka_message_timestamp(message, NULL);
    pthread_mutex_lock(&consumer->lock);
    lr_kafka_partition *partition = lr_kafka_offsets_find(&consumer->offsets, message->partition);
    if (message->err && partition)
        partition->is_at_end = true;
    if (!message->err &&
        !lr_kafka_offsets_is_repeat(&consumer->offsets, message->partition, message->offset,
                                    timestamp) &&
        add_record(consumer, message, message->offset) != LR_OK)
        lr_kafka_run_out_of_memory(consumer);
    pthread_mutex_unlock(&consumer->lock);
}
