/* The directives and functions that programs may name. The VM is handed one and names none. */
#pragma once

#include "runtime/vm/directive.h"
#include "runtime/vm/function.h"

/* A heading of the reference, with the tables of the files under it. Each table ends with an entry
 * whose name is NULL, and each list of tables, which may itself be NULL, ends with NULL. */
typedef struct lr_family {
    const char *title;
    const lr_directive *const *directives;
    const lr_function *const *functions;
} lr_family;

typedef struct lr_registry {
    const lr_family *families; /* ends with a NULL title */
} lr_registry;

/* A place in the registry. It starts as zero. */
typedef struct lr_registry_cursor {
    uint32_t family;
    uint32_t table;
    uint32_t entry;
} lr_registry_cursor;

/* Each gives the next declaration, or NULL after the last. cursor->family is then its family. */
const lr_directive *lr_registry_next_directive(const lr_registry *registry,
                                               lr_registry_cursor *cursor);
const lr_function *lr_registry_next_function(const lr_registry *registry,
                                             lr_registry_cursor *cursor);

const lr_directive *lr_registry_directive(const lr_registry *registry, lr_text name);
