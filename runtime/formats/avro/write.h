/* Writing Avro's object container files: a header, then blocks of rows that each end in a marker.
 */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"
#include "runtime/formats/avro/container.h"

/* `schema` is JSON. */
void lr_avro_put_header(lr_text schema, const char *codec, lr_text marker, lr_buffer *out);

/* That of an uncompressed file. The form is one of Avro's two. */
lr_status lr_avro_write_header(const lr_schema *record, lr_schema_form form, lr_text marker,
                               lr_buffer *out);

/* What goes before a block's rows. */
void lr_avro_open_block(size_t row_count, size_t byte_count, lr_buffer *out);

/* The row is already fitted to the record. A time is rounded down to its field's unit. Rejects a
 * decimal that would lose a digit, a time out of its field's range, and a required column that was
 * left to its default. */
lr_status lr_avro_write_row(lr_context *cx, const lr_schema *record, const lr_row *row,
                            lr_buffer *out);
