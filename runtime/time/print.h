/* Dates, times, datetimes, timestamps and instants as text. */
#pragma once

#include "runtime/data/value.h"

enum { LR_ISO_TIME_SIZE = 64 };

/* ISO 8601 as output has it: seconds always, a fraction only if not zero and without trailing
 * zeros, `Z` or the offset. Needs LR_ISO_TIME_SIZE bytes and gives the end, with no NUL. */
char *lr_print_iso_time(char *out, lr_value temporal);

/* Java's `toString`: `2022-05-09T00:00Z[UTC]`. */
void lr_temporal_write_text(lr_value temporal, lr_buffer *out);

/* `+05:30`, or `+05:30:15` if there are seconds. Gives the end, with no NUL. */
enum { LR_OFFSET_SIZE = sizeof "+05:30:15" };
char *lr_print_offset(char *out, int32_t offset);

/* At least `width` digits, with zeros in front. Gives the end, with no NUL. */
enum { LR_MAX_PADDED_DIGITS = 20 };
char *lr_print_padded(char *out, uint64_t number, uint32_t width);
