/* How Avro spells each kind that has no parts, for reading and for writing schemas. */
#ifndef LR_CORE_SCHEMA_AVRO_TYPES_H
#define LR_CORE_SCHEMA_AVRO_TYPES_H

#include "runtime/core/schema/schema.h"
#include "runtime/core/time/calendar.h"

typedef struct lr_avro_type {
    lr_schema_kind kind;
    int32_t ticks;
    const char *base;
    const char *attribute; /* NULL for a primitive */
    const char *value;
} lr_avro_type;

static const lr_avro_type lr_avro_types[] = {
    { LR_SCHEMA_NULL, 0, "null" },
    { LR_SCHEMA_BOOLEAN, 0, "boolean" },
    { LR_SCHEMA_INT, 0, "int" },
    { LR_SCHEMA_LONG, 0, "long" },
    { LR_SCHEMA_FLOAT, 0, "float" },
    { LR_SCHEMA_DOUBLE, 0, "double" },
    { LR_SCHEMA_STRING, 0, "string" },
    { LR_SCHEMA_BYTES, 0, "bytes" },
    { LR_SCHEMA_DECIMAL, 0, "bytes", "logicalType", "decimal" },
    { LR_SCHEMA_DATE, 0, "int", "logicalType", "date" },
    { LR_SCHEMA_TIME, LR_MILLIS_PER_SECOND, "int", "logicalType", "time-millis" },
    { LR_SCHEMA_TIME, LR_MICROS_PER_SECOND, "long", "logicalType", "time-micros" },
    { LR_SCHEMA_TIMESTAMP, LR_MILLIS_PER_SECOND, "long", "logicalType", "timestamp-millis" },
    { LR_SCHEMA_TIMESTAMP, LR_MICROS_PER_SECOND, "long", "logicalType", "timestamp-micros" },
    { LR_SCHEMA_TIMESTAMP, LR_NANOS_PER_SECOND, "long", "logicalType", "timestamp-nanos" },
    { LR_SCHEMA_DATETIME, LR_MILLIS_PER_SECOND, "long", "logicalType", "local-timestamp-millis" },
    { LR_SCHEMA_DATETIME, LR_MICROS_PER_SECOND, "long", "logicalType", "local-timestamp-micros" },
    { LR_SCHEMA_DATETIME, LR_NANOS_PER_SECOND, "long", "logicalType", "local-timestamp-nanos" },
    { LR_SCHEMA_DATETIME, 0, "string", "logicalType", "datetime" },
    { LR_SCHEMA_JSON, 0, "string", "sqlType", "JSON" },
    { LR_SCHEMA_GEOGRAPHY, 0, "string", "sqlType", "GEOGRAPHY" },
    { LR_SCHEMA_INTERVAL, 0, "string", "sqlType", "INTERVAL" },
};

#endif
