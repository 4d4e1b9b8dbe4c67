/* An entry is its value, the length of its key, and the key. The index is searched linearly from
 * the place that the hash gives, and is at most three quarters full. */
#include "runtime/engine/operators/key_table.h"

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "runtime/engine/operators/key.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

typedef struct lr_key_slot {
    uint64_t hash;
    char *entry; /* NULL if the slot is free */
} lr_key_slot;

lr_text lr_key_table_key_of(const lr_key_table *table, const void *value)
{
    const char *length = (const char *)value + table->value_size;
    return (lr_text){ length + sizeof(uint32_t), lr_load32(length) };
}

void *lr_key_table_find(const lr_key_table *table, lr_text key)
{
    if (table->count == 0)
        return NULL;
    const uint64_t hash = lr_hash_text(key, table->seed);
    for (size_t at = hash;; at++) {
        const lr_key_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->entry ||
            (slot->hash == hash && lr_text_equal(lr_key_table_key_of(table, slot->entry), key)))
            return slot->entry;
    }
}

static void place(lr_key_slot *slots, size_t capacity, lr_key_slot slot)
{
    size_t at = slot.hash & (capacity - 1);
    while (slots[at].entry)
        at = (at + 1) & (capacity - 1);
    slots[at] = slot;
}

static bool is_full(const lr_key_table *table)
{
    return table->count >= table->capacity / 4 * 3;
}

static bool grow(lr_key_table *table)
{
    const size_t capacity = table->capacity > 0 ? 2 * table->capacity : FIRST_CAPACITY;
    lr_key_slot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    /* Keys come from the input, which must not be able to choose some that collide. */
    if (table->capacity == 0)
        table->seed = lr_hash_mix((uintptr_t)slots, (uint64_t)lr_monotonic_ns());
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].entry)
            place(slots, capacity, table->slots[i]);
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

void *lr_key_table_add(lr_key_table *table, lr_text key)
{
    const uint32_t length = (uint32_t)key.length;
    if (length != key.length || (is_full(table) && !grow(table)))
        return NULL;
    char *entry = lr_arena_alloc(&table->arena, table->value_size + sizeof length + length);
    if (!entry)
        return NULL;
    memset(entry, 0, table->value_size);
    memcpy(entry + table->value_size, &length, sizeof length);
    if (length > 0)
        memcpy(entry + table->value_size + sizeof length, key.data, length);
    place(table->slots, table->capacity, (lr_key_slot){ lr_hash_text(key, table->seed), entry });
    table->count++;
    return entry;
}

size_t lr_key_table_memory(const lr_key_table *table)
{
    return lr_arena_used(&table->arena) +
           (is_full(table) ? 3 : 1) * table->capacity * sizeof(lr_key_slot);
}

static int compare_slots(const void *left, const void *right, void *table)
{
    const lr_key_slot *a = left;
    const lr_key_slot *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return lr_key_compare(lr_key_table_key_of(table, a->entry),
                          lr_key_table_key_of(table, b->entry));
}

void lr_key_table_sort(lr_key_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->capacity; i++) {
        char *entry = table->slots[i].entry;
        if (!entry)
            continue;
        /* The start of the key takes the hash's place, which spares most comparisons a cache miss.
         */
        const lr_text key = lr_key_table_key_of(table, entry);
        uint64_t start = 0;
        memcpy(&start, key.data, key.length < sizeof start ? key.length : sizeof start);
        table->slots[count++] = (lr_key_slot){ __builtin_bswap64(start), entry };
    }
    if (count > 0)
        qsort_r(table->slots, count, sizeof *table->slots, compare_slots, table);
}

void *lr_key_table_sorted_value(const lr_key_table *table, size_t number)
{
    return table->slots[number].entry;
}

void lr_key_table_release(lr_key_table *table)
{
    free(table->slots);
    lr_arena_release(&table->arena);
    *table = (lr_key_table){ table->value_size };
}
