/* Porter's stemming algorithm of 1980, with the two rules that its author added later. */
#pragma once

#include <stddef.h>

/* Stems a word of lower-case ASCII letters in place, and gives its new length. */
size_t lr_porter_stem(char *letters, size_t length);
