#include "stdlib/registry.h"

const lr_family lr_rows_family = { .title = "Rows, filters and variables" };
