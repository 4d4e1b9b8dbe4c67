/* The form that asks Google's token service for an access token, made from a credentials file. */
#pragma once

#include "runtime/base/buffer.h"

#include <jansson.h>

#define LR_TOKEN_SERVICE "https://oauth2.googleapis.com/token"

/* Gives LR_IO if the file is of a kind that is not handled, or lacks something. */
lr_status lr_grant_write(const json_t *file, lr_buffer *form, lr_fault *fault);
