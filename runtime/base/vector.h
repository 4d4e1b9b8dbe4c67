/* An array that grows at its end, in an arena. A zeroed vector is empty. */
#pragma once

#include "runtime/base/arena.h"

#define LR_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* Copies the items to an array with room for more than `count`. `items` is the address of the
 * pointer to them. Both it and the capacity are left as they were if memory runs out. */
lr_status lr_vector_grow(lr_arena *arena, void *items, size_t count, uint32_t *capacity,
                         size_t item_size);

/* These two are for an array whose items, count and capacity are kept apart. One makes room for
 * another item and the other appends one; each gives LR_OK or LR_NOMEM. An array that came from
 * elsewhere has a capacity of 0, and so is copied before it is added to. */
#define LR_RESERVE(arena, items, count, capacity)                                                  \
    ((count) < (capacity)                                                                          \
         ? LR_OK                                                                                   \
         : lr_vector_grow((arena), &(items), (count), &(capacity), sizeof *(items)))
#define LR_APPEND(arena, items, count, capacity, ...)                                              \
    (LR_RESERVE(arena, items, count, capacity) == LR_OK                                            \
         ? ((items)[(count)] = __VA_ARGS__, (count)++, LR_OK)                                      \
         : LR_NOMEM)

#define LR_PUSH(arena, vector, ...)                                                                \
    LR_APPEND(arena, (vector).items, (vector).count, (vector).capacity, __VA_ARGS__)
