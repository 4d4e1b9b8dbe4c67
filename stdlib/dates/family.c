#include "stdlib/registry.h"

const lr_family lr_dates_family = { .title = "Dates and times" };
