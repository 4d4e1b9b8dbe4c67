/* The options for reading input, as a request's query and a JSON object spell them. */
#pragma once

#include "runtime/formats/read_options.h"
#include "server/http.h"

/* The options borrow from the request or the object. Each gives LR_USAGE for a bad value. */
lr_status lr_read_options_from_query(const lr_request *request, lr_read_options *out,
                                     lr_fault *fault);

/* A member's key has `_` where the option's name has `-`. Other members are passed over. */
lr_status lr_read_options_from_object(json_t *object, lr_arena *arena, lr_read_options *out,
                                      lr_fault *fault);

bool lr_is_read_option_key(const char *key);
