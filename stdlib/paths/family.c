#include "stdlib/registry.h"

const lr_family lr_paths_family = { .title = "JSON paths and functions" };
