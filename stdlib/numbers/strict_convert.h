/* The conversions of `set-type` under `#pragma strict;`. */
#pragma once

#include "runtime/data/schema/convert.h"

/* As lr_converter_to, but the converter rejects a value that it would have to cut, guess at or read
 * only in part. Strings must be trimmed, unless the type is string or bytes. */
lr_converter *lr_strict_converter_to(lr_type type);
