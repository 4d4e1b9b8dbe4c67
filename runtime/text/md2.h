/* The MD2 digest of RFC 1319, which distributions leave out of OpenSSL. */
#pragma once

#include "runtime/base/slice.h"

enum { LR_MD2_BYTES = 16 };

void lr_md2(lr_text bytes, uint8_t out[LR_MD2_BYTES]);
