/* Reads the input that a `join` names into its table. */
#pragma once

#include "runtime/engine/operators/join_lookup.h"

typedef struct lr_join_resource {
    lr_join_lookup lookup;
    LR_VECTOR(lr_types) types; /* that each of the lookup's `columns` holds */
} lr_join_resource;

/* Fills in a resource whose lookup has its name and keys, and has it released with the context's
 * arena. Any status but LR_OK and LR_NOMEM leaves the cause in the context. */
lr_status lr_join_resource_read(lr_context *cx, const lr_resource *input,
                                lr_join_resource *resource);
