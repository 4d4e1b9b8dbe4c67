#include "runtime/base/vector.h"

enum { MIN_CAPACITY = 4 };

lr_status lr_vector_grow(lr_arena *arena, void *items, size_t count, uint32_t *capacity,
                         size_t item_size)
{
    const size_t wanted = count < MIN_CAPACITY ? MIN_CAPACITY : 2 * count;
    void *larger = wanted <= UINT32_MAX ? lr_arena_alloc(arena, wanted * item_size) : NULL;
    if (!larger)
        return LR_NOMEM;
    const void *old = NULL;
    memcpy(&old, items, sizeof old);
    if (count > 0)
        memcpy(larger, old, count * item_size);
    memcpy(items, &larger, sizeof larger);
    *capacity = (uint32_t)wanted;
    return LR_OK;
}
