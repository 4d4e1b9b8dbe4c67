#include "server/sorted_map.h"

#include <stdlib.h>
#include <string.h>

/* Of the first item that does not come before the name. */
static size_t position_of(const lr_roster *roster, const char *name)
{
    size_t low = 0;
    for (size_t high = roster->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(roster->items[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *lr_roster_find(const lr_roster *roster, const char *name)
{
    const size_t at = position_of(roster, name);
    return at < roster->count && strcmp(roster->items[at], name) == 0 ? roster->items[at] : NULL;
}

lr_status lr_roster_add(lr_roster *roster, void *item)
{
    const size_t at = position_of(roster, item);
    void **items = reallocarray(roster->items, roster->count + 1, sizeof *items);
    if (!items)
        return LR_NOMEM;
    memmove(items + at + 1, items + at, (roster->count++ - at) * sizeof *items);
    items[at] = item;
    roster->items = items;
    return LR_OK;
}

void lr_roster_remove(lr_roster *roster, const void *item)
{
    const size_t at = position_of(roster, item);
    memmove(roster->items + at, roster->items + at + 1, (--roster->count - at) * sizeof(void *));
}
