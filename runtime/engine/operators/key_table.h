/* A hash table from keys to values of one size, which knows how much memory it holds. Nothing is
 * ever removed, and an entry never moves. Threads may share a table that is no longer added to. */
#pragma once

#include "runtime/base/arena.h"

typedef struct lr_key_table {
    size_t value_size; /* may be 0; the rest starts as zero */
    lr_arena arena;    /* holds the entries, and whatever else the owner wants counted */
    struct lr_key_slot *slots;
    size_t count;
    size_t capacity; /* a power of two */
    uint64_t seed;
} lr_key_table;

/* The key's value, or NULL. */
void *lr_key_table_find(const lr_key_table *table, lr_text key);

/* Adds a copy of a key that is not there yet, and gives its zeroed value, or NULL. */
void *lr_key_table_add(lr_key_table *table, lr_text key);

lr_text lr_key_table_key_of(const lr_key_table *table, const void *value);

/* In bytes, with what the next growth of the index would take for a moment. */
size_t lr_key_table_memory(const lr_key_table *table);

/* Puts the entries in the order of their keys, after which they can only be read by number. */
void lr_key_table_sort(lr_key_table *table);
void *lr_key_table_sorted_value(const lr_key_table *table, size_t number);

/* Leaves it empty and ready for use. */
void lr_key_table_release(lr_key_table *table);
