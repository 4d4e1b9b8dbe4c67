/* The inside of a decimal, for the files that implement decimal.h. */
#pragma once

#include "runtime/number/decimal.h"
#include "runtime/number/natural.h"

struct lr_decimal {
    lr_natural magnitude;
    int64_t precision;
    int64_t scale; /* fits 32 bits; wider so that sums of scales need no care */
    bool negative; /* never for zero */
};

/* Rejects a scale that does not fit 32 bits. */
lr_status lr_decimal_make(lr_context *cx, bool negative, lr_natural magnitude, int64_t scale,
                          const lr_decimal **out);

/* The same with the rounded quotient of two magnitudes. */
lr_status lr_decimal_make_quotient(lr_context *cx, bool negative, lr_natural dividend,
                                   lr_natural divisor, int64_t scale, lr_rounding mode,
                                   const lr_decimal **out);

/* Removes trailing zeros, but not past that scale. Zero takes the scale. */
lr_status lr_decimal_strip_to(lr_context *cx, const lr_decimal *decimal, int64_t scale,
                              const lr_decimal **out);

/* The magnitudes of both at the larger of their scales. */
lr_status lr_decimal_align(lr_context *cx, const lr_decimal *a, const lr_decimal *b,
                           lr_natural *left, lr_natural *right);
