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

/* A block that has escapes which are not short, and so must be `\u`, or may have the end of one.
 * Which blocks those are is hard for a processor to predict. So they are listed without a branch
 * while the marks are found, and checked afterwards. */
typedef struct escape_block {
    uint64_t letters;
    uint64_t at;
} escape_block;

/* The second half of a surrogate pair starts this many bytes after the first, and so has its
 * telling digit two bytes later still. */
enum { UNICODE_ESCAPE_BYTES = 6, ESCAPE_REACH = UNICODE_ESCAPE_BYTES + 2 };

STEP bool has_valid_escapes(lr_text text, const char *list, const char *list_end)
{
    uint64_t errors = 0;
    /* What the last block's escapes ask of the start of the next. */
    uint64_t digits_carry = 0;
    uint64_t first_digit_carry = 0;
    uint64_t after_d_carry = 0;
    uint64_t low_carry = 0;
    for (escape_block each; list < list_end; list += sizeof each) {
        memcpy(&each, list, sizeof each);
        const block bytes = load_at(text, each.at);
        const uint64_t letters = each.letters;
        const uint64_t digits =
            digits_carry | letters << 1 | letters << 2 | letters << 3 | letters << 4;
        const uint64_t starts_with_d = (first_digit_carry | letters << 1) & among(bytes, &d_set);
        const uint64_t after_d = after_d_carry | starts_with_d << 1;
        const uint64_t high = after_d & among(bytes, &high_surrogate_set);
        const uint64_t low = after_d & among(bytes, &low_surrogate_set);
        errors |= (letters & ~equal(bytes, 'u')) | (digits & ~among(bytes, &hex_set)) |
                  (low ^ (low_carry | high << UNICODE_ESCAPE_BYTES));
        digits_carry = letters >> 63 | letters >> 62 | letters >> 61 | letters >> 60;
        first_digit_carry = letters >> 63;
        after_d_carry = starts_with_d >> 63;
        low_carry = high >> (BLOCK_BYTES - UNICODE_ESCAPE_BYTES);
    }
    return !(errors | digits_carry | low_carry);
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
    uint64_t last_long_escapes = 0;
    /* The list borrows the room of the partners, which the second pass has yet to fill. */
    char *const escape_list = (char *)(document->marks + text.length + LR_KERNEL_SLACK);
    char *escape_list_end = escape_list;

    /* A block's marks are stored during the next block, so that the store never waits for them. */
    uint64_t marks = 0;
    size_t marks_at = 0;
    for (size_t at = 0; at < text.length; at += BLOCK_BYTES) {
        const block bytes = load_at(text, at);
        marks_end = store_offsets(marks_end, (uint32_t)marks_at, marks);
        const uint64_t backslashes = equal(bytes, '\\');
        const uint64_t escaped = find_escapes(backslashes, &escape_carry).letters;
        const uint64_t long_escapes = escaped & ~among(bytes, &short_escape_set);
        memcpy(escape_list_end, &(escape_block){ long_escapes, at }, sizeof(escape_block));
        escape_list_end += long_escapes | last_long_escapes >> (BLOCK_BYTES - ESCAPE_REACH)
                               ? sizeof(escape_block)
                               : 0;
        last_long_escapes = long_escapes;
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
            !long_escapes)
            at = pass_long_string(text, at + BLOCK_BYTES, &escape_carry) - BLOCK_BYTES;
    }
    marks_end = store_offsets(marks_end, (uint32_t)marks_at, marks);
    document->mark_count = (uint32_t)(marks_end - document->marks);
    return !(errors | string_carry) && has_valid_escapes(text, escape_list, escape_list_end);
}
