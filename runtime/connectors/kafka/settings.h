/* What the user says of a Kafka topic: in its address, in the environment and in a file. Any of it
 * may be secret, or hold a secret by a slip, so messages quote it with care. */
#pragma once

#include "runtime/base/arena.h"

#define LR_KAFKA_FORM "kafka://BROKERS/TOPIC?group=GROUP"

typedef struct lr_kafka_setting {
    const char *key; /* librdkafka's name for it */
    const char *value;
    const char *place; /* where it was given, fit to be shown */
} lr_kafka_setting;

typedef struct lr_kafka_settings {
    const char *name; /* the address without its query */
    const char *brokers;
    const char *topic;
    lr_kafka_setting *items; /* the last of a key wins */
    size_t count;
    uint32_t capacity;
} lr_kafka_settings;

lr_status lr_kafka_settings_read(lr_arena *arena, const char *address, lr_kafka_settings *out,
                                 lr_fault *fault);

/* Overwrites every secret value in a message. */
void lr_kafka_hide_secrets(const lr_kafka_settings *settings, char *message);
