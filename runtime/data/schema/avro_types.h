/* How Avro spells each kind that has no parts, for reading and for writing schemas. */
#pragma once

#include "runtime/data/schema/schema.h"
#include "runtime/time/calendar.h"

#include <jansson.h>

typedef struct lr_avro_type {
    lr_schema_kind kind;
    int32_t ticks;
    lr_type base;          /* whose name is Avro's too */
    const char *attribute; /* NULL for a primitive */
    const char *value;
} lr_avro_type;

/* The primitive of that name, with the object's annotation unless that is unknown or on the
 * wrong type. NULL if there is no such primitive. */
const lr_avro_type *lr_avro_type_named(const char *base, const json_t *object);

/* The unit in which Avro stores a time. It has no time of day in nanoseconds. */
static inline int32_t lr_avro_ticks(const lr_schema *schema)
{
    const bool is_too_fine = schema->kind == LR_SCHEMA_TIME && schema->ticks > LR_MICROS_PER_SECOND;
    return is_too_fine ? LR_MICROS_PER_SECOND : schema->ticks;
}

/* NULL for an enum and for what has parts. */
const lr_avro_type *lr_avro_type_of(const lr_schema *schema);

/* Reads a container file's own schema, which only Avro's reader may be given. A decimal that is not
 * valid is bytes, as the specification asks. A fixed `uuid` is a string and a `duration` an
 * interval, both with `is_fixed`. */
lr_status lr_schema_parse_avro_file(lr_arena *arena, lr_text json, const lr_schema **out,
                                    lr_fault *fault);
