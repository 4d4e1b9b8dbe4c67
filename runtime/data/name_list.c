#include "runtime/data/name_list.h"

#include "runtime/text/utf8.h"

#include <stdlib.h>
#include <unicode/uchar.h>

/* Building the index costs about as much as this many searches without it. */
enum { SEARCHES_BEFORE_INDEXING = 16 };

static uint32_t next_folded(lr_text text, size_t *at)
{
    const uint8_t first = (uint8_t)text.data[*at];
    if (first < 0x80) {
        ++*at;
        return first >= 'A' && first <= 'Z' ? first | 0x20U : first;
    }
    UChar32 code_point = 0;
    U8_NEXT_OR_FFFD(text.data, *at, text.length, code_point);
    return (uint32_t)u_tolower(u_toupper(code_point));
}

bool lr_text_equal_ignoring_case(lr_text a, lr_text b)
{
    size_t in_a = 0;
    size_t in_b = 0;
    while (in_a < a.length && in_b < b.length)
        if (next_folded(a, &in_a) != next_folded(b, &in_b))
            return false;
    return in_a == a.length && in_b == b.length;
}

bool lr_text_starts_ignoring_case(lr_text text, lr_text prefix)
{
    text.length = lr_utf8_offset(text, lr_utf8_length(prefix));
    return lr_text_equal_ignoring_case(text, prefix);
}

uint64_t lr_folded_hash(lr_text text, uint64_t seed)
{
    for (size_t at = 0; at < text.length;)
        seed = lr_hash_mix(seed, next_folded(text, &at));
    return seed;
}

static inline bool matches(const lr_name *a, const lr_name *b)
{
    return a->folded_hash == b->folded_hash &&
           (a == b || lr_text_equal_ignoring_case(a->text, b->text));
}

int32_t lr_names_find(const lr_name *const *names, uint32_t count, const lr_name *name)
{
    for (uint32_t slot = 0; slot < count; slot++)
        if (matches(names[slot], name))
            return (int32_t)slot;
    return LR_MISSING;
}

/* ---- Storage ---- */

static void free_storage(const lr_name_list *list)
{
    if (list->names)
        free((void *)(list->names - list->skipped));
}

void lr_name_list_release(lr_name_list *list)
{
    free_storage(list);
    lr_hash_map_release(&list->index);
    *list = (lr_name_list){ 0 };
}

/* The storage holds the names and then the ids. */
static void move_to(lr_name_list *list, const lr_name **storage, size_t capacity)
{
    uint32_t *ids = (uint32_t *)(storage + capacity);
    if (list->width > 0) {
        memmove(storage, list->names, list->width * sizeof(const lr_name *));
        memmove(ids, list->ids, list->width * sizeof *ids);
    }
    list->names = storage;
    list->ids = ids;
    list->skipped = 0;
    list->capacity = capacity;
}

lr_status lr_name_list_reserve(lr_name_list *list, size_t width)
{
    /* Half the room stays spare, so that appending seldom has to move the entries back. */
    if (2 * width < list->capacity)
        return LR_OK;
    const size_t capacity = 4 * width + 1;
    const lr_name **storage = malloc(capacity * (sizeof(const lr_name *) + sizeof(uint32_t)));
    if (!storage)
        return LR_NOMEM;
    const lr_name_list old = *list;
    move_to(list, storage, capacity);
    free_storage(&old);
    return LR_OK;
}

void lr_name_list_assign(lr_name_list *list, const lr_name *const *names, uint32_t count)
{
    lr_hash_map_release(&list->index);
    list->width = list->searches = 0;
    move_to(list, list->names - list->skipped, list->capacity);
    for (uint32_t slot = 0; slot < count; slot++) {
        list->names[slot] = names[slot];
        list->ids[slot] = slot;
    }
    list->width = list->next_id = count;
}

/* ---- Searching ---- */

uint32_t lr_name_list_rank(const lr_name_list *list, uint32_t id)
{
    uint32_t low = 0;
    for (uint32_t high = list->width; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (list->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The index's values must be pointers that are not NULL. */
static void *id_as_value(uint32_t id)
{
    return (void *)((uintptr_t)id + 1); /* NOLINT(performance-no-int-to-ptr) */
}

/* Without the memory for it, the whole index is given up. */
static bool add_to_index(lr_name_list *list, uint32_t slot)
{
    const lr_hash_key key = { list->names[slot]->folded_hash };
    void *id = id_as_value(list->ids[slot]);
    size_t probes = 0;
    for (const void *known = NULL; (known = lr_hash_map_next(&list->index, key, &probes));)
        if (known == id)
            return true;
    if (lr_hash_map_add(&list->index, key, id) != LR_OK)
        lr_hash_map_release(&list->index);
    return list->index.count > 0;
}

int32_t lr_name_list_find(lr_name_list *list, const lr_name *name)
{
    if (list->index.count == 0 && list->width > LR_WIDE &&
        ++list->searches > SEARCHES_BEFORE_INDEXING)
        for (uint32_t slot = 0; slot < list->width && add_to_index(list, slot);)
            slot++;
    if (list->index.count == 0)
        return lr_names_find(list->names, list->width, name);

    /* An id that is out of date leads to another name, or to a match that is found anyway. */
    const lr_hash_key key = { name->folded_hash };
    uint32_t first = list->width;
    size_t probes = 0;
    for (const void *id = NULL; (id = lr_hash_map_next(&list->index, key, &probes));) {
        const uint32_t slot = lr_name_list_rank(list, (uint32_t)((uintptr_t)id - 1));
        if (slot < first && matches(list->names[slot], name))
            first = slot;
    }
    return first < list->width ? (int32_t)first : LR_MISSING;
}

/* ---- Changing ---- */

void lr_name_list_rename(lr_name_list *list, uint32_t slot, const lr_name *name)
{
    list->names[slot] = name;
    if (list->index.count > 0)
        (void)add_to_index(list, slot);
}

void lr_name_list_append(lr_name_list *list, const lr_name *name)
{
    if (list->skipped + list->width == list->capacity)
        move_to(list, list->names - list->skipped, list->capacity);
    list->ids[list->width] = list->next_id++;
    lr_name_list_rename(list, list->width++, name);
}

uint32_t lr_close_gaps(void *items, size_t item_size, uint32_t width, const uint32_t *slots,
                       uint32_t count, bool may_move_up)
{
    char *bytes = items;
    if (count == 0)
        return 0;
    const bool moves_up = may_move_up && slots[count - 1] < width - 1 - slots[0];
    for (uint32_t passed = 1; passed <= count; passed++) {
        /* The items between two gaps move by the number of gaps on the side that they move to. */
        const uint32_t gap = moves_up ? count - passed : passed;
        const size_t start = gap > 0 ? slots[gap - 1] + 1 : 0;
        const size_t end = gap < count ? slots[gap] : width;
        memmove(bytes + (moves_up ? start + passed : start - passed) * item_size,
                bytes + start * item_size, (end - start) * item_size);
    }
    return moves_up ? count : 0;
}

void lr_name_list_remove(lr_name_list *list, const uint32_t *slots, uint32_t count)
{
    (void)lr_close_gaps(list->ids, sizeof *list->ids, list->width, slots, count, true);
    const uint32_t start = lr_close_gaps((void *)list->names, sizeof(const lr_name *), list->width,
                                         slots, count, true);
    list->names += start;
    list->ids += start;
    list->skipped += start;
    list->width -= count;
}
