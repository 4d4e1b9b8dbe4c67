/* Part of all_kernels.h: the first pass over JSON. It checks every string, and finds the marks
 * between values. It also checks that a string is followed by a mark, so a value that starts with a
 * quote needs no second look. */
#include "runtime/json/document.h"

#define IS_MARK(c)                                                                                 \
    ((c) == '{' || (c) == '}' || (c) == '[' || (c) == ']' || (c) == ':' || (c) == ',')
#define IS_SHORT_ESCAPE(c)                                                                         \
    ((c) == '"' || (c) == '\\' || (c) == '/' || (c) == 'b' || (c) == 'f' || (c) == 'n' ||          \
     (c) == 'r' || (c) == 't')
#define IS_HEX(c) (((c) >= '0' && (c) <= '9') || (((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'f'))
#define IS_D(c) (((c) | 0x20) == 'd')
#define IS_8_TO_B(c) ((c) == '8' || (c) == '9' || ((c) | 0x20) == 'a' || ((c) | 0x20) == 'b')
#define IS_C_TO_F(c) (((c) | 0x20) >= 'c' && ((c) | 0x20) <= 'f')
BYTE_SET(mark_set, IS_MARK);
BYTE_SET(blank_set, LR_IS_JSON_BLANK);
BYTE_SET(short_escape_set, IS_SHORT_ESCAPE);
BYTE_SET(hex_set, IS_HEX);
BYTE_SET(d_set, IS_D);
BYTE_SET(high_surrogate_set, IS_8_TO_B);
BYTE_SET(low_surrogate_set, IS_C_TO_F);

/* What the last block's `\u` escapes ask of the start of the next. */
typedef struct pending_escapes {
    uint64_t digits;
    uint64_t first_digit;
    uint64_t second_digit; /* after a `d` */
    uint64_t low_half;     /* the second digit of a low surrogate */
} pending_escapes;

/* `letters` are the escapes that are not short, and so must be `\u`. Gives a mask of errors. */
STEP uint64_t check_unicode_escapes(block bytes, uint64_t letters, pending_escapes *pending)
{
    const uint64_t digits =
        pending->digits | letters << 1 | letters << 2 | letters << 3 | letters << 4;
    const uint64_t starts_with_d = (pending->first_digit | letters << 1) & among(bytes, &d_set);
    const uint64_t after_d = pending->second_digit | starts_with_d << 1;
    const uint64_t high = after_d & among(bytes, &high_surrogate_set);
    const uint64_t low = after_d & among(bytes, &low_surrogate_set);
    const uint64_t errors = (letters & ~equal(bytes, 'u')) | (digits & ~among(bytes, &hex_set)) |
                            (low ^ (pending->low_half | high << 6));
    *pending = (pending_escapes){ letters >> 63 | letters >> 62 | letters >> 61 | letters >> 60,
                                  letters >> 63, starts_with_d >> 63, high >> 58 };
    return errors;
}

/* Passes whole blocks of a string while they hold only short escapes. Gives where that ends. */
STEP size_t pass_long_string(lr_text text, size_t at, uint64_t *escape_carry)
{
    for (; at + BLOCK_BYTES <= text.length; at += BLOCK_BYTES) {
        const block bytes = load(text.data + at);
        uint64_t carry = *escape_carry;
        const uint64_t escaped = find_escapes(equal(bytes, '\\'), &carry).letters;
        if ((escaped & ~among(bytes, &short_escape_set)) | (equal(bytes, '"') & ~escaped) |
            below(bytes, ' '))
            break;
        *escape_carry = carry;
    }
    return at;
}

STEP bool find_marks(lr_json_document *document)
{
    const lr_text text = document->text;
    uint32_t *marks_end = document->marks;
    uint64_t errors = 0;
    uint64_t escape_carry = 0;
    uint64_t string_carry = 0; /* all ones while inside a string */
    uint64_t mark_owed = 0;    /* 1 if a string ended and its mark is yet to come */
    uint64_t is_pending = 0;
    pending_escapes pending = { 0 };

    /* A block's marks are stored during the next block, so that the store never waits for them. */
    uint64_t marks = 0;
    size_t marks_at = 0;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        marks_end = store_offsets(marks_end, (uint32_t)marks_at, marks);
        const uint64_t backslashes = equal(bytes, '\\');
        const uint64_t escaped = find_escapes(backslashes, &escape_carry).letters;
        const uint64_t long_escapes = escaped & ~among(bytes, &short_escape_set);
        if (LR_UNLIKELY(long_escapes | is_pending)) {
            errors |= check_unicode_escapes(bytes, long_escapes, &pending);
            is_pending = pending.digits | pending.low_half;
        }
        const uint64_t all_quotes = equal(bytes, '"');
        const uint64_t quotes = all_quotes & ~escaped;
        const uint64_t inside = running_parity(quotes) ^ string_carry;
        string_carry = (uint64_t)((int64_t)inside >> 63);
        marks = among(bytes, &mark_set) & ~inside;
        marks_at = at;

        const uint64_t closing = quotes & ~inside;
        uint64_t after_strings = closing << 1 | mark_owed;
        mark_owed = closing >> 63;
        const uint64_t controls = below(bytes, ' ');
        if (LR_UNLIKELY(controls | (equal(bytes, ' ') & ~inside))) {
            /* Adding carries a bit from after each string through the blanks that follow. */
            const uint64_t blanks = among(bytes, &blank_set) & ~inside;
            mark_owed |= __builtin_add_overflow(blanks, after_strings, &after_strings);
            after_strings &= ~blanks;
            errors |= controls & inside;
            document->has_blanks |= (blanks & within(text, at)) != 0;
        }
        errors |= after_strings & ~marks;

        /* Many escaped quotes mean a document within a string, which will go on for long. */
        if (LR_UNLIKELY(__builtin_popcountll(all_quotes & escaped) > 4) && string_carry &&
            !is_pending)
            at = pass_long_string(text, at + BLOCK_BYTES, &escape_carry) - BLOCK_BYTES;
    }
    marks_end = store_offsets(marks_end, (uint32_t)marks_at, marks);
    document->mark_count = (uint32_t)(marks_end - document->marks);
    return !(errors | string_carry);
}
