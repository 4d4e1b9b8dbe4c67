/* Which branch of a union a value belongs to. */
#pragma once

#include "runtime/data/schema/schema.h"

/* The value must be plain (see view.h). Gives the first branch of the value's own type; or else the
 * first of its family, such as any number for a number; or else NULL. Records are told apart by the
 * names of their fields. */
const lr_field *lr_union_branch(const lr_schema *choice, lr_value value);

/* The same as a type, and lr_schema_plain if there is no such branch or no union. */
const lr_schema *lr_schema_for_value(const lr_schema *declared, lr_value value);
