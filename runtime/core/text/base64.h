/* Base64 as RFC 4648 has it. */
#ifndef LR_CORE_TEXT_BASE64_H
#define LR_CORE_TEXT_BASE64_H

#include "runtime/core/buffer.h"

/* Padded, on one line. */
void lr_base64_encode(lr_text bytes, lr_buffer *out);

/* Takes either alphabet, skips other characters, and stops at the first `=`. */
void lr_base64_decode(lr_text text, lr_buffer *out);

#endif
