/* A topic as a source: one member of a consumer group. */
#include "runtime/connectors/kafka/consumer.h"

#include "runtime/base/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIN_FETCHED_KB = 1024,
    NUMBER_SIZE = 32,
    LEAVING_MS = 2000,
    LEAVING_POLL_MS = 5,
    FETCH_BYTES = 4 << 20
};

/* The group is joined only now, so that a run whose sink cannot be opened disturbs nobody. */
static lr_status join_group(lr_kafka_consumer *consumer, lr_fault *fault)
{
    lr_kafka_client *client = &consumer->client;
    const lr_rdkafka *api = client->api;
    rd_kafka_topic_partition_list_t *topics = api->rd_kafka_topic_partition_list_new(1);
    api->rd_kafka_topic_partition_list_add(topics, client->settings.topic, RD_KAFKA_PARTITION_UA);
    (void)api->rd_kafka_poll_set_consumer(client->handle);
    const rd_kafka_resp_err_t error = api->rd_kafka_subscribe(client->handle, topics);
    api->rd_kafka_topic_partition_list_destroy(topics);
    if (error)
        lr_kafka_fail(client, error, NULL);
    LR_TRY(lr_kafka_health(client, fault));
    consumer->commit_replies = api->rd_kafka_queue_new(client->handle);
    consumer->has_poller =
        pthread_create(&consumer->poller, NULL, lr_kafka_poll_until_closed, consumer) == 0;
    return consumer->has_poller ? LR_OK : LR_NOMEM;
}

static void publish_standing(lr_kafka_consumer *consumer)
{
    bool is_behind = !consumer->has_joined || consumer->client.is_cut_off;
    uint64_t assigned = 0;
    for (int32_t i = 0; i < consumer->offsets.partition_count; i++) {
        const lr_kafka_partition *partition = lr_kafka_offsets_find(&consumer->offsets, i);
        assigned += partition != NULL;
        is_behind |= partition && !partition->is_at_end;
    }
    consumer->source.is_behind = is_behind;
    consumer->source.streams = assigned;
}

static void take_batch(lr_kafka_consumer *consumer, lr_batch *batch)
{
    const lr_batch empty = *batch;
    *batch = consumer->filling;
    batch->receipt = consumer->receipt;
    lr_batch_place(batch, consumer->origin, consumer->position + 1);
    consumer->position += batch->count;
    consumer->source.read_bytes += consumer->filled_bytes;
    consumer->filling = empty;
    consumer->receipt = NULL;
    consumer->filled_bytes = 0;
    pthread_cond_signal(&consumer->has_moved_on);
}

static lr_status read_batch(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    lr_kafka_consumer *consumer = (lr_kafka_consumer *)source;
    if (!consumer->has_poller)
        LR_TRY(join_group(consumer, fault));
    const int64_t deadline = lr_monotonic_ms() + wait_ms;
    pthread_mutex_lock(&consumer->lock);
    while (consumer->filling.count == 0 && lr_monotonic_ms() < deadline)
        lr_wait_until(&consumer->has_records, &consumer->lock, deadline);
    const lr_status status = lr_kafka_health(&consumer->client, fault);
    if (status == LR_OK && consumer->filling.count > 0)
        take_batch(consumer, batch);
    publish_standing(consumer);
    pthread_mutex_unlock(&consumer->lock);
    return status;
}

static void acknowledge_batch(void *source, void *receipt, bool stored)
{
    lr_kafka_consumer *consumer = (lr_kafka_consumer *)source;
    pthread_mutex_lock(&consumer->lock);
    lr_kafka_receipt_acknowledge(receipt, stored);
    pthread_cond_signal(&consumer->has_moved_on);
    pthread_mutex_unlock(&consumer->lock);
}

static void hand_back_rest(lr_source *source, void *receipt, size_t kept)
{
    (void)source;
    lr_kafka_receipt_cut(receipt, kept);
}

static void stop_and_commit(lr_kafka_consumer *consumer)
{
    pthread_mutex_lock(&consumer->lock);
    consumer->is_closing = true;
    pthread_cond_signal(&consumer->has_moved_on);
    pthread_mutex_unlock(&consumer->lock);
    pthread_join(consumer->poller, NULL);
    const rd_kafka_resp_err_t error = lr_kafka_commit_now(consumer);
    if (error)
        lr_kafka_notice(&consumer->client,
                        "the last messages were not committed, and will come again",
                        consumer->client.api->rd_kafka_err2str(error));
}

static void free_consumer(lr_kafka_consumer *consumer)
{
    if (consumer->commit_replies)
        consumer->client.api->rd_kafka_queue_destroy(consumer->commit_replies);
    lr_kafka_release(&consumer->client);
    lr_kafka_offsets_release(&consumer->offsets);
    lr_batch_release(&consumer->filling);
    lr_origin_drop(consumer->origin);
    pthread_cond_destroy(&consumer->has_moved_on);
    pthread_cond_destroy(&consumer->has_records);
    pthread_mutex_destroy(&consumer->lock);
    free(consumer);
}

static void *leave_and_free(void *argument)
{
    lr_kafka_consumer *consumer = argument;
    if (consumer->has_poller)
        (void)consumer->client.api->rd_kafka_consumer_close(consumer->client.handle);
    free_consumer(consumer);
    return NULL;
}

/* With the brokers away, librdkafka takes a whole session to give up. Nothing is at stake by then,
 * so it is left to finish on its own. */
static void destroy_consumer(lr_kafka_consumer *consumer)
{
    consumer->client.is_silenced = true;
    const atomic_bool *is_given_up = consumer->source.is_given_up;
    const int64_t deadline = lr_monotonic_ms() + LEAVING_MS;
    pthread_t thread;
    if (pthread_create(&thread, NULL, leave_and_free, consumer) != 0) {
        leave_and_free(consumer);
        return;
    }
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (lr_monotonic_ms() >= deadline || (is_given_up && *is_given_up)) {
            pthread_detach(thread);
            return;
        }
        (void)poll(NULL, 0, LEAVING_POLL_MS);
    }
}

static lr_status close_source(lr_source *source, lr_fault *fault)
{
    lr_kafka_consumer *consumer = (lr_kafka_consumer *)source;
    if (consumer->has_poller)
        stop_and_commit(consumer);
    const lr_status status = lr_kafka_health(&consumer->client, fault);
    destroy_consumer(consumer);
    return status;
}

static bool has_group(const lr_kafka_client *client)
{
    size_t size = 0;
    return !client->api->rd_kafka_conf_get(client->conf, "group.id", NULL, &size) && size > 1;
}

/* Each broker's reply comes on top of what is queued, and is many times its size once unpacked. A
 * larger message still arrives. librdkafka refuses a limit that is below `message.max.bytes`. */
static void limit_fetches(const lr_kafka_client *client)
{
    static const char key[] = "fetch.max.bytes";
    for (size_t i = 0; i < client->settings.count; i++)
        if (strcmp(client->settings.items[i].key, key) == 0)
            return;
    const int64_t largest = lr_kafka_number(client, "message.max.bytes");
    char bytes[NUMBER_SIZE];
    (void)snprintf(bytes, sizeof bytes, "%" PRId64, largest > FETCH_BYTES ? largest : FETCH_BYTES);
    (void)client->api->rd_kafka_conf_set(client->conf, key, bytes, NULL, 0);
}

static lr_status set_up(lr_kafka_consumer *consumer, const char *address,
                        const lr_source_options *options, lr_fault *fault)
{
    const size_t budget_kb = options->environment.memory_budget >> 10;
    char fetched_kb[NUMBER_SIZE];
    (void)snprintf(fetched_kb, sizeof fetched_kb, "%zu",
                   budget_kb > MIN_FETCHED_KB ? budget_kb : MIN_FETCHED_KB);
    const lr_kafka_setting defaults[] = { { "auto.offset.reset", "earliest" },
                                          { "queued.max.messages.kbytes", fetched_kb },
                                          { "fetch.queue.backoff.ms", "10" },
                                          { "check.crcs", "true" },
                                          { NULL } };
    static const lr_kafka_setting fixed[] = { { "enable.auto.commit", "false" },
                                              { "enable.auto.offset.store", "false" },
                                              { "enable.partition.eof", "true" },
                                              { NULL } };
    lr_kafka_client *client = &consumer->client;
    LR_TRY(lr_kafka_configure(client, address, defaults, fixed, fault));
    limit_fetches(client);
    if (!has_group(client))
        return lr_fail(fault, LR_USAGE, "%s needs a consumer group to be read: " LR_KAFKA_FORM,
                       client->settings.name);
    LR_TRY(
        lr_queue_origin(&options->read_options, client->settings.name, &consumer->origin, fault));
    client->api->rd_kafka_conf_set_rebalance_cb(client->conf, lr_kafka_on_rebalance);
    return lr_kafka_connect(client, RD_KAFKA_CONSUMER, fault);
}

lr_status lr_kafka_open_source(const char *const *addresses, size_t count,
                               const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    (void)count;
    static const lr_source_ops ops = { read_batch, acknowledge_batch, close_source,
                                       hand_back_rest };
    lr_kafka_consumer *consumer = calloc(1, sizeof *consumer);
    if (!consumer)
        return LR_NOMEM;
    consumer->source = (lr_source){ .ops = &ops, .is_queue = true };
    consumer->client =
        (lr_kafka_client){ consumer, options->environment, &consumer->source.retries };
    consumer->selection = options->selection.topic;
    pthread_mutex_init(&consumer->lock, NULL);
    pthread_cond_init(&consumer->has_records, NULL);
    pthread_cond_init(&consumer->has_moved_on, NULL);
    const lr_status status = set_up(consumer, addresses[0], options, fault);
    if (status == LR_OK)
        *out = &consumer->source;
    else
        free_consumer(consumer);
    return status;
}
