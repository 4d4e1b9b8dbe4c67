#include "stdlib/registry.h"

const lr_family lr_columns_family = { .title = "Columns" };
