/* Part of all_kernels.h: the first pass over JSON. It checks every string, and finds the marks
 * between values. It also checks that a string is followed by a mark, so a value that starts with a
 * quote needs no second look.
 *
 * One loop works out masks for each block, and a second turns them into offsets. As a single loop,
 * each block would be one long chain of steps that wait for each other. */
#include "runtime/base/status.h"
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

typedef struct __attribute__((may_alias)) block_masks {
    uint64_t marks;
    uint64_t long_escapes; /* the letters of escapes that are not short, and so must be `\u` */
    uint64_t at;
} block_masks;

/* The second half of a surrogate pair starts this many bytes after the first, and so has its
 * telling digit two bytes later still. */
enum { UNICODE_ESCAPE_BYTES = 6, ESCAPE_REACH = UNICODE_ESCAPE_BYTES + 2 };

/* The list has the blocks in which a long escape starts or may end. */
KERNEL LR_NEVER_INLINE bool has_valid_escapes(lr_text text, const block_masks *list,
                                              const block_masks *list_end)
{
    uint64_t errors = 0;
    /* What the last block's escapes ask of the start of the next. */
    uint64_t digits_carry = 0;
    uint64_t first_digit_carry = 0;
    uint64_t after_d_carry = 0;
    uint64_t low_carry = 0;
    for (; list < list_end; list++) {
        const block bytes = load_at(text, list->at);
        const uint64_t letters = list->long_escapes;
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

typedef struct string_place {
    size_t at;
    uint64_t escape_carry;
} string_place;

/* Passes whole blocks of a string while they hold only short escapes. Gives where that ends. */
KERNEL LR_NEVER_INLINE string_place pass_long_string(lr_text text, string_place place)
{
    for (; place.at + BLOCK_BYTES <= text.length; place.at += BLOCK_BYTES) {
        const block bytes = load(text.data + place.at);
        uint64_t carry = place.escape_carry;
        const uint64_t escaped = find_escapes(equal(bytes, '\\'), &carry).letters;
        if ((escaped & ~among(bytes, &short_escape_set)) | (equal(bytes, '"') & ~escaped) |
            below(bytes, ' '))
            break;
        place.escape_carry = carry;
    }
    return place;
}

/* What one block leaves to the next. */
typedef struct carries {
    uint64_t escape;    /* see find_escapes */
    uint64_t string;    /* all ones while inside a string */
    uint64_t mark_owed; /* 1 if a string ended and its mark is yet to come */
    uint64_t errors;
} carries;

/* Gives the escaped quotes. Unless `spaced`, a blank outside strings is an error here or in the
 * second pass. */
STEP uint64_t find_masks(block bytes, bool spaced, carries *carry, block_masks *out)
{
    const uint64_t escaped = find_escapes(equal(bytes, '\\'), &carry->escape).letters;
    const uint64_t all_quotes = equal(bytes, '"');
    const uint64_t quotes = all_quotes & ~escaped;
    const uint64_t inside = running_parity(quotes) ^ carry->string;
    const uint64_t marks = among(bytes, &mark_set) & ~inside;
    const uint64_t closing = quotes & ~inside;
    uint64_t after_strings = closing << 1 | carry->mark_owed;
    uint64_t controls = below(bytes, ' ');
    carry->string = (uint64_t)((int64_t)inside >> 63);
    carry->mark_owed = closing >> 63;
    if (spaced) {
        /* Adding carries a bit from after each string through the blanks that follow. */
        const uint64_t blanks = among(bytes, &blank_set) & ~inside;
        carry->mark_owed |= __builtin_add_overflow(blanks, after_strings, &after_strings);
        after_strings &= ~blanks;
        controls &= inside;
    }
    carry->errors |= controls | (after_strings & ~marks);
    out->marks = marks;
    out->long_escapes = escaped & ~among(bytes, &short_escape_set);
    return all_quotes & escaped;
}

/* Gives the end of the list, or NULL if the text is not JSON. */
STEP block_masks *list_masks(lr_text text, bool spaced, block_masks *list)
{
    carries carry = { 0 };
    size_t at = 0;
    for (; at + BLOCK_BYTES <= text.length; at += BLOCK_BYTES, list++) {
        list->at = at;
        const uint64_t escaped_quotes = find_masks(load(text.data + at), spaced, &carry, list);
        /* Many escaped quotes mean a document within a string, which will go on for long. */
        if (LR_UNLIKELY(__builtin_popcountll(escaped_quotes) > 4) && carry.string &&
            !list->long_escapes) {
            const string_place end =
                pass_long_string(text, (string_place){ at + BLOCK_BYTES, carry.escape });
            at = end.at - BLOCK_BYTES;
            carry.escape = end.escape_carry;
        }
    }
    list->at = at;
    (void)find_masks(load_part(text.data + at, text.length - at), spaced, &carry, list);
    return carry.errors | carry.string ? NULL : list + 1;
}

/* Which blocks have long escapes is hard for a processor to predict, so those are gathered at the
 * front of the list without a branch. */
STEP bool store_marks(lr_json_document *document, block_masks *list, const block_masks *list_end)
{
    uint32_t *marks_end = document->marks;
    block_masks *escapes_end = list;
    uint64_t last_letters = 0;
    for (const block_masks *each = list; each < list_end; each++) {
        const uint64_t letters = each->long_escapes;
        const uint64_t at = each->at;
        marks_end = store_offsets(marks_end, (uint32_t)at, each->marks);
        escapes_end->long_escapes = letters;
        escapes_end->at = at;
        escapes_end += (letters | last_letters >> (BLOCK_BYTES - ESCAPE_REACH)) != 0;
        last_letters = letters;
    }
    document->mark_count = (uint32_t)(marks_end - document->marks);
    return escapes_end == list || has_valid_escapes(document->text, list, escapes_end);
}

STEP bool find_marks(lr_json_document *document, bool spaced)
{
    /* The list borrows the room of the partners, which the second pass has yet to fill. */
    block_masks *list =
        (block_masks *)((char *)document->marks + lr_json_index_size(document->text) / 2);
    const block_masks *list_end = list_masks(document->text, spaced, list);
    return list_end && store_marks(document, list, list_end);
}
