#include "runtime/json/members.h"

#include "runtime/base/vector.h"

/* The members that share a name. */
typedef struct group {
    uint32_t size;
    uint32_t position; /* in the object */
    lr_json *items;    /* if there are several */
    const lr_json_member *first;
} group;

lr_status lr_members_push(lr_members *members, lr_text key, lr_json value)
{
    return LR_APPEND(&members->cx->arena, members->stack, members->count, members->capacity,
                     (lr_json_member){ key, value });
}

typedef struct grouping {
    group *groups;
    uint32_t count;
    uint32_t *table; /* a group's index plus one */
    size_t mask;
    uint64_t seed;
} grouping;

static group *group_of(grouping *names, const lr_json_member *member)
{
    size_t slot = lr_hash_text(member->key, names->seed) & names->mask;
    for (; names->table[slot] != 0; slot = (slot + 1) & names->mask) {
        group *known = &names->groups[names->table[slot] - 1];
        if (lr_text_equal(known->first->key, member->key))
            return known;
    }
    group *fresh = &names->groups[names->count];
    *fresh = (group){ .position = names->count, .first = member };
    names->table[slot] = ++names->count;
    return fresh;
}

static lr_status place(lr_context *cx, group *named, const lr_json_member *member,
                       lr_json_member *target)
{
    if (named->size == 1) {
        *target = *member;
        return LR_OK;
    }
    if (!named->items) {
        named->items = LR_NEW_ARRAY(&cx->arena, lr_json, named->size);
        if (!named->items)
            return LR_NOMEM;
        *target = (lr_json_member){ member->key, lr_json_array(named->items, 0) };
    }
    named->items[target->value.length++] = member->value;
    return LR_OK;
}

lr_status lr_members_close(lr_members *members, size_t start, lr_json *out)
{
    lr_context *cx = members->cx;
    const size_t count = members->count - start;
    size_t slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    grouping names = { .groups = lr_arena_alloc(&cx->arena, count * sizeof(group)),
                       .table = LR_NEW_ARRAY(&cx->arena, uint32_t, slots),
                       .mask = slots - 1,
                       .seed = cx->shapes.seed };
    if (!names.groups || !names.table)
        return LR_NOMEM;
    for (size_t at = start; at < members->count; at++)
        group_of(&names, &members->stack[at])->size++;

    lr_json_member *merged = LR_NEW_ARRAY(&cx->arena, lr_json_member, names.count);
    if (!merged)
        return LR_NOMEM;
    for (size_t at = start; at < members->count; at++) {
        group *named = group_of(&names, &members->stack[at]);
        LR_TRY(place(cx, named, &members->stack[at], &merged[named->position]));
    }
    members->count = start;
    *out = (lr_json){ .kind = LR_JSON_OBJECT, .length = names.count, .members = merged };
    return LR_OK;
}
