#include "stdlib/registry.h"

const lr_family lr_csv_family = { .title = "CSV" };
