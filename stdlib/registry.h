/* Every directive and function that lariat has. Each folder here is one family. */
#ifndef LR_STDLIB_REGISTRY_H
#define LR_STDLIB_REGISTRY_H

#include "runtime/vm/registry.h"

#define LR_FAMILIES(X)                                                                             \
    X(columns)                                                                                     \
    X(rows)                                                                                        \
    X(json)                                                                                        \
    X(paths)                                                                                       \
    X(csv)                                                                                         \
    X(formats)                                                                                     \
    X(binary)                                                                                      \
    X(lookups)                                                                                     \
    X(text)                                                                                        \
    X(strings)                                                                                     \
    X(dates)                                                                                       \
    X(numbers)                                                                                     \
    X(quality)                                                                                     \
    X(values)

#define LR_DECLARE_FAMILY(name) extern const lr_family lr_##name##_family;
LR_FAMILIES(LR_DECLARE_FAMILY)

extern const lr_registry lr_stdlib;

#endif
