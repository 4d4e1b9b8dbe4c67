/* One type for the values of two, as when the files of an input differ. */
#pragma once

#include "runtime/data/schema/schema.h"

/* Records get the fields of both, and numbers and times the digits of both. Types that have nothing
 * in common become a string. The result is wholly in the arena, so widening a type with itself
 * copies it. NULL when memory runs out. */
const lr_schema *lr_schema_widen(lr_arena *arena, const lr_schema *a, const lr_schema *b);
