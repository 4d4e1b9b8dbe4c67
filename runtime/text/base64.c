#include "runtime/text/base64.h"

#include <limits.h>

enum { BASE64_BITS = 6, BASE64_GROUP = 4, BASE32_BITS = 5, BASE32_GROUP = 8, LETTERS = 26 };

/* `group` is the number of digits that padding fills up. */
static LR_ALWAYS_INLINE void encode(lr_text bytes, const char *alphabet, uint32_t bits,
                                    size_t group, lr_buffer *out)
{
    char *digits = lr_buffer_reserve(out, bytes.length * CHAR_BIT / bits + group);
    if (!digits)
        return;
    const uint32_t mask = (1U << bits) - 1;
    size_t count = 0;
    uint32_t held = 0;
    uint32_t held_bits = 0;
    for (size_t at = 0; at < bytes.length; at++) {
        held = held << CHAR_BIT | (uint8_t)bytes.data[at];
        for (held_bits += CHAR_BIT; held_bits >= bits; held_bits -= bits)
            digits[count++] = alphabet[held >> (held_bits - bits) & mask];
    }
    if (held_bits > 0)
        digits[count++] = alphabet[held << (bits - held_bits) & mask];
    while (count % group != 0)
        digits[count++] = '=';
    out->length += count;
}

static LR_ALWAYS_INLINE void decode(lr_text text, int32_t (*value_of)(char), uint32_t bits,
                                    lr_buffer *out)
{
    if (!lr_buffer_reserve(out, text.length))
        return;
    uint32_t held = 0;
    uint32_t held_bits = 0;
    for (size_t at = 0; at < text.length && text.data[at] != '='; at++) {
        const int32_t value = value_of(text.data[at]);
        if (value < 0)
            continue;
        held = held << bits | (uint32_t)value;
        held_bits += bits;
        if (held_bits >= CHAR_BIT) {
            held_bits -= CHAR_BIT;
            out->data[out->length++] = (char)(held >> held_bits);
        }
    }
}

static int32_t base64_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + LETTERS;
    if (lr_is_digit(digit))
        return digit - '0' + 2 * LETTERS;
    if (digit == '+' || digit == '-')
        return 62;
    return digit == '/' || digit == '_' ? 63 : -1;
}

static int32_t base32_value(char digit)
{
    if (digit >= '2' && digit <= '7')
        return digit - '2' + LETTERS;
    const int32_t value = base64_value(digit);
    return value >= 0 && value < 2 * LETTERS ? value % LETTERS : -1;
}

void lr_base64_encode(lr_text bytes, lr_buffer *out)
{
    encode(bytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", BASE64_BITS,
           BASE64_GROUP, out);
}

void lr_base32_encode(lr_text bytes, lr_buffer *out)
{
    encode(bytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", BASE32_BITS, BASE32_GROUP, out);
}

void lr_base64_decode(lr_text text, lr_buffer *out)
{
    decode(text, base64_value, BASE64_BITS, out);
}

void lr_base32_decode(lr_text text, lr_buffer *out)
{
    decode(text, base32_value, BASE32_BITS, out);
}
