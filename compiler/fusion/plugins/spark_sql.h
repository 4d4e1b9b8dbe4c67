/* Translates a condition from Spark's SQL to DuckDB's. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/schema/schema.h"

/* A table that the condition may name. */
typedef struct lr_spark_table {
    lr_text name;
    const lr_schema *schema;
    const char *prefix; /* the translation calls its Nth column this, followed by N */

    /* The translation fills these in: the fields that it reads, and their types in DuckDB. */
    LR_VECTOR(lr_text) columns;
    LR_VECTOR(const char *) types;
} lr_spark_table;

/* Gives LR_INVALID with the cause for anything but a condition over the tables' columns. */
lr_status lr_translate_spark_sql(lr_arena *arena, lr_text text, lr_spark_table *tables,
                                 uint32_t table_count, const char **out, lr_fault *fault);
