/* Bounds on what a run may reach, for addresses that are only known once it is under way. */
#pragma once

#include "runtime/base/arena.h"

typedef enum lr_reach {
    LR_REACH_USE,    /* reading, or adding to what is there */
    LR_REACH_REMOVE, /* deleting or moving, which for a folder takes all that is in it */
    LR_REACH_WEB,    /* sending a request to an HTTP URL */
} lr_reach;

/* A zeroed guard allows everything. */
typedef struct lr_guard {
    lr_status (*confine)(const void *user, lr_arena *arena, const char *address, lr_reach reach,
                         const char **out, lr_fault *fault);
    const void *user;
} lr_guard;

/* Gives the address to use, or LR_FORBIDDEN. */
static inline lr_status lr_guard_confine(const lr_guard *guard, lr_arena *arena,
                                         const char *address, lr_reach reach, const char **out,
                                         lr_fault *fault)
{
    *out = address;
    return guard->confine ? guard->confine(guard->user, arena, address, reach, out, fault) : LR_OK;
}
