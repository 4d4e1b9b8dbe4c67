/* Whole numbers of any size, without a sign: what decimals are made of. They use only those of
 * GMP's routines that never allocate, because GMP aborts when memory runs out. Those take quadratic
 * time, which is charged to the step budget before it is spent. A result may share an operand's
 * limbs. */
#pragma once

#include "runtime/data/context.h"

#include <gmp.h>

typedef struct lr_natural {
    const mp_limb_t *limbs; /* lowest first; the last is not zero */
    mp_size_t size;         /* 0 for zero */
} lr_natural;

lr_status lr_natural_of(lr_context *cx, uint64_t number, lr_natural *out);

/* Reads digits, passing over a point. */
lr_status lr_natural_parse(lr_context *cx, lr_text digits, lr_natural *out);
lr_status lr_natural_digits(lr_context *cx, lr_natural n, lr_text *out);
lr_status lr_natural_count_digits(lr_context *cx, lr_natural n, int64_t *out);

/* Big-endian two's complement of the number, or of its negation. */
lr_status lr_natural_from_bytes(lr_context *cx, lr_text bytes, lr_natural *out, bool *negated);
lr_status lr_natural_to_bytes(lr_context *cx, lr_natural n, bool negated, lr_text *out);

int32_t lr_natural_compare(lr_natural a, lr_natural b); /* -1, 0 or 1 */

lr_status lr_natural_add(lr_context *cx, lr_natural a, lr_natural b, lr_natural *out);
lr_status lr_natural_subtract(lr_context *cx, lr_natural larger, lr_natural smaller,
                              lr_natural *out);
lr_status lr_natural_multiply(lr_context *cx, lr_natural a, lr_natural b, lr_natural *out);

/* The divisor is not zero. */
lr_status lr_natural_divide(lr_context *cx, lr_natural a, lr_natural b, lr_natural *quotient,
                            lr_natural *remainder);

/* Multiplies by ten `count` times, if that is positive. */
lr_status lr_natural_append_zeros(lr_context *cx, lr_natural n, int64_t count, lr_natural *out);

/* Removes up to `maximum` trailing zeros from a number that is not zero. */
lr_status lr_natural_remove_zeros(lr_context *cx, lr_natural *n, int64_t maximum, int64_t *removed);

extern const lr_natural lr_natural_one;
