/* A topic as a source with an end: the messages that each partition held when the run began.
 *
 * It joins no group and commits nothing, so it needs no thread of its own. The partitions are read
 * one after another, which gives the same order in every run. */
#include "runtime/connectors/kafka/messages.h"

#include <inttypes.h>
#include <stdlib.h>

enum { QUERY_MS = 30000 };

typedef struct range {
    int32_t partition;
    int64_t start;
    int64_t end; /* after the last message */
} range;

typedef struct range_source {
    lr_source source;
    lr_kafka_client client;
    lr_origin *origin;
    uint64_t position;
    LR_VECTOR(range) ranges; /* none is empty */
    uint32_t at;
    bool is_assigned; /* to the range at hand */
} range_source;

/* ---- Finding the ranges ---- */

static lr_status cannot_ask(const lr_kafka_client *client, rd_kafka_resp_err_t error,
                            lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot find where %s ends: %s", client->settings.name,
                   client->api->rd_kafka_err2str(error));
}

static lr_status count_partitions(const lr_kafka_client *client, int32_t *out, lr_fault *fault)
{
    const lr_rdkafka *api = client->api;
    rd_kafka_topic_t *topic = api->rd_kafka_topic_new(client->handle, client->settings.topic, NULL);
    if (!topic)
        return LR_NOMEM;
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t error =
        api->rd_kafka_metadata(client->handle, false, topic, &metadata, QUERY_MS);
    if (!error) {
        error = metadata->topic_cnt > 0 ? metadata->topics[0].err
                                        : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
        *out = error ? 0 : metadata->topics[0].partition_cnt;
        api->rd_kafka_metadata_destroy(metadata);
    }
    api->rd_kafka_topic_destroy(topic);
    return error ? cannot_ask(client, error, fault) : LR_OK;
}

static lr_status add_range(range_source *self, const lr_topic_selection *selection,
                           int32_t partition, lr_fault *fault)
{
    lr_kafka_client *client = &self->client;
    int64_t first = 0;
    int64_t end = 0;
    const rd_kafka_resp_err_t error = client->api->rd_kafka_query_watermark_offsets(
        client->handle, client->settings.topic, partition, &first, &end, QUERY_MS);
    if (error)
        return cannot_ask(client, error, fault);
    int64_t start = LR_EARLIEST_OFFSET;
    lr_kafka_find_start(selection, partition, &start);
    if (start < 0)
        start = start == LR_LATEST_OFFSET ? end : first;
    if (start < first || start > end)
        return lr_fail(fault, LR_IO,
                       "%s: partition %" PRId32 " cannot start at offset %" PRId64
                       ", because it runs from %" PRId64 " to %" PRId64,
                       client->settings.name, partition, start, first, end);
    if (selection->max_messages > 0 && (uint64_t)(end - start) > selection->max_messages)
        end = start + (int64_t)selection->max_messages;
    return start < end ? LR_PUSH(&client->arena, self->ranges, (range){ partition, start, end })
                       : LR_OK;
}

static lr_status find_ranges(range_source *self, const lr_topic_selection *selection,
                             lr_fault *fault)
{
    int32_t count = 0;
    LR_TRY(count_partitions(&self->client, &count, fault));
    for (uint32_t i = 0; i < selection->partitions.count; i++)
        if (selection->partitions.items[i] >= count)
            return lr_fail(fault, LR_IO, "%s has no partition %" PRId32, self->client.settings.name,
                           selection->partitions.items[i]);
    for (int32_t partition = 0; partition < count; partition++)
        if (lr_kafka_selects(selection, partition))
            LR_TRY(add_range(self, selection, partition, fault));
    return LR_OK;
}

/* ---- Reading ---- */

static void assign(range_source *self, const range *current)
{
    lr_kafka_client *client = &self->client;
    const lr_rdkafka *api = client->api;
    rd_kafka_topic_partition_list_t *places = api->rd_kafka_topic_partition_list_new(1);
    api->rd_kafka_topic_partition_list_add(places, client->settings.topic, current->partition)
        ->offset = current->start;
    const rd_kafka_resp_err_t error = api->rd_kafka_assign(client->handle, places);
    api->rd_kafka_topic_partition_list_destroy(places);
    if (error)
        lr_kafka_fail(client, error, NULL);
    self->is_assigned = true;
}

/* The last offsets of a range may hold no message, as after a transaction or a compaction. So the
 * range also ends at the end of the partition, and at a message that came later. */
static lr_status take_message(range_source *self, const rd_kafka_message_t *message,
                              lr_batch *batch, size_t *bytes)
{
    const range *current = &self->ranges.items[self->at];
    if (message->err == RD_KAFKA_RESP_ERR__BAD_MSG ||
        message->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION)
        lr_kafka_fail(&self->client, message->err, message->payload);
    else if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        lr_kafka_note_error(&self->client, message->err, message->payload);
    else if (message->partition == current->partition) {
        if (!message->err && message->offset < current->end)
            LR_TRY(lr_kafka_add_record(self->client.api, message, message->offset, batch, bytes));
        if (message->err || message->offset >= current->end - 1) {
            self->at++;
            self->is_assigned = false;
        }
    }
    return LR_OK;
}

static lr_status fill(range_source *self, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    const lr_kafka_client *client = &self->client;
    size_t bytes = 0;
    while (self->at < self->ranges.count && !client->has_failed &&
           batch->count < LR_BATCH_RECORDS && bytes < LR_BATCH_BYTES) {
        if (!self->is_assigned)
            assign(self, &self->ranges.items[self->at]);
        rd_kafka_message_t *message = client->api->rd_kafka_consumer_poll(client->handle, wait_ms);
        if (!message)
            break;
        const lr_status status = take_message(self, message, batch, &bytes);
        client->api->rd_kafka_message_destroy(message);
        LR_TRY(status);
        wait_ms = 0;
    }
    self->source.read_bytes += bytes;
    return lr_kafka_health(client, fault);
}

static lr_status read_ranges(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    range_source *self = (range_source *)source;
    if (self->at == self->ranges.count)
        return LR_END;
    const lr_status status = fill(self, batch, wait_ms, fault);
    if (status != LR_OK) {
        lr_batch_clear(batch);
    } else if (batch->count > 0) {
        lr_batch_place(batch, self->origin, self->position + 1);
        self->position += batch->count;
    }
    return status;
}

static lr_status close_ranges(lr_source *source, lr_fault *fault)
{
    (void)fault;
    range_source *self = (range_source *)source;
    if (self->client.is_connected)
        (void)self->client.api->rd_kafka_consumer_close(self->client.handle);
    lr_kafka_release(&self->client);
    lr_origin_drop(self->origin);
    free(self);
    return LR_OK;
}

static lr_status set_up(range_source *self, const char *address, const lr_source_options *options,
                        lr_fault *fault)
{
    /* librdkafka assigns partitions only to a consumer that names a group, which it never joins. */
    static const lr_kafka_setting defaults[] = {
        { "group.id", "lariat" },           { "queued.max.messages.kbytes", "16384" },
        { "fetch.queue.backoff.ms", "10" }, { "fetch.wait.max.ms", "10" },
        { "check.crcs", "true" },           { NULL }
    };
    static const lr_kafka_setting fixed[] = { { "enable.auto.commit", "false" },
                                              { "enable.auto.offset.store", "false" },
                                              { "enable.partition.eof", "true" },
                                              { "auto.offset.reset", "error" },
                                              { NULL } };
    lr_kafka_client *client = &self->client;
    LR_TRY(lr_kafka_configure(client, address, defaults, fixed, fault));
    LR_TRY(lr_queue_origin(&options->read_options, client->settings.name, &self->origin, fault));
    LR_TRY(lr_kafka_connect(client, RD_KAFKA_CONSUMER, fault));
    (void)client->api->rd_kafka_poll_set_consumer(client->handle);
    return find_ranges(self, &options->selection.topic, fault);
}

lr_status lr_kafka_open_range(const char *const *addresses, size_t count,
                              const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    static const lr_source_ops ops = { .read = read_ranges, .close = close_ranges };
    if (count > 1)
        return lr_fail(fault, LR_USAGE, "one run cannot read two topics as one input");
    range_source *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->source.ops = &ops;
    self->client = (lr_kafka_client){ self, options->environment, &self->source.retries };
    const lr_status status = set_up(self, addresses[0], options, fault);
    if (status == LR_OK)
        *out = &self->source;
    else
        (void)close_ranges(&self->source, fault);
    return status;
}
