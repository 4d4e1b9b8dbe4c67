/* What people call offsets in English: `PST`, `Pacific Standard Time`. */
#pragma once

#include "runtime/base/slice.h"

typedef struct lr_zone_name {
    const char *brief;
    int32_t offset;
    const char *full;
    const char *variant; /* another full name, or NULL */
    bool is_ambiguous;   /* the brief name has no meaning that is clearly the usual one */
} lr_zone_name;

/* Takes the longest brief or full name from the front of the text, in any case. NULL if none. */
const lr_zone_name *lr_scan_zone_name(lr_text *rest, bool *is_ambiguous);
