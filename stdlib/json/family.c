#include "stdlib/registry.h"

const lr_family lr_json_family = { .title = "JSON" };
