#include "runtime/text/uuid.h"

#include "runtime/text/hex.h"

#include <openssl/rand.h>

enum { VERSION_BYTE = 6, VARIANT_BYTE = 8 };

lr_status lr_uuid_text(lr_context *cx, const char bytes[LR_UUID_BYTES], lr_value *out)
{
    static const uint8_t group_sizes[] = { 4, 2, 2, 2, 6 };
    lr_buffer text = lr_scratch(cx);
    for (size_t group = 0, at = 0; group < LR_COUNT(group_sizes); at += group_sizes[group++]) {
        if (group > 0)
            lr_buffer_put(&text, '-');
        lr_hex_encode((lr_text){ bytes + at, group_sizes[group] }, &text);
    }
    return lr_string_from(&text, out);
}

lr_status lr_random_uuid(lr_context *cx, lr_value *out)
{
    uint8_t bytes[LR_UUID_BYTES];
    if (RAND_bytes(bytes, sizeof bytes) != 1)
        return lr_reject(cx, "the system has no random numbers to give");
    bytes[VERSION_BYTE] = (bytes[VERSION_BYTE] & 0x0F) | 0x40;
    bytes[VARIANT_BYTE] = (bytes[VARIANT_BYTE] & 0x3F) | 0x80;
    return lr_uuid_text(cx, (const char *)bytes, out);
}
