/* Finding dates that are spelt out in free text. */
#pragma once

#include "runtime/time/temporal.h"

typedef struct lr_mentions {
    lr_text text;
    const lr_zone *zone; /* of results, and of text that names none */
    bool is_exact;       /* the text must hold only dates that exist, and what joins them */
    size_t at;
    uint32_t number; /* of the latest mention, from 1; both ends of a range have the same */
} lr_mentions;

/* The next timestamp, or null if there are no more. Rejects a date that cannot be read. */
lr_status lr_mentions_next(lr_context *cx, lr_mentions *mentions, lr_value *out);
