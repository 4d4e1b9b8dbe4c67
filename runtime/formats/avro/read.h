/* Reading Avro data. An enum is a string and a union is its branch. Values may borrow from the
 * input and from the schema. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"
#include "runtime/json/tree.h"

/* Takes one datum in the binary encoding from the front of `rest`. A value keeps the type that it
 * is stored as, whatever its logical type. */
lr_status lr_avro_read(lr_context *cx, const lr_schema *type, lr_text *rest, lr_value *out);

/* Reads a record into a cell for each field, with logical types. A nested record's names are its
 * fields' columns. It rejects with the first bad value's field, but reads on as far as it can and
 * leaves such values as text, because an error record shows the cells. */
lr_status lr_avro_read_typed(lr_context *cx, const lr_schema *record, lr_text datum,
                             lr_value *cells);

/* One datum in the JSON encoding, where a union is null or an object that names its branch. */
lr_status lr_avro_read_json(lr_context *cx, const lr_schema *type, const lr_json *datum,
                            lr_value *out);

/* A duration's twelve bytes, which are months, days and milliseconds, in ISO 8601's spelling. */
lr_status lr_avro_duration_text(lr_context *cx, const char *bytes, lr_value *out);

/* A row with a record's names and room for its values, which the caller sets. */
lr_status lr_avro_new_record(lr_context *cx, const lr_schema *record, lr_value **cells,
                             lr_value *out);
