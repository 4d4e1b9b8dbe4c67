/* Values as a CDAP record stores them. A date is its days since 1970, a time or a timestamp is a
 * count of its type's ticks, a datetime is ISO 8601 text, and a decimal is the bytes of its
 * unscaled value. Every other value is stored as it is. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

/* Makes a value plain, and then replaces it with what is stored. It does not look inside
 * containers. The type may be a union. If it is NULL or does not describe the value, times are in
 * microseconds and a decimal keeps its own scale. */
lr_status lr_to_stored(lr_context *cx, const lr_schema *declared, lr_value *value);

/* The reverse, for a type that is not a union and a value of its lr_schema_stored_type. */
lr_status lr_from_stored(lr_context *cx, const lr_schema *type, lr_value *value);
