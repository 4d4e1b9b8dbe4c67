/* Base64 and base32 as RFC 4648 has them. */
#pragma once

#include "runtime/base/buffer.h"

/* Padded, on one line. */
void lr_base64_encode(lr_text bytes, lr_buffer *out);
void lr_base32_encode(lr_text bytes, lr_buffer *out);

/* Each skips characters outside its alphabet and stops at the first `=`. The first takes the
 * alphabet for URLs too, and the second either case. */
void lr_base64_decode(lr_text text, lr_buffer *out);
void lr_base32_decode(lr_text text, lr_buffer *out);
