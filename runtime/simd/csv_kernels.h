/* Part of all_kernels.h: reading and writing CSV. */
#include "runtime/base/status.h"

#define IS_QUOTE_OR_LINE_END(c) ((c) == '"' || (c) == '\n' || (c) == '\r')
BYTE_SET(quote_or_line_end_set, IS_QUOTE_OR_LINE_END);

STEP uint64_t quotes_and_line_ends_of(block bytes, uint8_t unused)
{
    (void)unused;
    return among(bytes, &quote_or_line_end_set);
}

STEP uint64_t csv_marks_of(block bytes, char delimiter)
{
    return equal(bytes, (uint8_t)delimiter) | among(bytes, &quote_or_line_end_set);
}

KERNEL size_t find_quotes_and_line_ends(lr_text text, uint32_t *offsets)
{
    size_t scanned = 0;
    return find_rare(text, quotes_and_line_ends_of, 0, offsets, SIZE_MAX, &scanned);
}

KERNEL size_t find_csv_marks(lr_text text, char delimiter, uint32_t *offsets)
{
    uint32_t *end = offsets;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES)
        end = store_offsets(end, (uint32_t)at,
                            csv_marks_of(load_at(text, at), delimiter) & within(text, at));
    return (size_t)(end - offsets);
}

/* Goes on from a block that may have quotes. `last` is where the next offset goes. */
STEP uint32_t *find_quoted_fields(lr_text text, char delimiter, size_t at, uint32_t *last,
                                  const uint32_t *limit, bool *has_doubled_quotes)
{
    uint64_t doubled = 0;       /* quotes that seem to open again what has just been closed */
    uint64_t quote_carry = 0;   /* all ones while inside quotes */
    uint64_t closing_carry = 0; /* 1 if the block before ended with a closing quote */
    uint64_t start_carry = at == 0 || text.data[at - 1] == delimiter; /* a field starts here */
    for (; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        const uint64_t quotes = equal(bytes, '"');
        const uint64_t inside = running_parity(quotes) ^ quote_carry;
        const uint64_t outside = ~inside & within(text, at);
        const uint64_t delimiters = equal(bytes, (uint8_t)delimiter) & outside;
        const uint64_t closing = quotes & outside;
        const uint64_t opening = quotes & inside;
        const uint64_t after_closing = closing << 1 | closing_carry;
        const uint64_t late_quotes = opening & ~(delimiters << 1 | start_carry | after_closing);
        const uint64_t trailing = after_closing & outside & ~delimiters;
        doubled |= opening & after_closing;
        const uint64_t line_ends = among(bytes, &quote_or_line_end_set) & ~quotes & outside;
        last = store_offsets(last, (uint32_t)at, delimiters);
        if (LR_UNLIKELY((late_quotes | trailing | line_ends) || last >= limit))
            return NULL;
        quote_carry = (uint64_t)((int64_t)inside >> 63);
        start_carry = delimiters >> 63;
        closing_carry = closing >> 63;
    }
    *has_doubled_quotes = doubled != 0;
    return quote_carry ? NULL : last;
}

/* Until the first quote, whole blocks need only their delimiters found. */
KERNEL size_t find_csv_fields(lr_text text, char delimiter, uint32_t *ends, size_t maximum,
                              bool *has_doubled_quotes)
{
    uint32_t *last = ends;
    size_t at = 0;
    for (; at + BLOCK_BYTES < text.length && last + BLOCK_BYTES < ends + maximum;
         at += BLOCK_BYTES) {
        const block bytes = load(text.data + at);
        if (among(bytes, &quote_or_line_end_set))
            break;
        last = store_offsets(last, (uint32_t)at, equal(bytes, (uint8_t)delimiter));
    }
    if (!(last = find_quoted_fields(text, delimiter, at, last, ends + maximum, has_doubled_quotes)))
        return 0;
    *last++ = (uint32_t)text.length;
    return (size_t)(last - ends);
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
