/* An entry is its value, the length of its key, and the key. The index is searched linearly from
 * the place that the hash gives, and is at most three quarters full. */
#include "runtime/engine/operators/key_table.h"

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "runtime/engine/operators/key.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16, SMALL_CAPACITY = 4096 };

typedef struct lr_key_slot {
    uint64_t hash;
    char *entry; /* NULL if the slot is free */
} lr_key_slot;

lr_text lr_key_table_key_of(const lr_key_table *table, const void *value)
{
    const char *length = (const char *)value + table->value_size;
    return (lr_text){ length + sizeof(uint32_t), lr_load32(length) };
}

/* `word_size` is 2, 4 or 8 if two such words cover the key, and otherwise 0. */
static LR_ALWAYS_INLINE bool is_same_key(lr_text a, lr_text b, size_t word_size)
{
    const size_t last = b.length - word_size;
    return word_size == 0 ? lr_text_equal(a, b)
                          : a.length == b.length && memcmp(a.data, b.data, word_size) == 0 &&
                                memcmp(a.data + last, b.data + last, word_size) == 0;
}

static LR_ALWAYS_INLINE void *search(const lr_key_table *table, lr_text key, size_t word_size)
{
    const uint64_t hash = lr_hash_text(key, table->seed);
    for (size_t at = hash;; at++) {
        const lr_key_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->entry || (slot->hash == hash &&
                             is_same_key(lr_key_table_key_of(table, slot->entry), key, word_size)))
            return slot->entry;
    }
}

static __attribute__((noinline)) void *search_for_any(const lr_key_table *table, lr_text key)
{
    return search(table, key, 0);
}

/* Most keys are a word or two, and the search is compiled apart for those. */
void *lr_key_table_find(const lr_key_table *table, lr_text key)
{
    if (table->count == 0)
        return NULL;
    if (key.length < sizeof(uint16_t) || key.length > 2 * sizeof(uint64_t))
        return search_for_any(table, key);
    return key.length < sizeof(uint32_t)   ? search(table, key, sizeof(uint16_t))
           : key.length < sizeof(uint64_t) ? search(table, key, sizeof(uint32_t))
                                           : search(table, key, sizeof(uint64_t));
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
    /* A small table can afford the room that spares most searches a second slot. */
    return table->count >= table->capacity / 4 * (table->capacity < SMALL_CAPACITY ? 1 : 3);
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
