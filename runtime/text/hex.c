#include "runtime/text/hex.h"

#include "runtime/text/escape.h"

/* SSE2 and NEON have vectors of this size. For any other processor the compiler splits them. */
typedef int8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint8_t eight_bytes __attribute__((vector_size(8)));
typedef uint16_t eight_pairs __attribute__((vector_size(16)));

static sixteen_bytes digits_of(eight_bytes bytes)
{
    const eight_pairs wide = __builtin_convertvector(bytes, eight_pairs);
    const sixteen_bytes halves = (sixteen_bytes)(wide >> 4 | (wide & 15) << 8);
    return halves + '0' + ((halves > 9) & ('a' - '0' - 10));
}

void lr_hex_encode(lr_text bytes, lr_buffer *out)
{
    char *end = lr_buffer_reserve(out, 2 * bytes.length + sizeof(sixteen_bytes));
    if (!end)
        return;
    for (size_t at = 0; at < bytes.length; at += sizeof(eight_bytes)) {
        eight_bytes part = { 0 };
        if (bytes.length - at >= sizeof part)
            memcpy(&part, bytes.data + at, sizeof part);
        else
            memcpy(&part, bytes.data + at, bytes.length - at);
        const sixteen_bytes digits = digits_of(part);
        memcpy(end + 2 * at, &digits, sizeof digits);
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
