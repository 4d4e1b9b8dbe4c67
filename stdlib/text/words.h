/* Comparing two texts by the words that they hold. */
#pragma once

#include "runtime/data/context.h"

typedef enum lr_tokens {
    LR_DISTINCT_WORDS,
    LR_ALL_WORDS,
    LR_LETTER_PAIRS, /* of each word; a word of one character stands for itself */
} lr_tokens;

/* Sums over each token, which one text has `a` times and the other `b` times. */
typedef struct lr_overlap {
    uint64_t size_a;
    uint64_t size_b;
    uint64_t shared;    /* min(a, b) */
    uint64_t product;   /* a * b */
    uint64_t squares_a; /* a * a */
    uint64_t squares_b;
} lr_overlap;

lr_status lr_overlap_of(lr_context *cx, lr_text a, lr_text b, lr_tokens tokens, lr_overlap *out);
