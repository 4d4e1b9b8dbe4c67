/* Time zones. Only a region, such as Europe/Paris, makes use of ICU and its data. */
#pragma once

#include "runtime/data/context.h"

enum { LR_MAX_OFFSET = 18 * 3600, LR_ZONE_ID_SIZE = 48 };

typedef enum lr_zone_kind {
    LR_ZONE_UTC,          /* the zone named UTC */
    LR_ZONE_OFFSET,       /* `Z`, `+05:30` */
    LR_ZONE_NAMED_OFFSET, /* `GMT`, `UTC+02:00` */
    LR_ZONE_REGION,
} lr_zone_kind;

/* Read-only once made, so threads may share it. */
typedef struct lr_zone {
    lr_zone_kind kind;
    int32_t offset; /* seconds ahead of UTC, unless it is a region */
    char id[LR_ZONE_ID_SIZE];
} lr_zone;

static const lr_zone lr_utc = { .kind = LR_ZONE_UTC, .id = "UTC" };

/* A tz database id, `Z`, an offset, or `UTC`, `GMT` or `UT` with one. False if it is none. */
bool lr_zone_find(lr_text id, lr_zone *out);

/* The same, and also the three-letter ids of old Java, such as `PST`. */
bool lr_zone_find_legacy(lr_text id, lr_zone *out);

lr_zone lr_zone_of_offset(int32_t offset);

/* The offset at an instant, given in seconds since 1970. */
lr_status lr_zone_offset_at(lr_context *cx, const lr_zone *zone, int64_t instant, int32_t *offset);

/* What to take from a wall-clock reading to get its instant. In a gap or an overlap it is the
 * offset from before the change. */
lr_status lr_zone_offset_for_wall(lr_context *cx, const lr_zone *zone, int64_t wall,
                                  int32_t *offset);

/* `EDT` or `Eastern Daylight Time`; the id of a zone that is an offset. */
lr_status lr_zone_write_name(lr_context *cx, const lr_zone *zone, int64_t instant, bool is_long,
                             lr_buffer *out);
