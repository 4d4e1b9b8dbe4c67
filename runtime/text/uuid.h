/* Universally unique identifiers. */
#pragma once

#include "runtime/data/value.h"

enum { LR_UUID_BYTES = 16 };

/* A UUID as a string in lower case. */
lr_status lr_uuid_text(lr_context *cx, const char bytes[LR_UUID_BYTES], lr_value *out);

/* The same for a new one of version 4. */
lr_status lr_random_uuid(lr_context *cx, lr_value *out);
