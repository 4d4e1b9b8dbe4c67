#include "runtime/data/value.h"
#include "runtime/data/row.h"

#include <unicode/utf16.h>

const char *lr_type_name(lr_type type)
{
#define AS_NAME(tag, name, written_as) name,
    static const char *const names[] = { LR_TYPES(AS_NAME) };
    return names[type];
}

lr_type lr_type_written_as(lr_type type)
{
#define AS_WRITTEN(tag, name, written_as) LR_##written_as,
    static const lr_type types[] = { LR_TYPES(AS_WRITTEN) };
    return types[type];
}

lr_status lr_value_descend(lr_context *cx, lr_value container, uint64_t depth)
{
    if (depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    if (depth == 0)
        return LR_OK;
    return lr_spend(cx, 1U + (container.type == LR_RECORD ? lr_row_width(container.record)
                              : container.type == LR_MAP  ? container.map->count
                                                          : container.length));
}
