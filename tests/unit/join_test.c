/* The keys and the tables of joins. */
#include "runtime/engine/operators/join_key.h"
#include "runtime/engine/operators/join_table.h"
#include "tests/unit/support.h"

enum { MAX_KEY_LENGTH = 20, ENTRY_COUNT = 3000, MAX_ROW_LENGTH = 2000, KEY_COUNT = 7 };

static lr_text key_of(const lr_value *values, uint32_t count)
{
    lr_text key;
    expect_ok(lr_join_key(cx, values, count, false, &key));
    return key;
}

/* A string takes short cuts that depend on its length and its zero bytes, and an enum takes none.
 */
START_TEST(a_string_has_the_key_of_the_same_text_in_another_type)
{
    for (size_t length = 0; length <= MAX_KEY_LENGTH; length++) {
        for (size_t zero = 0; zero <= length; zero++) {
            char text[] = "abcdefghijklmnopqrstuvwxyz";
            text[zero] = '\0';
            const lr_value strings[] = { lr_string((lr_text){ text, length }), lr_long(1) };
            lr_value enums[] = { strings[0], strings[1] };
            enums[0].type = LR_ENUM;
            for (uint32_t count = 1; count <= LR_COUNT(strings); count++)
                expect(key_of(strings, count).length > 0 &&
                           lr_text_equal(key_of(strings, count), key_of(enums, count)),
                       "length %zu with a zero at %zu", length, zero);
        }
    }
}

START_TEST(no_string_has_the_key_of_another_kind_of_value)
{
    const lr_value truth = lr_boolean(true);
    lr_buffer plain = lr_scratch(cx);
    expect_ok(lr_key_add(cx, truth, &plain));
    const lr_value imitation = lr_string(lr_buffer_view(&plain));
    ck_assert(!lr_text_equal(key_of(&truth, 1), key_of(&imitation, 1)));
}

static lr_join_entry entry_numbered(uint64_t number)
{
    static char letters[MAX_ROW_LENGTH + ENTRY_COUNT];
    for (size_t i = 0; letters[sizeof letters - 1] == '\0'; i++)
        letters[i] = (char)('a' + i % 23);
    uint64_t seed = number + 1;
    return (lr_join_entry){ { letters, number % KEY_COUNT },
                            { letters + number, random_below(&seed, MAX_ROW_LENGTH) } };
}

static void fill(lr_join_table *table)
{
    for (uint64_t i = 0; i < ENTRY_COUNT; i++) {
        const lr_join_entry entry = entry_numbered(i);
        expect_ok(lr_join_table_add(table, &entry, &cx->fault));
    }
    expect_ok(lr_join_table_index(table, &cx->fault));
}

static void expect_entry(lr_join_entry entry, uint64_t number)
{
    expect(entry.number == number && lr_text_equal(entry.key, entry_numbered(number).key) &&
               lr_text_equal(entry.row, entry_numbered(number).row),
           "entry %zu differs", (size_t)number);
}

START_TEST(an_index_gives_the_entries_of_a_key_in_order)
{
    lr_join_table table = { SIZE_MAX };
    fill(&table);
    ck_assert_ptr_null(lr_join_table_find(&table, LR_TEXT("")));
    for (uint64_t first = 1; first < KEY_COUNT; first++) {
        const lr_join_matches *matches = lr_join_table_find(&table, entry_numbered(first).key);
        ck_assert(matches && matches->count == (ENTRY_COUNT - first - 1) / KEY_COUNT + 1);
        for (uint64_t i = 0, place = matches->first; i < matches->count; i++) {
            const lr_join_entry entry = lr_join_table_entry(&table, place);
            expect_entry(entry, first + i * KEY_COUNT);
            place = entry.next_match;
        }
    }
    lr_join_table_release(&table);
}

START_TEST(a_table_that_has_spilled_is_read_in_any_order)
{
    lr_join_table table = { (size_t)MAX_ROW_LENGTH * 100 };
    fill(&table);
    ck_assert(table.is_spilled && !table.is_indexed);
    lr_join_reader reader = { &table };
    uint64_t places[ENTRY_COUNT];
    lr_join_entry entry = { 0 };
    for (uint64_t i = 0; i < ENTRY_COUNT; i++) {
        places[i] = entry.end;
        expect_ok(lr_join_read(&reader, places[i], &entry, &cx->fault));
        expect_entry(entry, i);
    }
    ck_assert_int_eq(lr_join_read(&reader, entry.end, &entry, &cx->fault), LR_END);
    for (uint64_t i = 0, seed = 1; i < ENTRY_COUNT; i++) {
        const uint32_t number = random_below(&seed, ENTRY_COUNT);
        expect_ok(lr_join_read(&reader, places[number], &entry, &cx->fault));
        expect_entry(entry, number);
    }
    lr_join_reader_release(&reader);
    lr_join_table_release(&table);
}

SUITE(join, a_string_has_the_key_of_the_same_text_in_another_type,
      no_string_has_the_key_of_another_kind_of_value, an_index_gives_the_entries_of_a_key_in_order,
      a_table_that_has_spilled_is_read_in_any_order)
