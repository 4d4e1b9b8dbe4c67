/* Part of all_kernels.h: the second pass over JSON. It walks the marks, checks the values between
 * them, and pairs the brackets. The last mark is known to be a closing bracket, so every other mark
 * has another after it. `spaced` is a constant: compact text gets a loop of its own. */
#include "runtime/base/status.h"
#include "runtime/json/document.h"

#define IS_DIGIT(c) ((c) >= '0' && (c) <= '9')
BYTE_SET(digit_set, IS_DIGIT);

STEP bool is_scalar(lr_json_document *document, const char *text, size_t start, size_t end)
{
    const char first = text[start];
    const size_t length = end - start;
    if (first > '9') {
        /* Bits 3 and 4 of the first letter tell the three words apart. */
        static const struct {
            char first;
            uint8_t length;
            char ending[6];
        } words[] = { { 'f', 5, "alse" }, { 'n', 4, "null" }, { 't', 4, "true" }, { 0 } };
        const size_t which = (size_t)first >> 3 & 3;
        return first == words[which].first && length == words[which].length &&
               lr_load32(text + end - 4) == lr_load32(words[which].ending);
    }
    if (LR_LIKELY(length < BLOCK_BYTES)) {
        const uint64_t others = ~among(load_at(document->text, start), &digit_set);
        if (LR_LIKELY(!(others << (BLOCK_BYTES - length)) && (first != '0' || length == 1)))
            return true;
    }
    return lr_json_document_takes_number(document, (lr_text){ text + start, length });
}

typedef enum walk_result { WALK_FAILED, WALK_OPENED, WALK_CLOSED } walk_result;

/* From an opening bracket or a comma, passes values until the next bracket. */
STEP walk_result pass_values(lr_json_document *document, const uint32_t **cursor, bool in_object,
                             bool spaced)
{
    const char *text = document->text.data;
    for (const uint32_t *mark = *cursor;;) {
        if (in_object) {
            if (LR_UNLIKELY(text[lr_json_after(text, mark[0], spaced)] != '"' ||
                            text[mark[1]] != ':'))
                return WALK_FAILED;
            mark++;
        }
        const size_t start = lr_json_after(text, mark[0], spaced);
        const size_t end = *++mark;
        if (text[start] != '"') {
            if (start == end) {
                *cursor = mark;
                return lr_json_is_opener(text[end]) ? WALK_OPENED : WALK_FAILED;
            }
            if (LR_UNLIKELY(!is_scalar(document, text, start, lr_json_before(text, end, spaced))))
                return WALK_FAILED;
        }
        if (text[end] != ',') {
            *cursor = mark;
            return WALK_CLOSED;
        }
    }
}

/* While a container is open its partner is the container around it, which makes a stack. */
STEP bool check_grammar(lr_json_document *document, uint32_t max_depth, bool spaced)
{
    const char *text = document->text.data;
    const uint32_t *const marks = document->marks;
    const uint32_t *const last = marks + document->mark_count - 1;
    uint32_t *const partners = document->partners;
    const uint32_t *mark = marks;
    uint32_t open = 0;
    uint32_t depth = 0;
    for (walk_result result = WALK_OPENED; result != WALK_FAILED;) {
        if (result == WALK_OPENED) {
            partners[mark - marks] = open;
            open = (uint32_t)(mark - marks);
            if (LR_UNLIKELY(++depth > max_depth))
                return false;
            if (text[lr_json_after(text, *mark, spaced)] == lr_json_closer_of(text[*mark])) {
                mark++;
                result = WALK_CLOSED;
                continue;
            }
        } else {
            if (LR_UNLIKELY(text[*mark] != lr_json_closer_of(text[marks[open]])))
                return false;
            const uint32_t outer = partners[open];
            partners[open] = (uint32_t)(mark - marks);
            open = outer;
            if (--depth == 0 || mark == last)
                return depth == 0 && mark == last;
            if (LR_UNLIKELY(lr_json_after(text, mark[0], spaced) != mark[1]))
                return false;
            if (text[*++mark] != ',')
                continue;
        }
        result = text[marks[open]] == '{' ? pass_values(document, &mark, true, spaced)
                                          : pass_values(document, &mark, false, spaced);
    }
    return false;
}

STEP bool index_as(lr_json_document *document, uint32_t max_depth, bool spaced)
{
    document->has_blanks = spaced;
    if (!find_marks(document, spaced))
        return false;
    document->partners = document->marks + document->mark_count;
    return check_grammar(document, max_depth, spaced);
}

/* Most writers that put blanks anywhere put one in the first block. A wrong guess only costs time.
 */
STEP bool seems_spaced(lr_text text)
{
    const block bytes = load_at(text, 0);
    return (among(bytes, &mark_set) << 1 & below(bytes, ' ' + 1) & within(text, 0) &
            ~running_parity(equal(bytes, '"'))) != 0;
}

KERNEL bool index_json(lr_json_document *document, uint32_t max_depth)
{
    const lr_text text = document->text;
    if (text.length < 2 || !lr_json_is_opener(text.data[0]) ||
        text.data[text.length - 1] != lr_json_closer_of(text.data[0]))
        return false;
    return (!seems_spaced(text) && index_as(document, max_depth, false)) ||
           index_as(document, max_depth, true);
}
