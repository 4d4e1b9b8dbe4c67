/* The backslash escapes of Java's string literals. */
#ifndef LR_CORE_TEXT_ESCAPE_H
#define LR_CORE_TEXT_ESCAPE_H

#include "runtime/core/context.h"

/* Reads \b \t \n \f \r, octal up to \377 and \uXXXX, and drops any other backslash. Rejects a short
 * \u and half a surrogate pair. Text without a backslash is borrowed. */
lr_status lr_unescape_java(lr_context *cx, lr_text text, lr_text *out);

#endif
