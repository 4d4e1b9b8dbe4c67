#include "runtime/connectors/kafka/kafka.h"

const lr_scheme lr_kafka_scheme = { "kafka://", lr_kafka_open_source, lr_kafka_open_sink,
                                    .is_queue = true };

const lr_scheme lr_kafka_range_scheme = { "kafka-batch://", lr_kafka_open_range };
