/* Every kernel that this processor has, against plain loops and ICU. */
#include "runtime/simd/kernels.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <unicode/utf8.h>

enum { ROUNDS = 20000, LONGEST = 200 };

/* On the heap and of its exact size, so that a sanitizer sees any read past the end. */
static lr_text random_text(uint64_t *seed, const char *const *pieces, uint32_t piece_count)
{
    lr_buffer text = lr_scratch(cx);
    for (uint32_t padding = random_below(seed, LONGEST); padding > 0; padding--)
        lr_buffer_put(&text, 'a');
    for (uint32_t count = random_below(seed, random_below(seed, 4) ? 6 : LONGEST); count > 0;
         count--)
        lr_buffer_string(&text, pieces[random_below(seed, piece_count)]);
    char *exact = malloc(text.length + (text.length == 0));
    expect(exact && lr_arena_defer(&cx->arena, free, exact) == LR_OK, "out of memory");
    return (lr_text){ memcpy(exact, lr_buffer_view(&text).data, text.length), text.length };
}

static void for_random_texts(const char *const *pieces, uint32_t piece_count,
                             void (*check)(const lr_kernels *, lr_text))
{
    uint64_t seed = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const lr_text text = random_text(&seed, pieces, piece_count);
        for (size_t i = 0; i < LR_COUNT(kernel_names); i++)
            if (lr_kernels_named(kernel_names[i]))
                check(lr_kernels_named(kernel_names[i]), text);
        lr_context_next_record(cx);
    }
}

static void check_utf8(const lr_kernels *kernels, lr_text text)
{
    UChar32 code_point = 0;
    for (size_t at = 0; at < text.length && code_point >= 0;)
        U8_NEXT(text.data, at, text.length, code_point);
    expect(kernels->is_utf8(text) == (code_point >= 0), "%s on %.*s", kernels->name,
           (int)text.length, text.data);
}

START_TEST(utf8_agrees_with_icu)
{
    const char *const pieces[] = { "a",
                                   "é",
                                   "配",
                                   "🚀",
                                   "\x80",
                                   "\x8F",
                                   "\x90",
                                   "\x9F",
                                   "\xA0",
                                   "\xBF",
                                   "\xC1",
                                   "\xC2",
                                   "\xE0",
                                   "\xED",
                                   "\xEF",
                                   "\xF0",
                                   "\xF4",
                                   "\xF5",
                                   "\xE0\x9F\x80",
                                   "\xE0\xA0\x80",
                                   "\xED\x9F\xBF",
                                   "\xED\xA0\x80",
                                   "\xF0\x8F\x80\x80",
                                   "\xF4\x8F\xBF\xBF",
                                   "\xF4\x90\x80\x80" };
    for_random_texts(pieces, LR_COUNT(pieces), check_utf8);
}
END_TEST

static void expect_offsets(lr_text text, const char *bytes, const uint32_t *offsets, size_t count)
{
    size_t found = 0;
    for (size_t at = 0; at < text.length; at++)
        if (strchr(bytes, text.data[at]))
            expect(found < count && offsets[found++] == at, "missed offset %zu", at);
    expect(found == count, "found %zu, not %zu", count, found);
}

static void check_finding(const lr_kernels *kernels, lr_text text)
{
    uint32_t offsets[2 * LONGEST + LR_KERNEL_SLACK];
    expect_offsets(text, " \"\r\n", offsets, kernels->find_csv_marks(text, ' ', offsets));
    expect_offsets(text, "\"\r\n", offsets, kernels->find_quotes_and_line_ends(text, offsets));
    char copy[2 * LONGEST + LR_KERNEL_SLACK];
    expect(kernels->copy_csv_field(text, ' ', copy) ==
                   (kernels->find_csv_marks(text, ' ', offsets) > 0) &&
               memcmp(copy, text.data, text.length) == 0,
           "%s on %.*s", kernels->name, (int)text.length, text.data);
    size_t scanned = 0;
    const size_t count = kernels->find_all(text, ' ', offsets, 20, &scanned);
    expect(count >= 20 || scanned == text.length, "%s stopped early", kernels->name);
    expect_offsets(lr_text_slice(text, 0, scanned), " ", offsets, count);
}

START_TEST(bytes_are_found_wherever_they_are)
{
    const char *const pieces[] = { "a", " ", " ", "\"", "\r", "\n" };
    for_random_texts(pieces, LR_COUNT(pieces), check_finding);
}
END_TEST

/* The kernels that skip blocks work on 4,096 bytes at a time. */
START_TEST(nothing_is_missed_between_stretches)
{
    enum { LENGTH = 2 * 4096 + 70 };
    static char bytes[LENGTH];
    static const uint8_t character[] = { 0xE9, 0x85, 0x8D };
    for (size_t i = 0; i < LR_COUNT(kernel_names); i++) {
        const lr_kernels *kernels = lr_kernels_named(kernel_names[i]);
        for (size_t at = 4000; kernels && at + 3 <= LENGTH; at++) {
            const lr_text text = { memset(bytes, 'a', LENGTH), LENGTH };
            uint32_t offsets[2 + LR_KERNEL_SLACK];
            size_t scanned = 0;
            memcpy(bytes + at, character, sizeof character);
            expect(kernels->is_utf8(text) &&
                       kernels->find_all(text, bytes[at], offsets, 2, &scanned) == 1 &&
                       offsets[0] == at && scanned == LENGTH,
                   "%s at %zu", kernels->name, at);
            /* The rest of the character now comes two blocks after its first byte. */
            bytes[at - 128] = bytes[at];
            bytes[at] = 'a';
            expect(!kernels->is_utf8(text), "%s at %zu", kernels->name, at);
        }
    }
}
END_TEST

static void check_plain_copy(const lr_kernels *kernels, lr_text text)
{
    char copy[3 * LONGEST + LR_KERNEL_SLACK];
    size_t plain = 0;
    while (plain < text.length && !strchr("\"\\\x1F", text.data[plain]))
        plain++;
    expect(kernels->copy_plain_json(text, copy) == plain && memcmp(copy, text.data, plain) == 0,
           "%s on %.*s", kernels->name, (int)text.length, text.data);
}

START_TEST(copying_stops_at_what_needs_an_escape)
{
    const char *const pieces[] = { "a", "é", " ", "\x7F", "\"", "\\", "\x1F" };
    for_random_texts(pieces, LR_COUNT(pieces), check_plain_copy);
}
END_TEST

SUITE(kernels, nothing_is_missed_between_stretches, utf8_agrees_with_icu,
      bytes_are_found_wherever_they_are, copying_stops_at_what_needs_an_escape)
