/* Part of all_kernels.h: UTF-8, line ends and CSV. */
#include "runtime/base/slice.h"

/* Four lead bytes allow only part of the range after them: the rest would be an overlong form, a
 * surrogate, or past U+10FFFF. `previous` is the byte before the block. */
STEP uint64_t second_bytes_out_of_range(block bytes, uint8_t previous)
{
#define AFTER(lead) (equal(bytes, (lead)) << 1 | (previous == (lead)))
    const uint64_t below_a0 = below(bytes, 0xA0);
    const uint64_t below_90 = below(bytes, 0x90);
    return (AFTER(0xE0) & below_a0) | (AFTER(0xED) & ~below_a0) | (AFTER(0xF0) & below_90) |
           (AFTER(0xF4) & ~below_90);
#undef AFTER
}

KERNEL bool is_utf8(lr_text text)
{
    uint64_t errors = 0;
    uint64_t expected = 0; /* continuation bytes that the last block left to this one */
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        const uint64_t non_ascii = ~below(bytes, 0x80);
        if (!(non_ascii | expected))
            continue;
        const uint64_t leads_2 = ~below(bytes, 0xC0);
        const uint64_t leads_3 = ~below(bytes, 0xE0);
        const uint64_t leads_4 = ~below(bytes, 0xF0);
        errors |= (expected | leads_2 << 1 | leads_3 << 2 | leads_4 << 3) ^ (non_ascii & ~leads_2);
        errors |= (leads_2 & below(bytes, 0xC2)) | ~below(bytes, 0xF5);
        errors |= second_bytes_out_of_range(bytes, expected ? (uint8_t)text.data[at - 1] : 0);
        expected = leads_2 >> 63 | leads_3 >> 62 | leads_4 >> 61;
    }
    return !(errors | expected);
}

KERNEL size_t find_all(lr_text text, char byte, uint32_t *offsets, size_t maximum, size_t *scanned)
{
    uint32_t *end = offsets;
    size_t at = 0;
    for (; at < text.length && (size_t)(end - offsets) < maximum; at += BLOCK_BYTES) {
        const uint64_t found = equal(load_at(text, at), (uint8_t)byte);
        if (found)
            end = store_offsets(end, (uint32_t)at, found & within(text, at));
    }
    *scanned = at < text.length ? at : text.length;
    return (size_t)(end - offsets);
}

KERNEL size_t find_csv_marks(lr_text text, char delimiter, uint32_t *offsets)
{
    uint32_t *end = offsets;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        const uint64_t found = equal(bytes, (uint8_t)delimiter) | equal(bytes, '"') |
                               equal(bytes, '\n') | equal(bytes, '\r');
        end = store_offsets(end, (uint32_t)at, found & within(text, at));
    }
    return (size_t)(end - offsets);
}
