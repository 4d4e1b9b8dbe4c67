/* Bytes as pairs of hexadecimal digits. */
#pragma once

#include "runtime/base/buffer.h"

/* In lower case. */
void lr_hex_encode(lr_text bytes, lr_buffer *out);

/* Takes either case. False for an odd length or any other character. */
bool lr_hex_decode(lr_text text, lr_buffer *out);
