/* librdkafka, which is loaded on first use. */
#pragma once

#include "runtime/base/library.h"

#include <librdkafka/rdkafka.h>

/* clang-format off */
#define LR_RDKAFKA_FUNCTIONS(X) \
    X(rd_kafka_assign) X(rd_kafka_assignment_lost) X(rd_kafka_commit_queue) \
    X(rd_kafka_conf_destroy) X(rd_kafka_conf_dup) X(rd_kafka_conf_get) X(rd_kafka_conf_new) \
    X(rd_kafka_conf_set) X(rd_kafka_conf_set_dr_msg_cb) X(rd_kafka_conf_set_error_cb) \
    X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_opaque) X(rd_kafka_conf_set_rebalance_cb) \
    X(rd_kafka_consumer_close) X(rd_kafka_consumer_poll) X(rd_kafka_destroy_flags) \
    X(rd_kafka_err2str) X(rd_kafka_error_code) X(rd_kafka_error_destroy) \
    X(rd_kafka_fatal_error) X(rd_kafka_header_add) X(rd_kafka_header_get_all) \
    X(rd_kafka_headers_destroy) X(rd_kafka_headers_new) X(rd_kafka_incremental_assign) \
    X(rd_kafka_incremental_unassign) X(rd_kafka_message_destroy) X(rd_kafka_message_headers) \
    X(rd_kafka_message_timestamp) X(rd_kafka_metadata) X(rd_kafka_metadata_destroy) \
    X(rd_kafka_new) X(rd_kafka_opaque) X(rd_kafka_outq_len) X(rd_kafka_pause_partitions) \
    X(rd_kafka_poll) X(rd_kafka_poll_set_consumer) X(rd_kafka_producev) X(rd_kafka_purge) \
    X(rd_kafka_queue_destroy) X(rd_kafka_queue_new) X(rd_kafka_queue_poll_callback) \
    X(rd_kafka_rebalance_protocol) X(rd_kafka_resume_partitions) \
    X(rd_kafka_seek_partitions) X(rd_kafka_subscribe) \
    X(rd_kafka_topic_destroy) X(rd_kafka_topic_new) X(rd_kafka_topic_partition_list_add) \
    X(rd_kafka_topic_partition_list_destroy) X(rd_kafka_topic_partition_list_new) \
    X(rd_kafka_committed) X(rd_kafka_query_watermark_offsets) \
    X(rd_kafka_version) X(rd_kafka_version_str)
/* clang-format on */

LR_LIBRARY_DECLARE(lr_rdkafka, LR_RDKAFKA_FUNCTIONS);
