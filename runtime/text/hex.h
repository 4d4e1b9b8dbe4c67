/* Bytes as pairs of hexadecimal digits. */
#ifndef LR_TEXT_HEX_H
#define LR_TEXT_HEX_H

#include "runtime/base/buffer.h"

/* In lower case. */
void lr_hex_encode(lr_text bytes, lr_buffer *out);

/* Takes either case. False for an odd length or any other character. */
bool lr_hex_decode(lr_text text, lr_buffer *out);

#endif
