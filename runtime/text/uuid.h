/* Random identifiers. */
#pragma once

#include "runtime/data/value.h"

/* A version 4 UUID, as a string in lower case. */
lr_status lr_random_uuid(lr_context *cx, lr_value *out);
