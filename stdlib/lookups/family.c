#include "stdlib/registry.h"

const lr_family lr_lookups_family = { .title = "Lookups" };
