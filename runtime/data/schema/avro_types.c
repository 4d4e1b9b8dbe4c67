#include "runtime/data/schema/avro_types.h"

#include "runtime/data/schema/json_reader.h"
#include "runtime/time/calendar.h"

static const lr_avro_type types[] = {
    { LR_SCHEMA_NULL, 0, LR_NULL },
    { LR_SCHEMA_BOOLEAN, 0, LR_BOOLEAN },
    { LR_SCHEMA_INT, 0, LR_INT },
    { LR_SCHEMA_LONG, 0, LR_LONG },
    { LR_SCHEMA_FLOAT, 0, LR_FLOAT },
    { LR_SCHEMA_DOUBLE, 0, LR_DOUBLE },
    { LR_SCHEMA_STRING, 0, LR_STRING },
    { LR_SCHEMA_BYTES, 0, LR_BYTES },
    { LR_SCHEMA_DECIMAL, 0, LR_BYTES, "logicalType", "decimal" },
    { LR_SCHEMA_DATE, 0, LR_INT, "logicalType", "date" },
    { LR_SCHEMA_TIME, LR_MILLIS_PER_SECOND, LR_INT, "logicalType", "time-millis" },
    { LR_SCHEMA_TIME, LR_MICROS_PER_SECOND, LR_LONG, "logicalType", "time-micros" },
    { LR_SCHEMA_TIMESTAMP, LR_MILLIS_PER_SECOND, LR_LONG, "logicalType", "timestamp-millis" },
    { LR_SCHEMA_TIMESTAMP, LR_MICROS_PER_SECOND, LR_LONG, "logicalType", "timestamp-micros" },
    { LR_SCHEMA_TIMESTAMP, LR_NANOS_PER_SECOND, LR_LONG, "logicalType", "timestamp-nanos" },
    { LR_SCHEMA_DATETIME, LR_MILLIS_PER_SECOND, LR_LONG, "logicalType", "local-timestamp-millis" },
    { LR_SCHEMA_DATETIME, LR_MICROS_PER_SECOND, LR_LONG, "logicalType", "local-timestamp-micros" },
    { LR_SCHEMA_DATETIME, LR_NANOS_PER_SECOND, LR_LONG, "logicalType", "local-timestamp-nanos" },
    { LR_SCHEMA_DATETIME, 0, LR_STRING, "logicalType", "datetime" },
    { LR_SCHEMA_JSON, 0, LR_STRING, "sqlType", "JSON" },
    { LR_SCHEMA_GEOGRAPHY, 0, LR_STRING, "sqlType", "GEOGRAPHY" },
    { LR_SCHEMA_INTERVAL, 0, LR_STRING, "sqlType", "INTERVAL" },
};

const lr_avro_type *lr_avro_type_named(const char *base, const json_t *object)
{
    const lr_avro_type *found = NULL;
    for (size_t i = 0; i < LR_COUNT(types); i++) {
        const lr_avro_type *type = &types[i];
        const char *value = type->attribute ? lr_schema_attribute(object, type->attribute) : NULL;
        if (strcmp(lr_type_name(type->base), base) == 0 &&
            (!type->attribute || (value && strcmp(value, type->value) == 0)))
            found = type;
    }
    return found;
}

const lr_avro_type *lr_avro_type_of(const lr_schema *schema)
{
    for (size_t i = 0; i < LR_COUNT(types); i++)
        if (types[i].kind == schema->kind && types[i].ticks == lr_avro_ticks(schema))
            return &types[i];
    return NULL;
}

lr_type lr_schema_stored_type(const lr_schema *schema)
{
    const lr_avro_type *type = lr_avro_type_of(schema);
    return type ? type->base : lr_schema_value_type(schema);
}
