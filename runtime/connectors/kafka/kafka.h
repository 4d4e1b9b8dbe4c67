/* kafka://BROKERS/TOPIC?group=G, for the table of schemes. */
#pragma once

#include "runtime/connectors/connector.h"

extern const lr_scheme lr_kafka_scheme;

/* kafka-batch://BROKERS/TOPIC, which ends where the topic did when it was opened. */
extern const lr_scheme lr_kafka_range_scheme;

lr_source_opener lr_kafka_open_source;
lr_source_opener lr_kafka_open_range;
lr_sink_opener lr_kafka_open_sink;
