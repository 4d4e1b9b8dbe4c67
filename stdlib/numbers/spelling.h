/* Reading a number as a locale spells it. Nothing is passed over: the whole text must be the
 * number, and any separators must stand where that locale puts them. That is what keeps the `1.5`
 * of one locale from being 15 in another. */
#pragma once

#include "runtime/data/context.h"

enum { LR_MAX_SEPARATORS = 3 };

/* Each mark is a code point that lr_number_mark gave, or 0. */
typedef struct lr_number_spelling {
    uint32_t points[2];
    uint32_t separators[LR_MAX_SEPARATORS];
    bool may_group_in_twos; /* before the last three digits, as in India */
} lr_number_spelling;

/* The first character of a symbol, as the one that stands for all that look like it; or 0. */
uint32_t lr_number_mark(const char *symbol);

/* Reads a number without a sign. Appends it to `plain` in ASCII, as in `1234.5E-2`, and gives NULL;
 * or else gives what is wrong, in cx->arena. Running out of memory is noted in the buffer. */
const char *lr_respell_number(lr_context *cx, const lr_number_spelling *spelling, lr_text text,
                              lr_buffer *plain);

/* Takes any plus or minus sign from the front of the text, and tells whether it was a minus. */
bool lr_take_number_sign(lr_text *text);
