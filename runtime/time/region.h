/* The regions of the tz database, from ICU. zone.h is the way in for other code. */
#pragma once

#include "runtime/time/zone.h"

/* Whether ICU knows the id, which may be an alias. If so, gives the zone under its usual id. */
bool lr_region_find(lr_text id, lr_zone *out);

lr_status lr_region_offset(lr_context *cx, const lr_zone *zone, int64_t instant, int32_t *offset);

/* The text lasts as long as the context. */
lr_status lr_region_name(lr_context *cx, const lr_zone *zone, int64_t instant, bool is_long,
                         const char **out);
