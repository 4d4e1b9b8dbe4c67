/* How a locale writes a number, and an amount of its money. */
#pragma once

#include "stdlib/numbers/spelling.h"

/* Takes a tag such as `de-DE`, `de_DE` or `de`, and rejects one that ICU has no numbers for. */
lr_status lr_number_spelling_of(lr_context *cx, lr_text locale, lr_number_spelling *out);

typedef struct lr_affixes {
    const char *prefix;
    const char *suffix;
} lr_affixes;

typedef struct lr_currency_layout {
    lr_affixes positive;
    lr_affixes negative;
    const char *separator; /* of thousands */
    const char *point;
    int32_t places;
    bool may_group_in_twos; /* when it is read; it is written in threes */
} lr_currency_layout;

/* Java 8's layout for the common locales, and ICU's for the rest. Rejects a name that does not look
 * like `en_US`. The layout lasts as long as the arena. */
lr_status lr_currency_layout_of(lr_context *cx, lr_text locale, const lr_currency_layout **out);
