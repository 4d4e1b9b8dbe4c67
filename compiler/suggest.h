/* Finds the name that a misspelt one was meant to be, if any is near enough to be worth saying. */
#pragma once

#include "runtime/base/slice.h"

/* Set `written`, offer every candidate, then read `best`, whose data is NULL if none was near. */
typedef struct lr_suggestion {
    lr_text written;
    lr_text best;
    size_t distance;
} lr_suggestion;

void lr_suggestion_offer(lr_suggestion *suggestion, lr_text candidate);
