#include "stdlib/registry.h"

const lr_family lr_formats_family = { .title = "Other formats" };
