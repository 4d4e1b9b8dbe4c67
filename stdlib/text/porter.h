/* Porter's stemming algorithm of 1980, with the two rules that its author added later. */
#ifndef LR_STDLIB_TEXT_PORTER_H
#define LR_STDLIB_TEXT_PORTER_H

#include <stddef.h>

/* Stems a word of lower-case ASCII letters in place, and gives its new length. */
size_t lr_porter_stem(char *letters, size_t length);

#endif
