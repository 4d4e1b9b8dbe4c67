#include "stdlib/registry.h"

const lr_family lr_numbers_family = { .title = "Numbers and types" };
