/* The nearest name that a format allows. Each gives NULL when memory runs out. */
#pragma once

#include "runtime/base/arena.h"

/* A character that is neither a letter nor a digit becomes `_`. */
const char *lr_bigquery_column_name(lr_arena *arena, lr_text name);

/* The same in ASCII: `Größe` becomes `Grosse`, and `品` becomes `_x54C1`. A type's keeps its dots.
 */
const char *lr_avro_field_name(lr_arena *arena, lr_text name);
const char *lr_avro_type_name(lr_arena *arena, lr_text name);
