/* How the Kafka plugins make rows of messages, and messages of rows. */
#pragma once

#include "compiler/fusion/plugin.h"

/* Adds the source's node. The format is empty for one that was refused. */
lr_status lr_add_kafka_source(lr_lowering *l, lr_text format, lr_node_address address);

/* The format of a sink's messages, which is `json` or else `csv`. NULL if memory runs out. */
const lr_output_format *lr_kafka_output_format(const lr_lowering *l, lr_text format);
