/* One element of a Parquet file's schema. The footer lists them depth first, from the root. */
#pragma once

#include "runtime/formats/parquet/thrift.h"

/* The first three enums have the format's own numbers, as far as it has them. */
typedef enum lr_parquet_physical {
    LR_PARQUET_BOOLEAN,
    LR_PARQUET_INT32,
    LR_PARQUET_INT64,
    LR_PARQUET_INT96,
    LR_PARQUET_FLOAT,
    LR_PARQUET_DOUBLE,
    LR_PARQUET_BYTES,
    LR_PARQUET_FIXED_BYTES,
    LR_PARQUET_GROUP,
} lr_parquet_physical;

typedef enum lr_parquet_repetition {
    LR_PARQUET_REQUIRED,
    LR_PARQUET_OPTIONAL,
    LR_PARQUET_REPEATED,
} lr_parquet_repetition;

/* What the stored values mean. */
typedef enum lr_parquet_logical {
    LR_PARQUET_PLAIN,
    LR_PARQUET_STRING,
    LR_PARQUET_MAP,
    LR_PARQUET_LIST,
    LR_PARQUET_ENUM,
    LR_PARQUET_DECIMAL,
    LR_PARQUET_DATE,
    LR_PARQUET_TIME,
    LR_PARQUET_TIMESTAMP,
    LR_PARQUET_INTERVAL,
    LR_PARQUET_UNSIGNED, /* an integer of 32 or 64 bits; any other needs no more than its storage */
    LR_PARQUET_NULL,
    LR_PARQUET_JSON,
    LR_PARQUET_BSON,
    LR_PARQUET_UUID,
    LR_PARQUET_FLOAT16,
    LR_PARQUET_LOGICAL_COUNT,
} lr_parquet_logical;

typedef struct lr_parquet_element {
    lr_text name;
    lr_parquet_physical physical;
    lr_parquet_repetition repetition;
    lr_parquet_logical logical;
    int32_t child_count; /* of a group */
    int32_t size;        /* of fixed bytes */
    int32_t precision;   /* of a decimal */
    int32_t scale;
    int32_t ticks; /* a second's worth, of a time or a timestamp */
    bool is_utc;   /* of a timestamp */
} lr_parquet_element;

/* Takes the next from a footer's list, or gives false if there is none or it is damaged. A logical
 * type that lariat does not know is read as plain, as the format asks. */
bool lr_parquet_next_element(lr_thrift_value *list, lr_parquet_element *out);

/* A list of elements that is being written. */
typedef struct lr_parquet_elements {
    lr_buffer bytes;
    uint32_t count;
    uint32_t leaf_count;
} lr_parquet_elements;

void lr_parquet_add_element(lr_parquet_elements *elements, const lr_parquet_element *element);
