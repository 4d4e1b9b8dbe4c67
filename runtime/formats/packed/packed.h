/* Any row or value as bytes that belong to no thread and no record, and back again without loss.
 * Operators keep rows in this form, in memory and on disk. Checkpoints store it, so a type's form
 * must never change.
 *
 * A row is the length of its header, the header, and then a value for each name. The header is the
 * number of names and the names. A value is its lr_type in one byte, and then its parts. Counts and
 * integers are varints, and a text is its length and its bytes. */
#pragma once

#include "runtime/data/row.h"

/* These append. The row's shape must be flat, and its cells may be lazy. */
lr_status lr_pack_row(lr_context *cx, const lr_row *row, lr_buffer *out);
lr_status lr_pack_value(lr_context *cx, lr_value value, lr_buffer *out);

/* For a row whose values are appended one by one. */
void lr_pack_header(const lr_text *names, uint32_t count, lr_buffer *out);

/* The results borrow from the bytes, and may be lazy. Bytes that end too soon are rejected, but
 * nothing else is checked. The second moves `rest` past the value. */
lr_status lr_unpack_row(lr_context *cx, lr_text packed, lr_row *out);
lr_status lr_unpack_value(lr_context *cx, lr_text *rest, lr_value *out);

/* Values that were packed one after another. If the bytes hold fewer, the rest are null. */
lr_status lr_unpack_values(lr_context *cx, lr_text packed, uint32_t count, lr_value *out);
