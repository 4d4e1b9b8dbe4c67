/* Things in order of name. Each is a struct that starts with its name, as an array. */
#pragma once

#include "runtime/base/status.h"

#include <stddef.h>

/* A zeroed one is empty. */
typedef struct lr_sorted_map {
    void **items;
    size_t count;
} lr_sorted_map;

/* NULL if there is none. */
void *lr_sorted_map_find(const lr_sorted_map *sorted_map, const char *name);

lr_status lr_sorted_map_add(lr_sorted_map *sorted_map, void *item);
void lr_sorted_map_remove(lr_sorted_map *sorted_map, const void *item);
