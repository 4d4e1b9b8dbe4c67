/* Unicode's case mappings, without a locale. */
#pragma once

#include "runtime/data/context.h"

/* The full mappings, by which `ß` gives `SS`. ASCII text that needs no change is borrowed. */
lr_status lr_upper_case(lr_context *cx, lr_text text, lr_text *out);
lr_status lr_lower_case(lr_context *cx, lr_text text, lr_text *out);

/* What is left of a code point when case is ignored, by the one-to-one mappings. */
uint32_t lr_fold_case(uint32_t code_point);

/* Java's `compareToIgnoreCase`; zero is its `equalsIgnoreCase`. */
int32_t lr_compare_ignoring_case(lr_text a, lr_text b);
