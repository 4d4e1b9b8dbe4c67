/* Part of all_kernels.h: UTF-8, line ends and runs of a class. */
#include "runtime/base/slice.h"

STEP uint64_t at_least(block bytes, uint8_t byte)
{
    return ~below(bytes, byte);
}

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
    uint64_t expected = 0;  /* continuation bytes that the last block visited left to the next */
    size_t expected_at = 0; /* where that next block starts */
    for (size_t start = 0; start < text.length; start += STRETCH_BYTES) {
        for (uint64_t blocks = blocks_to_visit(text, start, at_least, 0x80); blocks;
             blocks &= blocks - 1) {
            const size_t at = start + (size_t)__builtin_ctzll(blocks) * BLOCK_BYTES;
            const block bytes = load_at(text, at);
            const uint64_t leads_2 = at_least(bytes, 0xC0);
            const uint64_t leads_3 = at_least(bytes, 0xE0);
            const uint64_t leads_4 = at_least(bytes, 0xF0);
            const uint64_t continuations = at_least(bytes, 0x80) & ~leads_2;
            errors |= (expected != 0) & (at != expected_at);
            errors |= (expected | leads_2 << 1 | leads_3 << 2 | leads_4 << 3) ^ continuations;
            errors |= (leads_2 & below(bytes, 0xC2)) | at_least(bytes, 0xF5);
            errors |= second_bytes_out_of_range(bytes, at > 0 ? (uint8_t)text.data[at - 1] : 0);
            expected = leads_2 >> 63 | leads_3 >> 62 | leads_4 >> 61;
            expected_at = at + BLOCK_BYTES;
        }
    }
    return !(errors | expected);
}

KERNEL size_t find_all(lr_text text, char byte, uint32_t *offsets, size_t maximum, size_t *scanned)
{
    return find_rare(text, equal, (uint8_t)byte, offsets, maximum, scanned);
}

KERNEL size_t span(lr_text text, const lr_byte_set *set, bool takes_non_ascii)
{
#ifdef AMONG_TAKES_ANY_SET
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        const uint64_t members = among(bytes, set) | (takes_non_ascii ? at_least(bytes, 0x80) : 0);
        const uint64_t others = ~(members & within(text, at));
        if (others)
            return at + (size_t)__builtin_ctzll(others);
    }
#else
    for (size_t at = 0; at < text.length; at++) {
        const uint8_t byte = (uint8_t)text.data[at];
        if (!lr_byte_set_has(set, byte) && (byte < 0x80 || !takes_non_ascii))
            return at;
    }
#endif
    return text.length;
}
