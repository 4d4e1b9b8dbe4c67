#include "runtime/time/zone_names.h"

#include "runtime/base/status.h"
#include "runtime/time/scan.h"

#define HOURS(count) ((int32_t)((count)*LR_SECONDS_PER_HOUR))

/* A brief name that is listed twice means its first entry. */
static const lr_zone_name names[] = {
    { "UTC", 0, "Coordinated Universal Time" },
    { "GMT", 0, "Greenwich Mean Time" },
    { "WET", 0, "Western European Time", "Western European Standard Time" },
    { "WEST", HOURS(1), "Western European Summer Time" },
    { "BST", HOURS(1), "British Summer Time" },
    { "IST", HOURS(1), "Irish Summer Time", "Irish Standard Time", .is_ambiguous = true },
    { "CET", HOURS(1), "Central European Time", "Central European Standard Time" },
    { "CEST", HOURS(2), "Central European Summer Time" },
    { "EET", HOURS(2), "Eastern European Time", "Eastern European Standard Time" },
    { "EEST", HOURS(3), "Eastern European Summer Time" },
    { "MSK", HOURS(3), "Moscow Standard Time" },
    { "MSD", HOURS(4), "Moscow Daylight Time", "Moscow Summer Time" },
    { "NST", HOURS(-3.5), "Newfoundland Standard Time" },
    { "NDT", HOURS(-2.5), "Newfoundland Daylight Time" },
    { "AST", HOURS(-4), "Atlantic Standard Time" },
    { "ADT", HOURS(-3), "Atlantic Daylight Time" },
    { "EST", HOURS(-5), "Eastern Standard Time" },
    { "EDT", HOURS(-4), "Eastern Daylight Time" },
    { "CST", HOURS(-6), "Central Standard Time" },
    { "CDT", HOURS(-5), "Central Daylight Time" },
    { "MST", HOURS(-7), "Mountain Standard Time", "Mexican Pacific Standard Time" },
    { "MDT", HOURS(-6), "Mountain Daylight Time", "Mexican Pacific Daylight Time" },
    { "PST", HOURS(-8), "Pacific Standard Time" },
    { "PDT", HOURS(-7), "Pacific Daylight Time" },
    { "AKST", HOURS(-9), "Alaska Standard Time" },
    { "AKDT", HOURS(-8), "Alaska Daylight Time" },
    { "HST", HOURS(-10), "Hawaii Standard Time", "Hawaii-Aleutian Standard Time" },
    { "HDT", HOURS(-9), "Hawaii Daylight Time", "Hawaii-Aleutian Daylight Time" },
    { "SST", HOURS(-11), "Samoa Standard Time" },
    { "CST", HOURS(-5), "Cuba Standard Time" },
    { "CDT", HOURS(-4), "Cuba Daylight Time" },
    { "BRT", HOURS(-3), "Brasilia Time", "Brasilia Standard Time" },
    { "BRST", HOURS(-2), "Brasilia Summer Time" },
    { "WAT", HOURS(1), "Western African Time", "West Africa Standard Time" },
    { "CAT", HOURS(2), "Central African Time", "Central Africa Time" },
    { "SAST", HOURS(2), "South Africa Standard Time" },
    { "EAT", HOURS(3), "Eastern African Time", "East Africa Time" },
    { "IST", HOURS(2), "Israel Standard Time" },
    { "IDT", HOURS(3), "Israel Daylight Time" },
    { "PKT", HOURS(5), "Pakistan Time", "Pakistan Standard Time" },
    { "IST", HOURS(5.5), "India Standard Time" },
    { "ICT", HOURS(7), "Indochina Time" },
    { "WIB", HOURS(7), "West Indonesia Time", "Western Indonesia Time" },
    { "WITA", HOURS(8), "Central Indonesia Time" },
    { "WIT", HOURS(9), "East Indonesia Time", "Eastern Indonesia Time" },
    { "CST", HOURS(8), "China Standard Time", "Taipei Standard Time" },
    { "PST", HOURS(8), "Philippines Standard Time", "Philippine Standard Time" },
    { "HKT", HOURS(8), "Hong Kong Time", "Hong Kong Standard Time" },
    { "SGT", HOURS(8), "Singapore Time", "Singapore Standard Time" },
    { "JST", HOURS(9), "Japan Standard Time" },
    { "KST", HOURS(9), "Korea Standard Time", "Korean Standard Time" },
    { "ChST", HOURS(10), "Chamorro Standard Time" },
    { "AWST", HOURS(8), "Australian Western Standard Time" },
    { "ACST", HOURS(9.5), "Australian Central Standard Time" },
    { "ACDT", HOURS(10.5), "Australian Central Daylight Time" },
    { "AEST", HOURS(10), "Australian Eastern Standard Time" },
    { "AEDT", HOURS(11), "Australian Eastern Daylight Time" },
    { "NZST", HOURS(12), "New Zealand Standard Time" },
    { "NZDT", HOURS(13), "New Zealand Daylight Time" },
};

static bool take_if_longer(lr_text text, const char *name, size_t *longest)
{
    lr_text rest = text;
    if (!name || !lr_scan_word(&rest, name) || text.length - rest.length <= *longest)
        return false;
    *longest = text.length - rest.length;
    return true;
}

static bool has_more_words(lr_text rest)
{
    (void)lr_scan_char(&rest, ' ');
    return rest.length > 0 && lr_is_letter(rest.data[0]);
}

const lr_zone_name *lr_scan_zone_name(lr_text *rest, bool *is_ambiguous)
{
    const lr_zone_name *found = NULL;
    size_t longest = 0;
    *is_ambiguous = false;
    for (const lr_zone_name *name = names; name < names + LR_COUNT(names); name++) {
        if (take_if_longer(*rest, name->brief, &longest)) {
            found = name;
            *is_ambiguous = name->is_ambiguous;
            if (!has_more_words(lr_text_slice(*rest, longest, rest->length)))
                break;
        }
        if (take_if_longer(*rest, name->full, &longest) ||
            take_if_longer(*rest, name->variant, &longest)) {
            found = name;
            *is_ambiguous = false;
        }
    }
    lr_scan_skip(rest, longest);
    return found;
}
