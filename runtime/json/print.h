/* Writing compact JSON. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/json/tree.h"

/* Ways in which Wrangler's writers differ from the plainest JSON. */
typedef enum lr_json_style {
    LR_JSON_PLAIN = 0,
    LR_JSON_ESCAPE_SEPARATORS = 1, /* U+2028 and U+2029 */
    LR_JSON_ESCAPE_HTML = 2,       /* < > & = ' */
    LR_JSON_OMIT_NULL_MEMBERS = 4,
} lr_json_style;

/* `style` is a set of lr_json_style. */
void lr_json_write_string(const lr_context *cx, lr_text text, uint32_t style, lr_buffer *out);
void lr_json_write(const lr_context *cx, const lr_json *node, uint32_t style, lr_buffer *out);

/* Any value, lazy or not, as `--to jsonl` writes it: times as ISO 8601, bytes as base64, NaN and
 * the infinities as strings, records and maps as objects. */
lr_status lr_json_write_value(lr_context *cx, lr_value value, lr_buffer *out);

/* A row as an object, in column order and without a line end. */
lr_status lr_json_write_row(lr_context *cx, const lr_row *row, lr_buffer *out);

/* The text of a value, as Java's `toString` gives it: null is `null`, a JSON string keeps its
 * quotes, bytes are read as UTF-8, a record is JSON. The first borrows a string's own bytes. */
lr_status lr_value_text(lr_context *cx, lr_value value, lr_text *out);
lr_status lr_value_write_text(lr_context *cx, lr_value value, lr_buffer *out);

/* For messages: the type and the start of the text, as in "the long `42`", "null", "JSON null". */
const char *lr_value_describe(lr_context *cx, lr_value value);
