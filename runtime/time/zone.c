#include "runtime/time/zone.h"

#include "runtime/time/print.h"
#include "runtime/time/region.h"
#include "runtime/time/scan.h"
#include "runtime/time/zone_names.h"

#include <stdlib.h>

lr_zone lr_zone_of_offset(int32_t offset)
{
    lr_zone zone = { .kind = LR_ZONE_OFFSET, .offset = offset, .id = "Z" };
    if (offset != 0)
        (void)lr_print_offset(zone.id, offset);
    return zone;
}

static bool is_offset(lr_text text, int32_t *offset)
{
    const uint32_t forms = LR_OFFSET_ISO | LR_OFFSET_SHORT_HOUR | LR_OFFSET_SECONDS;
    return lr_scan_offset(&text, forms, offset) && text.length == 0 &&
           abs(*offset) <= LR_MAX_OFFSET;
}

static bool find_named_offset(lr_text id, const char *prefix, lr_zone *out)
{
    const lr_text name = lr_text_of(prefix);
    int32_t offset = 0;
    if (!lr_scan_literal(&id, name) || (id.length > 0 && !is_offset(id, &offset)))
        return false;
    *out = (lr_zone){ .kind = LR_ZONE_NAMED_OFFSET, .offset = offset };
    memcpy(out->id, name.data, name.length);
    if (offset != 0)
        (void)lr_print_offset(out->id + name.length, offset);
    if (strcmp(out->id, lr_utc.id) == 0)
        *out = lr_utc;
    return true;
}

/* ICU also knows the three-letter ids of old Java, which the tz database has not. */
static bool is_legacy(lr_text id)
{
    static const char *const in_database[] = { "CET", "EET", "MET", "PRC",
                                               "ROC", "ROK", "UCT", "WET" };
    for (size_t i = 0; i < LR_COUNT(in_database); i++)
        if (lr_text_is(id, in_database[i]))
            return false;
    return id.length == LR_SHORT_NAME_LENGTH;
}

bool lr_zone_find(lr_text id, lr_zone *out)
{
    int32_t offset = 0;
    if (lr_text_is(id, "Z") || is_offset(id, &offset)) {
        *out = lr_zone_of_offset(offset);
        return true;
    }
    if (find_named_offset(id, "UTC", out) || find_named_offset(id, "GMT", out) ||
        find_named_offset(id, "UT", out))
        return true;
    if (is_legacy(id) || !lr_region_find(id, out))
        return false;
    /* An alias keeps the spelling that it was given in. */
    *out = (lr_zone){ .kind = LR_ZONE_REGION };
    memcpy(out->id, id.data, id.length);
    return true;
}

bool lr_zone_find_legacy(lr_text id, lr_zone *out)
{
    if (lr_text_is(id, "EST") || lr_text_is(id, "MST") || lr_text_is(id, "HST")) {
        bool is_ambiguous;
        *out = lr_zone_of_offset(lr_scan_zone_name(&id, &is_ambiguous)->offset);
        return true;
    }
    return lr_zone_find(id, out) || (is_legacy(id) && lr_region_find(id, out));
}

lr_status lr_zone_offset_at(lr_context *cx, const lr_zone *zone, int64_t instant, int32_t *offset)
{
    if (zone->kind == LR_ZONE_REGION)
        return lr_region_offset(cx, zone, instant, offset);
    *offset = zone->offset;
    return LR_OK;
}

lr_status lr_zone_offset_for_wall(lr_context *cx, const lr_zone *zone, int64_t wall,
                                  int32_t *offset)
{
    int32_t after;
    LR_TRY(lr_zone_offset_at(cx, zone, wall - LR_MAX_OFFSET, offset));
    LR_TRY(lr_zone_offset_at(cx, zone, wall + LR_MAX_OFFSET, &after));
    if (*offset == after)
        return LR_OK;
    /* The clocks change near this time. It is past the change if both readings of it are. */
    const int32_t larger = *offset > after ? *offset : after;
    return lr_zone_offset_at(cx, zone, wall - larger, offset);
}

lr_status lr_zone_write_name(lr_context *cx, const lr_zone *zone, int64_t instant, bool is_long,
                             lr_buffer *out)
{
    const char *name = zone->id;
    if (zone->kind == LR_ZONE_REGION) {
        LR_TRY(lr_region_name(cx, zone, instant, is_long, &name));
    } else if (is_long && zone->offset == 0) {
        lr_text id = lr_text_of(name);
        bool is_ambiguous;
        const lr_zone_name *known = lr_scan_zone_name(&id, &is_ambiguous);
        name = known ? known->full : name;
    }
    lr_buffer_string(out, name);
    return LR_OK;
}
