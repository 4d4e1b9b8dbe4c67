#include "stdlib/registry.h"

const lr_family lr_quality_family = { .title = "Data quality and escaping" };
