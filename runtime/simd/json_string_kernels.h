/* Part of all_kernels.h: the insides of JSON strings. */
#include "runtime/base/status.h"
#include "runtime/json/token.h"

typedef struct escapes {
    uint64_t backslashes; /* those that start an escape */
    uint64_t letters;     /* the bytes after them */
} escapes;

/* In a run of backslashes every other one starts an escape. Subtracting a run from a pattern of
 * alternate bits flips the pattern just where the run starts on the wrong one.
 * `*carry` is 1 if the block before ended in the middle of an escape. */
STEP escapes find_escapes(uint64_t backslashes, uint64_t *carry)
{
    const uint64_t odd_bits = 0xAAAAAAAAAAAAAAAAU;
    const uint64_t free = backslashes & ~*carry;
    const uint64_t starts_and_ends = ((free << 1 | odd_bits) - free) ^ odd_bits;
    const escapes found = { starts_and_ends & backslashes,
                            starts_and_ends ^ (backslashes | *carry) };
    *carry = found.backslashes >> 63;
    return found;
}

/* Copies whole blocks for as long as each escape only loses its backslash. Gives where that ends.
 */
STEP size_t drop_backslashes(lr_text text, size_t at, uint64_t *carry, char **out)
{
    char *end = *out;
    uint64_t last_carry = *carry;
    for (; at + BLOCK_BYTES <= text.length; at += BLOCK_BYTES) {
        const block bytes = load(text.data + at);
        uint64_t next_carry = last_carry;
        const escapes found = find_escapes(equal(bytes, '\\'), &next_carry);
        if (LR_UNLIKELY(found.letters & ~below(bytes, 'a')))
            break;
        end = store_kept(end, bytes, ~found.backslashes);
        last_carry = next_carry;
    }
    *out = end;
    *carry = last_carry;
    return at;
}

/* An escape such as `\"` only loses its backslash, which is done a block at a time. One that
 * stands for other bytes is decoded by itself, and the blocks start again after it. */
KERNEL size_t unescape_json(lr_text text, char *out)
{
    char *end = out;
    uint64_t carry = 0;
    for (size_t at = 0; at < text.length;) {
        at = drop_backslashes(text, at, &carry, &end);
        const block bytes = load_at(text, at);
        const escapes found = find_escapes(equal(bytes, '\\'), &carry);
        const uint64_t coded = found.letters & ~below(bytes, 'a');
        if (!coded)
            return (size_t)(store_kept(end, bytes, ~found.backslashes & within(text, at)) - out);
        end = store_kept(end, bytes, ~found.backslashes & ((coded & -coded) - 1));
        const char *next = text.data + at + __builtin_ctzll(coded) - 1;
        do
            next = lr_json_decode_escape(next, &end);
        while (next < text.data + text.length && *next == '\\');
        at = (size_t)(next - text.data);
        carry = 0;
    }
    return (size_t)(end - out);
}

KERNEL size_t copy_plain_json(lr_text text, char *out)
{
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        store(out + at, bytes);
        const uint64_t special = below(bytes, ' ') | equal(bytes, '"') | equal(bytes, '\\');
        if (LR_UNLIKELY(special))
            return at + (size_t)__builtin_ctzll(special);
    }
    return text.length;
}
