/* Part of all_kernels.h: reading and writing CSV. */
#include "runtime/base/status.h"

STEP uint64_t csv_marks_of(block bytes, char delimiter)
{
    return equal(bytes, (uint8_t)delimiter) | equal(bytes, '"') | equal(bytes, '\n') |
           equal(bytes, '\r');
}

KERNEL size_t find_csv_marks(lr_text text, char delimiter, uint32_t *offsets)
{
    uint32_t *end = offsets;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES)
        end = store_offsets(end, (uint32_t)at,
                            csv_marks_of(load_at(text, at), delimiter) & within(text, at));
    return (size_t)(end - offsets);
}

KERNEL size_t find_csv_fields(lr_text text, char delimiter, uint32_t *ends, size_t maximum)
{
    uint32_t *last = ends;
    uint64_t quote_carry = 0;   /* all ones while inside quotes */
    uint64_t start_carry = 1;   /* 1 if a field starts with this block */
    uint64_t closing_carry = 0; /* 1 if the block before ended with a closing quote */
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        const uint64_t quotes = equal(bytes, '"');
        const uint64_t inside = running_parity(quotes) ^ quote_carry;
        const uint64_t outside = ~inside & within(text, at);
        const uint64_t delimiters = equal(bytes, (uint8_t)delimiter) & outside;
        const uint64_t closing = quotes & outside;
        const uint64_t late_quotes = quotes & inside & ~(delimiters << 1 | start_carry);
        const uint64_t trailing = (closing << 1 | closing_carry) & outside & ~delimiters;
        const uint64_t line_ends = (equal(bytes, '\n') | equal(bytes, '\r')) & outside;
        last = store_offsets(last, (uint32_t)at, delimiters);
        if (LR_UNLIKELY((late_quotes | trailing | line_ends) || (size_t)(last - ends) >= maximum))
            return 0;
        quote_carry = (uint64_t)((int64_t)inside >> 63);
        start_carry = delimiters >> 63;
        closing_carry = closing >> 63;
    }
    *last++ = (uint32_t)text.length;
    return quote_carry ? 0 : (size_t)(last - ends);
}

KERNEL bool copy_csv_field(lr_text text, char delimiter, char *out)
{
    uint64_t special = 0;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        store(out + at, bytes);
        special |= csv_marks_of(bytes, delimiter) & within(text, at);
    }
    return special != 0;
}
