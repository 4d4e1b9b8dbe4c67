#include "runtime/vm/registry.h"

#define DEFINE_NEXT(function, type, tables)                                                        \
    const type *function(const lr_registry *registry, lr_registry_cursor *cursor)                  \
    {                                                                                              \
        for (; registry->families[cursor->family].title; cursor->family++, cursor->table = 0) {    \
            const type *const *list = registry->families[cursor->family].tables;                   \
            for (; list && list[cursor->table]; cursor->table++, cursor->entry = 0)                \
                if (list[cursor->table][cursor->entry].name)                                       \
                    return &list[cursor->table][cursor->entry++];                                  \
        }                                                                                          \
        return NULL;                                                                               \
    }

DEFINE_NEXT(lr_registry_next_directive, lr_directive, directives)
DEFINE_NEXT(lr_registry_next_function, lr_function, functions)

const lr_directive *lr_registry_directive(const lr_registry *registry, lr_text name)
{
    lr_registry_cursor cursor = { 0 };
    const lr_directive *directive = NULL;
    while ((directive = lr_registry_next_directive(registry, &cursor)))
        if (lr_text_is(name, directive->name))
            break;
    return directive;
}
