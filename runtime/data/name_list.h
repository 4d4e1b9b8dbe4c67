/* A list of column names that can be searched and changed at a cost that hardly depends on its
 * width. Each entry has an id, which it keeps while others come and go. Ids rise from the first
 * slot to the last, so a hash index can hold ids, and a binary search turns one into a slot.
 * A zeroed list is empty. */
#pragma once

#include "runtime/base/hash_map.h"

typedef struct lr_name {
    lr_text text;         /* with a NUL after it */
    uint64_t hash;        /* of the exact text */
    uint64_t folded_hash; /* the same for names that differ only in case */
} lr_name;

enum {
    LR_MISSING = -1,
    LR_WIDE = 128, /* past this many names, going through them all is worth avoiding */
};

/* Compares character by character, with Unicode's one-to-one case mappings. */
bool lr_text_equal_ignoring_case(lr_text a, lr_text b);
bool lr_text_starts_ignoring_case(lr_text text, lr_text prefix);
uint64_t lr_folded_hash(lr_text text, uint64_t seed);

/* The first of the names that matches ignoring case, or LR_MISSING. */
int32_t lr_names_find(const lr_name *const *names, uint32_t count, const lr_name *name);

typedef struct lr_name_list {
    const lr_name **names;
    uint32_t *ids;
    uint32_t width;
    uint32_t next_id;
    size_t skipped; /* entries of storage before the first, which removals have left */
    size_t capacity;
    lr_hash_map index; /* ids by folded hash, some of them out of date; empty until it pays */
    uint32_t searches; /* without the index */
} lr_name_list;

void lr_name_list_release(lr_name_list *list);

/* Nothing else here can fail, as long as the list stays within a width that was reserved. */
lr_status lr_name_list_reserve(lr_name_list *list, size_t width);

/* Starts afresh, with each entry's slot as its id. */
void lr_name_list_assign(lr_name_list *list, const lr_name *const *names, uint32_t count);

/* As lr_names_find. */
int32_t lr_name_list_find(lr_name_list *list, const lr_name *name);

/* How many entries have a lower id. That is the slot of the entry with this id, if there is one. */
uint32_t lr_name_list_rank(const lr_name_list *list, uint32_t id);

void lr_name_list_rename(lr_name_list *list, uint32_t slot, const lr_name *name);
void lr_name_list_append(lr_name_list *list, const lr_name *name);

/* The slots are in rising order. */
void lr_name_list_remove(lr_name_list *list, const uint32_t *slots, uint32_t count);

/* Removes the items at some rising slots from any array, by moving the others towards its start. If
 * `may_move_up`, they go towards its end when that moves fewer. Gives the slot where it now starts.
 */
uint32_t lr_close_gaps(void *items, size_t item_size, uint32_t width, const uint32_t *slots,
                       uint32_t count, bool may_move_up);
