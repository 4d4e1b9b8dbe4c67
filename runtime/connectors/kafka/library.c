#include "runtime/connectors/kafka/library.h"

#include "runtime/connectors/kafka/kafka.h"

LR_LIBRARY_DEFINE(lr_rdkafka, LR_RDKAFKA_FUNCTIONS, LR_SONAME_LIBRDKAFKA)

const lr_scheme lr_kafka_scheme = { "kafka://", lr_kafka_open_source, lr_kafka_open_sink,
                                    .is_queue = true };
