#include "runtime/text/hex.h"

#include "runtime/text/escape.h"

#define SIXTEEN_PAIRS(h)                                                                           \
    h "0" h "1" h "2" h "3" h "4" h "5" h "6" h "7" h "8" h "9" h "a" h "b" h "c" h "d" h "e" h "f"
#define FOUR_ROWS(a, b, c, d) SIXTEEN_PAIRS(a) SIXTEEN_PAIRS(b) SIXTEEN_PAIRS(c) SIXTEEN_PAIRS(d)

void lr_hex_encode(lr_text bytes, lr_buffer *out)
{
    static const char pairs[] = FOUR_ROWS("0", "1", "2", "3") FOUR_ROWS("4", "5", "6", "7")
        FOUR_ROWS("8", "9", "a", "b") FOUR_ROWS("c", "d", "e", "f");
    char *end = lr_buffer_reserve(out, 2 * bytes.length);
    if (!end)
        return;
    for (size_t at = 0; at < bytes.length; at++)
        memcpy(end + 2 * at, pairs + 2 * (size_t)(uint8_t)bytes.data[at], 2);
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
