/* The pieces of Avro's binary encoding. Each is taken from the front of `rest`, and gives false for
 * bad or cut bytes. */
#pragma once

#include "runtime/formats/protobuf/wire.h"

static inline bool lr_avro_take_long(lr_text *rest, int64_t *out)
{
    uint64_t bits = 0;
    if (LR_LIKELY(rest->length > 0 && (uint8_t)rest->data[0] < LR_VARINT_MORE)) {
        bits = (uint8_t)rest->data[0];
        *rest = lr_text_slice(*rest, 1, rest->length);
    } else if (!lr_take_varint(rest, &bits)) {
        return false;
    }
    *out = lr_unzigzag(bits);
    return true;
}

static inline bool lr_avro_take_bytes(lr_text *rest, lr_text *out)
{
    int64_t length = 0;
    return lr_avro_take_long(rest, &length) && (uint64_t)length <= UINT32_MAX &&
           lr_take_bytes(rest, (uint64_t)length, out);
}

/* The number of items in the next block of an array or map; 0 at its end. */
static inline bool lr_avro_take_count(lr_text *rest, int64_t *out)
{
    if (!lr_avro_take_long(rest, out) || *out == INT64_MIN)
        return false;
    if (*out >= 0)
        return true;
    *out = -*out;
    int64_t size_of_block = 0;
    return lr_avro_take_long(rest, &size_of_block);
}
