/* The kernels, written once on the operations that sets.h lists. Each instruction set includes it.
 */
#include "runtime/base/status.h"

/* The block at an offset, which may be the short last one. */
STEP block load_at(lr_text text, size_t at)
{
    return LR_LIKELY(text.length - at >= BLOCK_BYTES) ? load(text.data + at)
                                                      : load_part(text.data + at, text.length - at);
}

/* The part of that block which lies within the text. */
STEP uint64_t within(lr_text text, size_t at)
{
    return text.length - at >= BLOCK_BYTES ? UINT64_MAX : ((uint64_t)1 << (text.length - at)) - 1;
}

/* Whether a block holds a line end, or anything but ASCII, is hard for a processor to predict. So
 * kernels that look for rare bytes first note which blocks of a stretch have any, without a branch,
 * and then visit those. */
enum { STRETCH_BLOCKS = 64, STRETCH_BYTES = STRETCH_BLOCKS * BLOCK_BYTES };

typedef uint64_t block_test(block bytes, uint8_t byte);

/* Has a bit for each block from `start` on in which the test finds a byte, and for a short last
 * one. */
STEP uint64_t blocks_to_visit(lr_text text, size_t start, block_test *test, uint8_t byte)
{
    const size_t left = text.length - start;
    size_t count = left < STRETCH_BYTES ? left / BLOCK_BYTES : STRETCH_BLOCKS;
    uint64_t blocks = left < STRETCH_BYTES && left % BLOCK_BYTES > 0;
#pragma GCC unroll 4
    for (; count > 0; count--)
        blocks =
            2 * blocks + (test(load(text.data + start + (count - 1) * BLOCK_BYTES), byte) != 0);
    return blocks;
}

/* See `find_all` in kernels.h. */
STEP size_t find_rare(lr_text text, block_test *test, uint8_t byte, uint32_t *offsets,
                      size_t maximum, size_t *scanned)
{
    uint32_t *end = offsets;
    for (size_t start = 0; start < text.length; start += STRETCH_BYTES) {
        for (uint64_t blocks = blocks_to_visit(text, start, test, byte); blocks;
             blocks &= blocks - 1) {
            const size_t at = start + (size_t)__builtin_ctzll(blocks) * BLOCK_BYTES;
            end =
                store_offsets(end, (uint32_t)at, test(load_at(text, at), byte) & within(text, at));
            if (LR_UNLIKELY((size_t)(end - offsets) >= maximum)) {
                *scanned = text.length - at < BLOCK_BYTES ? text.length : at + BLOCK_BYTES;
                return (size_t)(end - offsets);
            }
        }
    }
    *scanned = text.length;
    return (size_t)(end - offsets);
}

#include "runtime/simd/text_kernels.h"

#include "runtime/simd/csv_kernels.h"

#include "runtime/simd/json_string_kernels.h"

#include "runtime/simd/json_marks_kernel.h"

#include "runtime/simd/json_grammar_kernel.h"

#include "runtime/simd/json_members_kernel.h"

#define ALL_KERNELS                                                                                \
    .is_utf8 = is_utf8, .find_all = find_all, .span = span, .find_csv_marks = find_csv_marks,      \
    .find_quotes_and_line_ends = find_quotes_and_line_ends, .find_csv_fields = find_csv_fields,    \
    .copy_csv_field = copy_csv_field, .index_json = index_json,                                    \
    .take_guessed_members = take_guessed_members, .unescape_json = unescape_json,                  \
    .copy_plain_json = copy_plain_json
