/* Things in order of name. Each is a struct that starts with its name, as an array. */
#ifndef LR_SERVER_SORTED_MAP_H
#define LR_SERVER_SORTED_MAP_H

#include "runtime/base/status.h"

#include <stddef.h>

/* A zeroed one is empty. */
typedef struct lr_roster {
    void **items;
    size_t count;
} lr_roster;

/* NULL if there is none. */
void *lr_roster_find(const lr_roster *roster, const char *name);

lr_status lr_roster_add(lr_roster *roster, void *item);
void lr_roster_remove(lr_roster *roster, const void *item);

#endif
