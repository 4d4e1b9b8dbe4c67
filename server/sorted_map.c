#include "server/sorted_map.h"

#include <stdlib.h>
#include <string.h>

/* The position of the first item that does not come before the name. */
static size_t position_of(const lr_sorted_map *sorted_map, const char *name)
{
    size_t low = 0;
    for (size_t high = sorted_map->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(sorted_map->items[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *lr_sorted_map_find(const lr_sorted_map *sorted_map, const char *name)
{
    const size_t at = position_of(sorted_map, name);
    return at < sorted_map->count && strcmp(sorted_map->items[at], name) == 0
               ? sorted_map->items[at]
               : NULL;
}

lr_status lr_sorted_map_add(lr_sorted_map *sorted_map, void *item)
{
    const size_t at = position_of(sorted_map, item);
    void **items = reallocarray(sorted_map->items, sorted_map->count + 1, sizeof *items);
    if (!items)
        return LR_NOMEM;
    memmove(items + at + 1, items + at, (sorted_map->count++ - at) * sizeof *items);
    items[at] = item;
    sorted_map->items = items;
    return LR_OK;
}

void lr_sorted_map_remove(lr_sorted_map *sorted_map, const void *item)
{
    const size_t at = position_of(sorted_map, item);
    memmove(sorted_map->items + at, sorted_map->items + at + 1,
            (--sorted_map->count - at) * sizeof(void *));
}
