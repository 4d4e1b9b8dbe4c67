/* How the Kafka source works.
 *
 * A group puts out any member that stops polling, so a thread of the source's own polls however
 * slow the sink is (poller.c). It fills one batch (messages.c), which the scheduler's next read
 * takes whole (source.c). If the batch stays full, the poller pauses its partitions. Batches are
 * acknowledged in any order, so offsets.c works out how far each partition is stored without a gap,
 * and the poller commits that (commit.c). */
#pragma once

#include "runtime/connectors/kafka/messages.h"
#include "runtime/connectors/kafka/offsets.h"

typedef struct lr_kafka_consumer {
    lr_source source;
    lr_kafka_client client;
    lr_topic_selection selection;

    /* These belong to the thread that reads. */
    lr_origin *origin;
    uint64_t position;
    pthread_t poller;
    bool has_poller;

    /* These belong to the poller, and after it has ended to the thread that closes. */
    rd_kafka_queue_t *commit_replies;
    bool is_committing;
    rd_kafka_resp_err_t commit_error; /* of the last reply */
    int64_t next_commit_ms;
    bool is_paused;

    atomic_bool is_closing;
    pthread_mutex_t lock; /* guards all the members after it */
    pthread_cond_t has_records;
    pthread_cond_t has_moved_on; /* a batch was taken or acknowledged, or the source is closing */
    lr_batch filling;
    lr_kafka_receipt *receipt; /* of that batch */
    size_t filled_bytes;
    lr_kafka_offsets offsets;
    bool has_joined; /* the group has assigned its partitions, which may be none */
} lr_kafka_consumer;

void lr_kafka_run_out_of_memory(lr_kafka_consumer *consumer);

/* Adds what a poll gave to the batch that is being filled, or acts on it if it is an error. */
void lr_kafka_take_message(lr_kafka_consumer *consumer, const rd_kafka_message_t *message);

/* The poller's thread, whose argument is the consumer. */
void *lr_kafka_poll_until_closed(void *argument);

void lr_kafka_on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                           rd_kafka_topic_partition_list_t *moved, void *opaque);

/* Commits what is safe, every so often and without waiting. */
void lr_kafka_commit_async(lr_kafka_consumer *consumer);

/* Waits some seconds at most for all that is safe to be committed, and gives the reason if not. */
rd_kafka_resp_err_t lr_kafka_commit_now(lr_kafka_consumer *consumer);
