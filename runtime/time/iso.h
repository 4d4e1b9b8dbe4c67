/* ISO 8601 text as temporal values. */
#pragma once

#include "runtime/data/value.h"

/* Reads the whole text as a date (`2021-03-05`), a time (`14:07`, `14:07:09.12`) or a datetime (the
 * two, joined by `T` or a space). A timestamp or instant is a datetime with `Z`, ` UTC`, an offset
 * or, for UTC, nothing, and comes back in UTC. False if it is not of that type or does not exist.
 */
bool lr_parse_iso_time(lr_text text, lr_type type, lr_value *out);
