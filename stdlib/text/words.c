#include "stdlib/text/words.h"

#include "runtime/text/regex.h"
#include "runtime/text/utf8.h"

#include <stdlib.h>

static bool is_ascii_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static lr_status add_pairs(lr_context *cx, lr_text word, lr_value *list)
{
    do {
        const size_t pair = lr_utf8_offset(word, 2);
        LR_TRY(lr_array_append(cx, list, lr_string(lr_text_slice(word, 0, pair))));
        word = lr_text_slice(word, lr_utf8_offset(word, 1), word.length);
    } while (lr_utf8_offset(word, 1) < word.length);
    return LR_OK;
}

static int compare_tokens(const void *a, const void *b)
{
    return lr_utf16_compare(lr_chars(*(const lr_value *)a), lr_chars(*(const lr_value *)b));
}

static lr_status sorted_tokens(lr_context *cx, lr_text text, lr_tokens tokens, lr_value *list)
{
    *list = lr_sequence(LR_LIST, NULL, 0);
    for (size_t start = 0, end = 0; start < text.length; start = ++end) {
        while (end < text.length && !is_ascii_space(text.data[end]))
            end++;
        const lr_text word = lr_text_slice(text, start, end);
        if (word.length > 0)
            LR_TRY(tokens == LR_LETTER_PAIRS ? add_pairs(cx, word, list)
                                             : lr_array_append(cx, list, lr_string(word)));
    }
    if (list->length > 0)
        qsort(list->items, list->length, sizeof *list->items, compare_tokens);
    return LR_OK;
}

/* Takes the token off the front of the list as often as it is there, and counts it. */
static uint64_t take(lr_value *list, lr_text token, lr_tokens tokens)
{
    uint64_t count = 0;
    for (; list->length > 0 && lr_text_equal(lr_chars(*list->items), token); list->length--) {
        list->items++;
        count++;
    }
    return tokens == LR_DISTINCT_WORDS ? count > 0 : count;
}

lr_status lr_overlap_of(lr_context *cx, lr_text a, lr_text b, lr_tokens tokens, lr_overlap *out)
{
    lr_value left;
    lr_value right;
    LR_TRY(sorted_tokens(cx, a, tokens, &left));
    LR_TRY(sorted_tokens(cx, b, tokens, &right));
    *out = (lr_overlap){ 0 };
    while (left.length > 0 || right.length > 0) {
        const bool left_first =
            right.length == 0 || (left.length > 0 && compare_tokens(left.items, right.items) < 0);
        const lr_text token = lr_chars(left_first ? *left.items : *right.items);
        const uint64_t in_a = take(&left, token, tokens);
        const uint64_t in_b = take(&right, token, tokens);
        out->size_a += in_a;
        out->size_b += in_b;
        out->shared += in_a < in_b ? in_a : in_b;
        out->product += in_a * in_b;
        out->squares_a += in_a * in_a;
        out->squares_b += in_b * in_b;
    }
    return LR_OK;
}
