/* Finding where a datum ends, which needs no context. */
#pragma once

#include "runtime/data/schema/schema.h"

/* A record may contain itself, and the stack must hold the walk whatever the limits are. */
enum { LR_AVRO_MAX_DEPTH = 4096 };

/* What a walk through a run of datums may cost. */
typedef struct lr_avro_skipper {
    lr_text rest;
    uint64_t fields_left; /* a null or an empty record takes no bytes, so `rest` is no bound */
    uint32_t depth_left;
} lr_avro_skipper;

/* It goes well past the limits on a record, so that a datum which passes one can be rejected by
 * itself. */
lr_avro_skipper lr_avro_skipper_for(lr_text datums, const lr_limits *limits);

/* Takes one datum without reading its values. Gives LR_MISMATCH if it is cut short or damaged, and
 * LR_TOO_LARGE if too few fields or no depth is left. */
lr_status lr_avro_skip(lr_avro_skipper *skipper, const lr_schema *type, lr_text *datum);
