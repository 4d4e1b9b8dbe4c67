#include "runtime/text/hex.h"

#include "runtime/text/escape.h"

void lr_hex_encode(lr_text bytes, lr_buffer *out)
{
    static const char digits[] = "0123456789abcdef";
    char *end = lr_buffer_reserve(out, 2 * bytes.length);
    if (!end)
        return;
    for (size_t at = 0; at < bytes.length; at++) {
        *end++ = digits[(uint8_t)bytes.data[at] / 16];
        *end++ = digits[(uint8_t)bytes.data[at] % 16];
    }
    out->length += 2 * bytes.length;
}

bool lr_hex_decode(lr_text text, lr_buffer *out)
{
    for (size_t at = 0; at < text.length;) {
        const int32_t byte = lr_read_hex(text, &at, 2);
        if (byte < 0)
            return false;
        lr_buffer_put(out, (char)byte);
    }
    return true;
}
