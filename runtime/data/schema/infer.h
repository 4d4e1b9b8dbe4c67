/* Working out a schema that some rows fit. Every field is nullable. Types that differ widen to a
 * number that holds both, or else to a string, which is also what a column of nulls becomes. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

typedef struct lr_schema_inference lr_schema_inference;

lr_schema_inference *lr_schema_inference_new(void);
void lr_schema_inference_free(lr_schema_inference *inference);

/* Rejects a row that would take the schema past the limit on columns. */
lr_status lr_schema_inference_add(lr_schema_inference *inference, lr_context *cx,
                                  const lr_row *row);

/* The record lasts as long as the inference. */
lr_status lr_schema_inference_result(lr_schema_inference *inference, const lr_schema **out);
