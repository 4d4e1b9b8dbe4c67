/* Changing random bytes seldom leaves a recipe that compiles. So every other mutation swaps one
 * literal for an awkward value, and keeps the syntax whole. */
#include "runtime/base/slice.h"
#include "runtime/base/status.h"

#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maximum);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maximum, unsigned seed);

static const char *const awkward[] = {
    "0",
    "1",
    "-1",
    "64",
    "-2147483648",
    "2147483647",
    "-2147483647",
    "999999999",
    "-999999999",
    "9223372036854775807",
    "-9223372036854775807",
    "(-9223372036854775807L-1)",
    "1e308",
    "-1e308",
    "4.9e-324",
    "-0.0",
    "(1e308*9)",
    "math:sqrt(-1)",
    "1.5f",
    "1e999999999B",
    "1e-999999999B",
    "99999999999999999999H",
    "null",
    "true",
    "a",
    "v",
    "doc",
    "this",
    "[]",
    "[null]",
    "[[1],[]]",
    "{:}",
    "{1:[2]}",
    "(1..2147483647)",
    "''",
    "' '",
    "'😀'",
    "'😀'.charAt(0)",
    "'İßŉ'",
    "'\\\\'",
    "'$9'",
    "'1e2147483647'",
    "'1e-2147483647'",
    "\"\"",
    "\"😀é\"",
    "\"\\u0000\"",
    "\"1e999999999\"",
    "\"-9223372036854775808\"",
    "\"+999999999-12-31T23:59:59\"",
};

/* Where the number or quoted text that starts here ends; `at` if none does. */
static size_t end_of_literal(const char *text, size_t size, size_t at)
{
    if (text[at] == '\'' || text[at] == '"') {
        const char *closer = memchr(text + at + 1, text[at], size - at - 1);
        return closer ? (size_t)(closer - text) + 1 : at;
    }
    size_t end = at;
    while (end < size && (lr_is_digit(text[end]) || (end > at && text[end] == '.')))
        end++;
    return end;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maximum, unsigned seed)
{
    char *text = (char *)data;
    size_t start = 0;
    size_t end = 0;
    int seen = 0;
    for (size_t at = 0; at < size; at++) {
        const size_t after = end_of_literal(text, size, at);
        if (after == at)
            continue;
        if (rand_r(&seed) % ++seen == 0) {
            start = at;
            end = after;
        }
        at = after - 1;
    }
    const lr_text word = lr_text_of(awkward[(size_t)rand_r(&seed) % LR_COUNT(awkward)]);
    const size_t new_size = size - (end - start) + word.length;
    if (seen == 0 || new_size > maximum || rand_r(&seed) % 2 == 0)
        return LLVMFuzzerMutate(data, size, maximum);
    memmove(text + start + word.length, text + end, size - end);
    memcpy(text + start, word.data, word.length);
    return new_size;
}
