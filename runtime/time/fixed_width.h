/* Most data spells every field of its pattern at full width and in range, so each field is at a
 * known place. This reads such text at once, and leaves all other text to the general readers. */
#pragma once

#include "runtime/time/pattern.h"

typedef struct lr_fixed_width lr_fixed_width;

/* Gives NULL for a pattern without a fixed layout. */
lr_status lr_fixed_width_make(lr_arena *arena, const lr_date_pattern *pattern,
                              lr_date_language language, const lr_fixed_width **out);

/* If true, the result is what the language's general reader would give. */
bool lr_fixed_width_read(const lr_fixed_width *fixed_width, lr_text text, lr_value *out);
