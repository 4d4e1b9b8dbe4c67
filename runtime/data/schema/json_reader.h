/* What the readers of Avro's and BigQuery's JSON share. */
#pragma once

#include "runtime/data/schema/schema.h"

#include <jansson.h>

typedef struct lr_schema_reading {
    lr_arena *arena;
    lr_fault *fault;
    const char *field; /* the one being read, for messages */
    json_t *numbers;   /* for each full name, its place in `named` */
    const lr_schema **named;
    uint32_t named_capacity;
    bool is_of_file; /* see lr_schema_parse_avro_file */
} lr_schema_reading;

/* Gives LR_INVALID, naming the field. */
lr_status lr_schema_refuse(lr_schema_reading *reading, const char *format, ...) LR_PRINTF(2, 3);

/* NULL unless the object has such a string. */
const char *lr_schema_attribute(const json_t *object, const char *key);

typedef lr_status lr_field_reader(lr_schema_reading *reading, const json_t *field,
                                  const char *space, const lr_schema **out);

/* Fills a record from a list of objects that each have a name. */
lr_status lr_schema_read_fields(lr_schema_reading *reading, const json_t *list, const char *space,
                                lr_field_reader *read_type, lr_schema *record);

lr_status lr_schema_set_digits(lr_schema_reading *reading, int64_t precision, int64_t scale,
                               lr_schema *decimal);

/* `space` is the namespace around the type, or "". */
lr_status lr_schema_read_avro(lr_schema_reading *reading, const json_t *type, const char *space,
                              const lr_schema **out);
lr_status lr_schema_read_bigquery(lr_schema_reading *reading, const json_t *fields,
                                  const lr_schema **out);
