/* Text as numbers, by Java's rules. Each gives false if the whole text is not such a number. */
#pragma once

#include "runtime/base/slice.h"
#include "runtime/base/status.h"

/* An optional sign and digits that fit. */
bool lr_parse_long(lr_text text, int64_t *out);

/* The same in a radix from 2 to 36, and slower. It takes the digits of every script. */
bool lr_parse_long_in_radix(lr_text text, int32_t radix, int64_t *out);

/* Correctly rounded; too large gives an infinity. Trims, and takes `.5`, `5.`, `NaN`, `Infinity`,
 * hexadecimal and a trailing `f` or `d`. */
bool lr_parse_double(lr_text text, double *out);
bool lr_parse_float(lr_text text, float *out);

/* Reads the value of an option that takes a whole number. Gives LR_USAGE, naming the option. */
lr_status lr_parse_setting(const char *option, const char *value, uint64_t least, uint64_t *out,
                           lr_fault *fault);
