/* CDAP's JSON for a record: compact, in the schema's order, with nulls written. Each value appears
 * as it is stored (see stored.h), bytes are arrays of signed numbers, and a float is widened to a
 * double. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

/* Without a schema, the row's own columns are written. NaN and the infinities reject, unless
 * `is_javascript`, which writes them as the bare words that an object literal may hold. */
lr_status lr_stored_json_write(lr_context *cx, const lr_schema *record, const lr_row *row,
                               bool is_javascript, lr_buffer *out);

/* Reads valid UTF-8 text as a row that fits the record. Keys match fields in any case, and unknown
 * ones are skipped. A union takes only the kinds of JSON value that its branches are written as;
 * any other field converts between numbers and strings. Rejects with the name of the field. */
lr_status lr_stored_json_read(lr_context *cx, const lr_schema *record, lr_text text, lr_row *out);

/* The same for one value of any type, which is JSON or lazy, or a scalar that came from JSON. */
lr_status lr_stored_json_read_value(lr_context *cx, const lr_schema *declared, lr_value *value);
