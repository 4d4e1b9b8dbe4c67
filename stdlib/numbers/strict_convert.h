/* The conversions of `set-type` under `#pragma strict;`. */
#pragma once

#include "runtime/data/schema/convert.h"

/* As lr_convert, but rejects a value that it would have to cut, guess at or read only in part. A
 * string must not be blank, and must be trimmed unless it is to be a string or bytes. */
lr_status lr_convert_strictly(lr_context *cx, lr_type to, lr_value *value);
