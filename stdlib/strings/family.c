#include "stdlib/registry.h"

const lr_family lr_strings_family = { .title = "String functions" };
