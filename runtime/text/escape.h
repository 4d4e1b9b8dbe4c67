/* The backslash escapes of Java's string literals. */
#pragma once

#include "runtime/data/context.h"

/* Reads \b \t \n \f \r, octal up to \377 and \uXXXX, and drops any other backslash. Rejects a short
 * \u and half a surrogate pair. Text without a backslash is borrowed. */
lr_status lr_unescape_java(lr_context *cx, lr_text text, lr_text *out);

/* For other readers of escapes. Each moves `*at` past what it reads.
 *
 * Exactly that many hexadecimal digits; -1 if they are not there. */
int32_t lr_read_hex(lr_text text, size_t *at, size_t digits);

/* The four digits after a \u, and the next such escape if the two make a pair; or -1. */
int32_t lr_read_unicode_escape(lr_text text, size_t *at);

/* Up to three octal digits, as far as \377; -1 if there is none. */
int32_t lr_read_octal(lr_text text, size_t *at);
