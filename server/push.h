/* The body of a Pub/Sub push request. */
#pragma once

#include "runtime/formats/batch.h"

#include <jansson.h>

/* The record borrows from the arena and the body. Gives LR_USAGE if that holds no message. */
lr_status lr_push_read(lr_arena *arena, const json_t *body, lr_record *out, lr_fault *fault);
