#include "stdlib/registry.h"

const lr_family lr_values_family = { .title = "Values and collections" };
