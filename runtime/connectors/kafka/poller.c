/* The thread that keeps a consumer in its group, and fills its next batch. */
#include "runtime/connectors/kafka/consumer.h"

#include "runtime/base/clock.h"

/* Pausing throws away what was fetched ahead, so it is not done lightly. */
enum { PAUSE_AFTER_MS = 1000 };
enum { QUERY_MS = 30000 };

/* ---- Back-pressure ---- */

static void set_paused(lr_kafka_consumer *consumer, bool is_paused)
{
    if (consumer->is_paused == is_paused)
        return;
    consumer->is_paused = is_paused;
    const lr_kafka_client *client = &consumer->client;
    rd_kafka_topic_partition_list_t *assigned = client->api->rd_kafka_topic_partition_list_new(0);
    /* Only this thread changes what is assigned. */
    for (int32_t i = 0; i < consumer->offsets.partition_count; i++) {
        lr_kafka_partition *partition = lr_kafka_offsets_find(&consumer->offsets, i);
        if (!partition)
            continue;
        client->api->rd_kafka_topic_partition_list_add(assigned, client->settings.topic, i);
        partition->has_sought_next = false; /* resuming goes back to after the last sound message */
    }
    if (is_paused)
        (void)client->api->rd_kafka_pause_partitions(client->handle, assigned);
    else
        (void)client->api->rd_kafka_resume_partitions(client->handle, assigned);
    client->api->rd_kafka_topic_partition_list_destroy(assigned);
}

static bool is_full(const lr_kafka_consumer *consumer)
{
    return consumer->filling.count >= LR_BATCH_RECORDS || consumer->filled_bytes >= LR_BATCH_BYTES;
}

/* Gives false if there is none after a while. */
static bool await_room(lr_kafka_consumer *consumer)
{
    pthread_mutex_lock(&consumer->lock);
    if (is_full(consumer)) {
        pthread_cond_signal(&consumer->has_records);
        const int64_t deadline =
            lr_monotonic_ms() + (consumer->is_paused ? LR_KAFKA_POLL_MS : PAUSE_AFTER_MS);
        while (is_full(consumer) && !consumer->is_closing && lr_monotonic_ms() < deadline)
            lr_wait_until(&consumer->has_moved_on, &consumer->lock, deadline);
    }
    const bool has_room = !is_full(consumer);
    pthread_mutex_unlock(&consumer->lock);
    return has_room;
}

/* ---- Rebalancing ---- */

static void tell_library(lr_kafka_client *client, rd_kafka_topic_partition_list_t *partitions,
                         bool are_gained)
{
    const lr_rdkafka *api = client->api;
    const char *protocol = api->rd_kafka_rebalance_protocol(client->handle);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (protocol && strcmp(protocol, "COOPERATIVE") == 0) {
        rd_kafka_error_t *error =
            are_gained ? api->rd_kafka_incremental_assign(client->handle, partitions)
                       : api->rd_kafka_incremental_unassign(client->handle, partitions);
        code = api->rd_kafka_error_code(error);
        api->rd_kafka_error_destroy(error);
    } else {
        code = api->rd_kafka_assign(client->handle, are_gained ? partitions : NULL);
    }
    if (code)
        lr_kafka_note_error(client, code, NULL);
}

/* Lets the next owner start where this one stops. What takes too long is simply read twice. */
static void hand_over(lr_kafka_consumer *consumer,
                      const rd_kafka_topic_partition_list_t *partitions)
{
    const int64_t deadline =
        lr_monotonic_ms() + lr_kafka_number(&consumer->client, "max.poll.interval.ms") / 2;
    pthread_mutex_lock(&consumer->lock);
    consumer->has_joined = false;
    pthread_cond_signal(&consumer->has_records);
    for (int32_t i = 0; i < partitions->cnt; i++)
        while (lr_kafka_offsets_awaits(&consumer->offsets, partitions->elems[i].partition) &&
               !consumer->is_closing && lr_monotonic_ms() < deadline)
            lr_wait_until(&consumer->has_moved_on, &consumer->lock, deadline);
    pthread_mutex_unlock(&consumer->lock);
    (void)lr_kafka_commit_now(consumer);
}

static void update_offsets(lr_kafka_consumer *consumer,
                           const rd_kafka_topic_partition_list_t *partitions, bool are_gained)
{
    bool is_unfinished = false;
    pthread_mutex_lock(&consumer->lock);
    for (int32_t i = 0; i < partitions->cnt; i++) {
        const int32_t partition = partitions->elems[i].partition;
        if (!are_gained)
            is_unfinished |= lr_kafka_offsets_revoke(&consumer->offsets, partition);
        else if (lr_kafka_offsets_assign(&consumer->offsets, partition) != LR_OK)
            lr_kafka_run_out_of_memory(consumer);
    }
    consumer->has_joined = are_gained;
    pthread_mutex_unlock(&consumer->lock);
    if (is_unfinished)
        lr_kafka_notice(&consumer->client,
                        "the group took partitions away before all was committed",
                        "their last messages will come again, unless this run gets them back");
}

/* The group shares out every partition, and those that are not selected are left unread. */
static rd_kafka_topic_partition_list_t *selected_among(const lr_kafka_consumer *consumer,
                                                       const rd_kafka_topic_partition_list_t *all)
{
    const lr_rdkafka *api = consumer->client.api;
    rd_kafka_topic_partition_list_t *selected = api->rd_kafka_topic_partition_list_new(all->cnt);
    for (int32_t i = 0; i < all->cnt; i++)
        if (lr_kafka_selects(&consumer->selection, all->elems[i].partition))
            api->rd_kafka_topic_partition_list_add(selected, all->elems[i].topic,
                                                   all->elems[i].partition);
    return selected;
}

/* A partition starts where the selection says, unless the group has committed an offset for it. */
static void choose_starts(lr_kafka_consumer *consumer, rd_kafka_topic_partition_list_t *partitions)
{
    lr_kafka_client *client = &consumer->client;
    const lr_topic_selection *selection = &consumer->selection;
    if (partitions->cnt == 0 || (!selection->has_default_start && selection->starts.count == 0))
        return;
    rd_kafka_resp_err_t error =
        client->api->rd_kafka_committed(client->handle, partitions, QUERY_MS);
    for (int32_t i = 0; !error && i < partitions->cnt; i++) {
        rd_kafka_topic_partition_t *place = &partitions->elems[i];
        error = place->err;
        if (place->offset < 0)
            lr_kafka_find_start(selection, place->partition, &place->offset);
    }
    if (error)
        lr_kafka_fail(client, error, NULL);
}

void lr_kafka_on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                           rd_kafka_topic_partition_list_t *moved, void *opaque)
{
    lr_kafka_client *client = opaque;
    lr_kafka_consumer *consumer = client->owner;
    const bool are_gained = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    rd_kafka_topic_partition_list_t *partitions = selected_among(consumer, moved);
    if (are_gained && !consumer->is_closing)
        choose_starts(consumer, partitions);
    if (!are_gained && !consumer->is_closing && !client->api->rd_kafka_assignment_lost(handle))
        hand_over(consumer, partitions);
    /* If a partition were taken away while paused, it would still be paused when it came back. */
    const bool was_paused = consumer->is_paused;
    set_paused(consumer, false);
    update_offsets(consumer, partitions, are_gained);
    tell_library(client, partitions, are_gained);
    set_paused(consumer, was_paused);
    client->api->rd_kafka_topic_partition_list_destroy(partitions);
}

void *lr_kafka_poll_until_closed(void *argument)
{
    lr_kafka_consumer *consumer = argument;
    const lr_kafka_client *client = &consumer->client;
    bool has_run_dry = false;
    while (!consumer->is_closing && !client->has_failed) {
        set_paused(consumer, !await_room(consumer));
        const int32_t wait_ms = has_run_dry && !consumer->is_paused ? LR_KAFKA_POLL_MS : 0;
        rd_kafka_message_t *message = client->api->rd_kafka_consumer_poll(client->handle, wait_ms);
        has_run_dry = !message;
        if (message) {
            lr_kafka_take_message(consumer, message);
            client->api->rd_kafka_message_destroy(message);
        } else {
            /* Waking the reader for each message would make many small batches. */
            pthread_cond_signal(&consumer->has_records);
            lr_kafka_probe_brokers(&consumer->client);
        }
        lr_kafka_commit_async(consumer);
    }
    return NULL;
}
