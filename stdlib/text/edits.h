/* Comparing two texts character by character. The work is the product of their lengths, and is
 * charged to the step budget. */
#pragma once

#include "runtime/data/context.h"

typedef struct lr_code_points {
    const uint32_t *items;
    size_t count;
} lr_code_points;

typedef enum lr_symbol_kind { LR_CODE_POINTS, LR_UTF16_UNITS } lr_symbol_kind;

lr_status lr_symbols_of(lr_context *cx, lr_text text, lr_symbol_kind kind, lr_code_points *out);

/* With `swaps`, exchanging two neighbours is one edit. */
lr_status lr_edit_distance(lr_context *cx, lr_code_points a, lr_code_points b, bool swaps,
                           size_t *out);

/* The length of the longest common substring, or else subsequence. */
lr_status lr_longest_common(lr_context *cx, lr_code_points a, lr_code_points b, bool contiguous,
                            size_t *out);

lr_status lr_jaro(lr_context *cx, lr_code_points a, lr_code_points b, float *out);
