/* Bytes in some charset as UTF-8 text. */
#pragma once

#include "runtime/data/context.h"

/* Reads bytes as UTF-8, with U+FFFD for bad sequences. Borrows them if they have none. */
lr_status lr_utf8_decode(lr_context *cx, lr_text bytes, lr_text *out);

/* The same from the charset of that name, in any case. Rejects a name that ICU does not know. */
lr_status lr_charset_decode(lr_context *cx, const char *charset, lr_text bytes, lr_text *out);
