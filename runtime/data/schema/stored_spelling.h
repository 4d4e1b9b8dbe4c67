/* The forms in which JSON files hold the types that JSON lacks. */
#pragma once

#include "runtime/data/schema/schema.h"

/* Reads a plain value as the type if it is in that type's stored form, and else leaves it alone. A
 * date or a time may be the number that Avro stores. Bytes may be base64, and they and a decimal
 * may be a list of bytes. Any number is rounded to a float or a double. */
lr_status lr_read_stored_spelling(lr_context *cx, const lr_schema *type, lr_value *value);
