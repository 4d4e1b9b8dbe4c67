#include "runtime/vm/liveness.h"

int32_t lr_column_access_find(const lr_column_access *access, lr_accessed_name name)
{
    for (uint32_t i = 0; i < access->name_count; i++)
        if (access->names[i].hash == name.hash &&
            lr_text_equal_ignoring_case(access->names[i].text, name.text))
            return (int32_t)i;
    return LR_MISSING;
}

bool lr_column_access_derives(const lr_column_access *access, lr_text name)
{
    for (uint32_t i = 0; i < access->prefix_count; i++)
        if (lr_text_starts_ignoring_case(name, access->prefixes[i]))
            return true;
    return false;
}

bool lr_column_access_touches(const lr_column_access *access, lr_accessed_name name)
{
    return lr_column_access_derives(access, name.text) ||
           lr_column_access_find(access, name) != LR_MISSING;
}

static bool may_touch_all(const lr_column_access *access)
{
    for (uint32_t i = 0; i < access->prefix_count; i++)
        if (access->prefixes[i].length == 0)
            return true;
    return access->kind == LR_ACCESS_ANY;
}

const lr_column_access *lr_lookahead_next(lr_lookahead *lookahead)
{
    if (lookahead->next == lookahead->end || may_touch_all(lookahead->next))
        return NULL;
    const lr_column_access *access = lookahead->next++;
    if (access->kind == LR_ACCESS_KEEPS)
        lookahead->end = lookahead->next;
    if (access->kind == LR_ACCESS_RENAMES)
        lookahead->has_unknown_names = lookahead->has_touched;
    else
        lookahead->has_touched = true;
    return access;
}

const lr_column_access *lr_lookahead_next_remover(lr_lookahead *lookahead)
{
    const lr_column_access *access = NULL;
    do
        access = lr_lookahead_next(lookahead);
    while (access && access->kind != LR_ACCESS_KEEPS &&
           (access->kind != LR_ACCESS_DROPS || lookahead->has_unknown_names));
    return access;
}
