/* Numbers as text. Each writer needs LR_NUMBER_SIZE bytes, may scribble on all of them, and gives
 * the end of what it wrote, with no NUL. */
#pragma once

#include <stdint.h>

enum { LR_NUMBER_SIZE = 48 };

char *lr_print_long(char *out, int64_t number);

/* The shortest digits that read back, in Java's layout: `100.0`, `1.0E7`, `NaN`, `-Infinity`. */
char *lr_print_double(char *out, double number);
char *lr_print_float(char *out, float number);
