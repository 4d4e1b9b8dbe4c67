/* What the two Kafka sources share: which messages they read, and how those become records. */
#pragma once

#include "runtime/connectors/kafka/client.h"

bool lr_kafka_selects(const lr_topic_selection *selection, int32_t partition);

/* Leaves `*offset` as it is if the selection does not say where the partition starts. */
void lr_kafka_find_start(const lr_topic_selection *selection, int32_t partition, int64_t *offset);

/* `message` is either the one at that offset, or the error that came in its place. Its size is
 * added to `*bytes`. */
lr_status lr_kafka_add_record(const lr_rdkafka *api, const rd_kafka_message_t *message,
                              int64_t offset, lr_batch *batch, size_t *bytes);
