#include "runtime/time/region.h"

#include "runtime/time/calendar.h"
#include "runtime/time/zone_names.h"

#include <unicode/ucal.h>
#include <unicode/ustring.h>

enum {
    /* The cache has a span for each 24 days of about 68 years. */
    SPAN_BITS = 21,
    SPAN_COUNT = 1024,
    NAME_SIZE = 96,
};

#define CYCLE_SECONDS ((int64_t)LR_DAYS_PER_CYCLE * LR_SECONDS_PER_DAY)

/* A stretch of time in which a region's clocks do not change. */
typedef struct span {
    int64_t from;
    int64_t until;
    int32_t offset;
    bool is_summer;
} span;

typedef struct region {
    struct region *next;
    char id[LR_ZONE_ID_SIZE];
    UCalendar *calendar;
    const char *names[2][2];   /* by is_summer, then is_long; NULL until asked for */
    span spans[SPAN_COUNT][2]; /* two, for the stretches either side of a change */
} region;

static const lr_local_kind regions_kind = { .size = sizeof(region *) };

static bool widen(lr_text id, UChar *out)
{
    UErrorCode error = U_ZERO_ERROR;
    if (id.length >= LR_ZONE_ID_SIZE || memchr(id.data, '\0', id.length))
        return false;
    u_strFromUTF8(out, LR_ZONE_ID_SIZE, NULL, id.data, (int32_t)id.length, &error);
    return U_SUCCESS(error);
}

bool lr_region_find(lr_text id, lr_zone *out)
{
    UChar given[LR_ZONE_ID_SIZE];
    UChar preferred[LR_ZONE_ID_SIZE];
    UBool is_known = false;
    UErrorCode error = U_ZERO_ERROR;
    if (id.length == 0 || !widen(id, given))
        return false;
    const int32_t length =
        ucal_getCanonicalTimeZoneID(given, -1, preferred, LR_ZONE_ID_SIZE, &is_known, &error);
    *out = (lr_zone){ .kind = LR_ZONE_REGION };
    u_strToUTF8(out->id, LR_ZONE_ID_SIZE - 1, NULL, preferred, length, &error);
    return U_SUCCESS(error) && is_known;
}

static lr_status check(lr_context *cx, const char *id, UErrorCode error)
{
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return LR_NOMEM;
    if (U_FAILURE(error))
        return lr_reject(cx, "cannot read the rules of zone `%s`: %s", id, u_errorName(error));
    return LR_OK;
}

static void close_calendar(void *calendar)
{
    ucal_close(calendar);
}

static lr_status open_region(lr_context *cx, const lr_zone *zone, region **out)
{
    region **first = lr_context_local(cx, &regions_kind);
    if (!first)
        return LR_NOMEM;
    for (*out = *first; *out; *out = (*out)->next)
        if (strcmp((*out)->id, zone->id) == 0)
            return LR_OK;

    UChar id[LR_ZONE_ID_SIZE];
    UErrorCode error = widen(lr_text_of(zone->id), id) ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    UCalendar *calendar = ucal_open(id, -1, "en", UCAL_GREGORIAN, &error);
    LR_TRY(check(cx, zone->id, error));
    LR_TRY(lr_arena_defer(&cx->lasting, close_calendar, calendar));
    region *opened = LR_NEW(&cx->lasting, region);
    if (!opened)
        return LR_NOMEM;
    memcpy(opened->id, zone->id, sizeof opened->id);
    opened->calendar = calendar;
    opened->next = *first;
    *first = *out = opened;
    return LR_OK;
}

/* ICU's range is narrower than ours. No clock changed before 1570, and the last rules repeat with
 * the calendar, so a moment outside ICU's years has the same offset as one inside them. */
static int64_t equivalent_in_range(int64_t instant)
{
    if (instant < -CYCLE_SECONDS)
        return -CYCLE_SECONDS;
    return instant < CYCLE_SECONDS ? instant : CYCLE_SECONDS + instant % CYCLE_SECONDS;
}

static int64_t transition(const UCalendar *calendar, UTimeZoneTransitionType type, int64_t if_none,
                          UErrorCode *error)
{
    UDate millis;
    if (!ucal_getTimeZoneTransitionDate(calendar, type, &millis, error))
        return if_none;
    return (int64_t)millis / LR_MILLIS_PER_SECOND;
}

static lr_status look_up_span(lr_context *cx, region *place, int64_t instant, span *out)
{
    UCalendar *calendar = place->calendar;
    UErrorCode error = U_ZERO_ERROR;
    ucal_setMillis(calendar, (UDate)(instant * LR_MILLIS_PER_SECOND), &error);
    const int32_t summer = ucal_get(calendar, UCAL_DST_OFFSET, &error);
    const int32_t standard = ucal_get(calendar, UCAL_ZONE_OFFSET, &error);
    out->from = transition(calendar, UCAL_TZ_TRANSITION_PREVIOUS_INCLUSIVE, INT64_MIN, &error);
    out->until = transition(calendar, UCAL_TZ_TRANSITION_NEXT, INT64_MAX, &error);
    out->offset = (standard + summer) / LR_MILLIS_PER_SECOND;
    out->is_summer = summer != 0;
    return check(cx, place->id, error);
}

static lr_status span_at(lr_context *cx, region *place, int64_t instant, span *out)
{
    instant = equivalent_in_range(instant);
    span *cached = place->spans[((uint64_t)instant >> SPAN_BITS) % SPAN_COUNT];
    for (size_t i = 0; i < LR_COUNT(place->spans[0]); i++) {
        *out = cached[i];
        if (instant >= out->from && instant < out->until)
            return LR_OK;
    }
    LR_TRY(look_up_span(cx, place, instant, out));
    cached[1] = cached[0];
    cached[0] = *out;
    return LR_OK;
}

lr_status lr_region_offset(lr_context *cx, const lr_zone *zone, int64_t instant, int32_t *offset)
{
    region *place;
    span found;
    LR_TRY(open_region(cx, zone, &place));
    LR_TRY(span_at(cx, place, instant, &found));
    *offset = found.offset;
    return LR_OK;
}

static lr_status display_name(lr_context *cx, const region *place, UCalendarDisplayNameType type,
                              const char **out)
{
    UChar wide[NAME_SIZE];
    char *name = LR_NEW_ARRAY(&cx->lasting, char, NAME_SIZE);
    if (!name)
        return LR_NOMEM;
    UErrorCode error = U_ZERO_ERROR;
    const int32_t length =
        ucal_getTimeZoneDisplayName(place->calendar, type, "en", wide, NAME_SIZE, &error);
    u_strToUTF8(name, NAME_SIZE - 1, NULL, wide, length, &error);
    *out = name;
    return check(cx, place->id, error);
}

/* For the zones whose id is an abbreviation, which ICU has no name for. NULL for any other. */
static const char *name_in_id(lr_text id, bool is_summer)
{
    static const char *const seasons[][2] = { { "WET", "WEST" },
                                              { "CET", "CEST" },
                                              { "EET", "EEST" } };
    for (size_t i = 0; i < LR_COUNT(seasons); i++)
        if (lr_text_is(id, seasons[i][0]))
            return seasons[i][is_summer];
    return NULL;
}

/* ICU abbreviates only American zones in English, so its full name is looked up in our table. */
static lr_status look_up_name(lr_context *cx, const region *place, bool is_summer, bool is_long,
                              const char **out)
{
    const char *name = name_in_id(lr_text_of(place->id), is_summer);
    if (!name)
        LR_TRY(display_name(cx, place, is_summer ? UCAL_DST : UCAL_STANDARD, &name));
    lr_text rest = lr_text_of(name);
    bool is_ambiguous;
    const lr_zone_name *known = lr_scan_zone_name(&rest, &is_ambiguous);
    if (known && rest.length == 0)
        name = is_long ? known->full : known->brief;
    else if (!is_long)
        LR_TRY(display_name(cx, place, is_summer ? UCAL_SHORT_DST : UCAL_SHORT_STANDARD, &name));
    *out = name;
    return LR_OK;
}

lr_status lr_region_name(lr_context *cx, const lr_zone *zone, int64_t instant, bool is_long,
                         const char **out)
{
    region *place;
    span found;
    LR_TRY(open_region(cx, zone, &place));
    LR_TRY(span_at(cx, place, instant, &found));
    const char **name = &place->names[found.is_summer][is_long];
    if (!*name)
        LR_TRY(look_up_name(cx, place, found.is_summer, is_long, name));
    *out = *name;
    return LR_OK;
}
