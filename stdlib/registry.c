#include "stdlib/registry.h"

#define AS_POINTER(name) &lr_##name##_family,
static const lr_family *const families[] = { LR_FAMILIES(AS_POINTER) NULL };

const lr_registry lr_stdlib = { families };
