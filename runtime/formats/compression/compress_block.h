/* Compressing one block by itself, as a format that compresses inside does. */
#pragma once

#include "runtime/formats/compression/decompress.h"

/* Appends the block. The codec is lr_deflate or lr_snappy. Gives LR_IO if its library is missing.
 */
lr_status lr_compress_block(const lr_codec *codec, lr_text bytes, lr_buffer *out, lr_fault *fault);
