/* The arrays, sets and maps that expressions make, read and change. An expression that changes any
 * works on its own copies of the row's, so a value in a row stays as it is. */
#pragma once

#include "runtime/data/value.h"

/* Copies the items; a map's are keys and values by turns. A set drops repeats, and a map keeps the
 * last value of a repeated key. */
lr_status lr_collection_make(lr_context *cx, lr_type type, const lr_value *items, uint32_t count,
                             lr_value *out);

/* Replaces a collection with a copy that shares no collection with it. */
lr_status lr_collection_detach(lr_context *cx, lr_value *value);

/* Rejects what cannot be kept in a row or a collection: an LR_OBJECT, or a collection that holds
 * itself or is nested past the limit. */
lr_status lr_check_storable(lr_context *cx, lr_value value);

/* Gives `fallback` if the map lacks the key. */
lr_status lr_map_get(lr_context *cx, lr_value map, lr_value key, lr_value fallback, lr_value *out);

/* Of a sequence or a JSON array. Rejects a position that is out of range. */
lr_status lr_element_at(lr_context *cx, lr_value sequence, lr_value position, lr_value *out);

/* `target[key] = value`, on a map, an array or a list. */
lr_status lr_collection_put(lr_context *cx, lr_value target, lr_value key, lr_value value);

/* What `for` visits: the items of a sequence or a JSON array, or a map's values. False at the end.
 */
bool lr_collection_item(lr_value collection, uint64_t position, lr_value *out);
