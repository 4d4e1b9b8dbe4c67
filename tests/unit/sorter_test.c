#include "runtime/engine/operators/key.h"
#include "runtime/engine/operators/sorter.h"
#include "runtime/engine/operators/spool.h"
#include "tests/unit/support.h"

enum { MAX_WORDS = 1 << 16 };

/* An entry starts with its number, from which its length and the rest of its bytes follow. */
static lr_text entry_of(uint64_t number, uint32_t usual_words)
{
    static uint64_t words[MAX_WORDS];
    uint64_t seed = number + 1;
    const uint32_t count = 1 + random_below(&seed, number % 997 == 0 ? MAX_WORDS : usual_words);
    words[0] = number;
    for (uint32_t i = 1; i < count; i++)
        words[i] = random_bits(&seed);
    return (lr_text){ (const char *)words, count * sizeof *words };
}

/* The keys repeat, start with one another, and hold the bytes that a sort might escape. */
static lr_text key_of(uint64_t number)
{
    static char key[16];
    uint64_t seed = ~number;
    const uint32_t length = random_below(&seed, sizeof key);
    for (uint32_t i = 0; i < length; i++)
        key[i] = "\x00\x01\x02\xff"[random_below(&seed, 4)];
    return (lr_text){ key, length };
}

static void check_sorting(uint64_t count, uint32_t usual_words)
{
    lr_sorter *sorter;
    expect_ok(lr_sorter_new(&(lr_operator_environment){ .memory = 1 }, &sorter, &cx->fault));
    for (uint64_t number = 0; number < count; number++)
        expect_ok(lr_sorter_add(sorter, key_of(number), entry_of(number, usual_words), &cx->fault));
    lr_text key, payload;
    for (uint64_t i = 0, previous = 0; i < count; i++) {
        expect_ok(lr_sorter_next(sorter, &key, &payload, &cx->fault));
        const uint64_t number = lr_load64(payload.data);
        expect(lr_text_equal(key, key_of(number)) &&
                   lr_text_equal(payload, entry_of(number, usual_words)),
               "entry %d has changed", (int)number);
        const int32_t order = lr_key_compare(key_of(previous), key);
        expect(i == 0 || order < 0 || (order == 0 && previous < number), "entry %d is out of order",
               (int)number);
        previous = number;
    }
    ck_assert_int_eq(lr_sorter_next(sorter, &key, &payload, &cx->fault), LR_END);
    lr_sorter_free(sorter);
}

START_TEST(entries_are_sorted_by_key_and_arrival)
{
    check_sorting(0, 1);
    check_sorting(5000, 4);
}

START_TEST(wide_entries_are_sorted_in_the_least_memory)
{
    check_sorting(130000, 280);
}

START_TEST(a_spool_gives_back_what_it_was_given)
{
    static const size_t memories[] = { 0, 1 << 20, 1 << 30 };
    for (size_t i = 0; i < LR_COUNT(memories); i++) {
        lr_spool spool = { memories[i] };
        for (uint64_t number = 0; number < 20000; number++)
            expect_ok(lr_spool_add(&spool, entry_of(number, 20), &cx->fault));
        expect_ok(lr_spool_add(&spool, LR_TEXT(""), &cx->fault));
        ck_assert_int_eq(spool.file.has_file, i < 2);
        lr_text entry;
        for (uint64_t number = 0; number <= 20000; number++) {
            expect_ok(lr_spool_next(&spool, &entry, &cx->fault));
            expect(lr_text_equal(entry, number < 20000 ? entry_of(number, 20) : LR_TEXT("")),
                   "entry %d has changed", (int)number);
        }
        ck_assert_int_eq(lr_spool_next(&spool, &entry, &cx->fault), LR_END);
        lr_spool_release(&spool);
    }
}

SUITE(sorter, entries_are_sorted_by_key_and_arrival, wide_entries_are_sorted_in_the_least_memory,
      a_spool_gives_back_what_it_was_given)
