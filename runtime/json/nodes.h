/* Between values and JSON nodes. */
#pragma once

#include "runtime/json/tree.h"

/* A string, number or boolean. */
static inline bool lr_json_is_primitive(const lr_json *node)
{
    return node->kind != LR_JSON_NULL && node->kind != LR_JSON_ARRAY &&
           node->kind != LR_JSON_OBJECT;
}

/* A copy of the node that lasts as long as the record, and the same as a value. */
lr_status lr_json_keep(lr_context *cx, lr_json node, const lr_json **out);
lr_status lr_json_keep_value(lr_context *cx, lr_json node, lr_value *out);

/* Any value, lazy or not: times as ISO 8601, bytes as signed numbers, records and maps as objects.
 * Rejects NaN and the infinities. */
lr_status lr_json_of_value(lr_context *cx, lr_value value, lr_json *out);

/* The text that write-as-json-map gives for any such value. */
lr_status lr_json_map_write(lr_context *cx, lr_value value, lr_buffer *out);

/* The node of a JSON value, or of a string that holds JSON, read leniently. */
lr_status lr_json_document_of(lr_context *cx, lr_value json_or_string, const lr_json **out);

/* For JSON that was put together from other JSON. Its parts may be shared, so a small value can
 * stand for a vast tree. This rejects one that is too deep or too large to be written out. */
lr_status lr_json_check_size(lr_context *cx, const lr_json *node);
