/* Building JSON objects from formats in which a name may repeat. */
#pragma once

#include "runtime/json/tree.h"

/* The members of every object that is still open, innermost last. Only `cx` needs setting. */
typedef struct lr_members {
    lr_context *cx;
    lr_json_member *stack;
    size_t count;
    uint32_t capacity;
} lr_members;

lr_status lr_members_push(lr_members *members, lr_text key, lr_json value);

/* Pops all from `start` on into an object. The values of a repeated name become an array. */
lr_status lr_members_close(lr_members *members, size_t start, lr_json *out);
