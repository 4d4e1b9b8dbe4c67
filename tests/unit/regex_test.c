#include "runtime/json/print.h"
#include "runtime/text/regex/code.h"
#include "runtime/text/sed.h"
#include "tests/unit/support.h"

static const lr_regex *compiled(const char *pattern)
{
    const lr_regex *regex = NULL;
    expect(lr_regex_compile(cx, lr_text_of(pattern), 0, &regex) == LR_OK, "%s", cx->fault.message);
    return regex;
}

static void expect_marked(const char *pattern, const char *text, const char *wanted)
{
    lr_text marked;
    expect_ok(lr_regex_replace(cx, compiled(pattern), lr_text_of(text), LR_TEXT("<$0>"),
                               LR_EVERY_MATCH, &marked));
    expect(lr_text_is(marked, wanted), "`%s` gave `%.*s`", pattern, LR_SHOW(marked));
}

static lr_text repeated(const char *unit, size_t count, const char *end)
{
    lr_buffer text = lr_scratch(cx);
    for (size_t i = 0; i < count; i++)
        lr_buffer_string(&text, unit);
    lr_buffer_string(&text, end);
    return lr_buffer_view(&text);
}

START_TEST(follows_the_dialect_of_java)
{
    static const char *const cases[][3] = {
        { "\\d|\\w|\\s", "1٣é\u00A0 ", "<1>٣é\u00A0< >" },
        { "\\p{Alpha}+|\\p{Punct}", "aé$¿", "<a>é<$>¿" },
        { "[\\P{Alnum}]", "a1é", "a1<é>" },
        { "(?U)\\w+", "aé٣-", "<aé٣>-" },
        { "\\b", "café au", "<>café<> <>au<>" },
        { "\\B", "aé", "a<>é" },
        { "(?i)é|k", "éÉK\u212A", "<é>É<K>\u212A" },
        { "(?i)[^a-cé]", "BÉd", "B<É><d>" },
        { "(?iu)é", "éÉ", "<é><É>" },
        { "(a(?i)b|c)d", "aBd Cd cD", "<aBd> <Cd> cD" },
        { ".+", "a\vb\rc\u2028d", "<a\vb>\r<c>\u2028<d>" },
        { "(?s).+", "a\nb", "<a\nb>" },
        { "(?d).+", "a\rb\nc", "<a\rb>\n<c>" },
        { "$", "a\r\n", "a<>\r\n<>" },
        { "(?m)^", "a\r\nb\fc\n", "<>a\r\n<>b\fc\n" },
        { "(?m)$", "a\r\nb", "a<>\r\nb<>" },
        { "[a[0-9]]", "a1[", "<a><1>[" },
        { "[a-z&&[^aeiou]]", "ab1", "a<b>1" },
        { "[^a[^b]]", "abc", "a<b>c" },
        { "[^\\D\\p{L}]", "a 1", "a <1>" },
        { "[[:digit:]]", "1d:", "1<d><:>" },
        { "[]a-]", "]-b", "<]><->b" },
        { "\\u00e9|\\0101|\\x42|\\cI", "éAB\t", "<é><A><B><\t>" },
        { "\\uD83D\\uDE42", "a🙂", "a<🙂>" },
        { "[\\uD800-\\uDFFF]", "a🙂", "a🙂" },
        { "\\p{IsLatin}|\\p{InGreek}", "éλж", "<é><λ>ж" },
        { "\\p{IsAlphabetic}\\p{javaLowerCase}", "Жж1", "<Жж>1" },
        { "\\p{Lu}\\pL\\h\\R", "Éa \r\n", "<Éa \r\n>" },
        { "\\Q.*\\E+", "a.**", "a<.**>" },
        { "(?x) a b # note", "ab", "<ab>" },
        { "(?<c>.)\\k<c>|(b)\\21", "aab bb1", "<aa>b <bb>1" },
        { "a++a|(?>b+)b", "aabb", "aabb" },
        { "(?<=a|bc)x", "ax bcx cx", "a<x> bc<x> cx" },
        { "x*", "a🙂xb", "<>a<>🙂<x><>b<>" },
        { ".*b", "ab\nc\ncb", "<ab>\nc\n<cb>" },
        { "(.*)-\\1", "ab-b", "a<b-b>" },
        { "a\\.}", "a.} ab}", "<a.}> ab}" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++)
        expect_marked(cases[i][0], cases[i][1], cases[i][2]);
}

START_TEST(refuses_bad_patterns_by_their_cause)
{
    static const char *const cases[][2] = {
        { "a{,2}", "`{n}`" },
        { "a{b", "`{n}`" },
        { "{", "nothing to repeat" },
        { "*a", "nothing to repeat" },
        { "(*ACCEPT)", "nothing to repeat" },
        { "\\y", "`\\y`" },
        { "\\K", "`\\K`" },
        { "\\u12", "`\\u`" },
        { "a\\", "backslash" },
        { "(a", "never closed" },
        { "a)", "closes nothing" },
        { "[a", "never closed" },
        { "[z-a]", "backwards" },
        { "\\p{Nope}", "`Nope`" },
        { "(?R)", "flag" },
        { "(?<a_b>x)", "name" },
        { "(?<=a+)", "lookbehind" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        const lr_regex *regex;
        ck_assert_int_eq(lr_regex_compile(cx, lr_text_of(cases[i][0]), 0, &regex), LR_REJECT);
        expect(strstr(cx->fault.message, cases[i][1]), "%s", cx->fault.message);
    }
}

START_TEST(bounds_nesting)
{
    const lr_regex *regex;
    ck_assert_int_eq(lr_regex_compile(cx, repeated("(", 100000, ""), 0, &regex), LR_REJECT);
    ck_assert_int_eq(lr_regex_compile(cx, repeated("[", 100000, ""), 0, &regex), LR_REJECT);
    ck_assert_int_eq(cx->fault.code, LR_FAULT_LIMIT);
}

START_TEST(matches_the_whole_text_by_any_alternative)
{
    bool matched = false;
    expect_ok(lr_regex_matches(cx, compiled("a|ab"), LR_TEXT("ab"), &matched));
    ck_assert(matched);
    expect_ok(lr_regex_matches(cx, compiled("a+"), LR_TEXT("a\n"), &matched));
    ck_assert(!matched);
}

START_TEST(rejects_runaway_matching)
{
    static const struct {
        const char *pattern;
        size_t length;
    } cases[] = { { "(a+)+$", 40 }, { "(a|aa)*$", 80 }, { "(?:a*+c|a)+$", 50000 } };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        cx->steps_left = 100000;
        lr_search search = { .regex = compiled(cases[i].pattern),
                             .text = repeated("a", cases[i].length, "!") };
        expect(lr_search_next(cx, &search) == LR_REJECT, "`%s` ran on", cases[i].pattern);
        ck_assert_ptr_nonnull(strstr(cx->fault.message, "--max-steps"));
    }
}

START_TEST(linear_matching_costs_no_steps)
{
    static const char *const patterns[] = { "\\s+", "(\\w+) ", ".*nowhere", "[^!]*!", "\\bab\\b" };
    const lr_text text = repeated("ab cd ", 50000, "!");
    cx->steps_left = 0;
    for (size_t i = 0; i < LR_COUNT(patterns); i++) {
        lr_text same;
        expect_ok(lr_regex_replace(cx, compiled(patterns[i]), text, LR_TEXT("$0"), LR_EVERY_MATCH,
                                   &same));
        ck_assert(lr_text_equal(same, text));
    }
}

START_TEST(cache_gives_each_pattern_its_own_regex)
{
    for (uint32_t i = 0; i < 600; i++) {
        const char *number = lr_arena_printf(&cx->arena, "%u", i % 200);
        const char *pattern = lr_arena_printf(&cx->arena, "0*%s", number);
        const lr_regex *regex;
        bool matched = false;
        expect_ok(lr_regex_cached(cx, lr_text_of(pattern), &regex));
        expect_ok(lr_regex_matches(cx, regex, lr_text_of(number), &matched));
        expect(matched, "%s", pattern);
        lr_context_next_record(cx);
    }
}

START_TEST(splits_as_java_does)
{
    static const struct {
        const char *pattern, *text;
        int32_t limit;
        const char *wanted;
    } cases[] = {
        { ",", ",a,,b,,", 0, "[, a, , b]" }, { ",", "a,,", -1, "[a, , ]" },
        { ",", "a,b,c", 2, "[a, b,c]" },     { ",", ",,", 0, "[]" },
        { "", "a🙂", 0, "[a, 🙂]" },     { "(?=a)", "aba", 0, "[ab, a]" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        lr_value pieces;
        lr_text text;
        expect_ok(lr_regex_split(cx, compiled(cases[i].pattern), lr_text_of(cases[i].text),
                                 cases[i].limit, &pieces));
        expect_ok(lr_value_text(cx, pieces, &text));
        expect_text(text, cases[i].wanted);
    }
}

START_TEST(runs_sed_scripts)
{
    static const char *const cases[][3] = {
        { "s/a/b/2", "aaa", "aba" },
        { "s/a/b/2g", "aaa", "abb" },
        { "s/a/b/5", "aaa", "aaa" },
        { "s/A/b/gIp", "aA", "bb" },
        { "s//-/g", "ab", "-a-b-" },
        { "s§\\§§/§", "a§", "a/" },
        { "s/\\\\/\\//", "a\\", "a/" },
        { "s/(a)(x)?/$11$2\\n&/", "a", "a1n&" },
        { "s/(?<n>a)/${n}\\$/", "a", "a$" },
        { "y/aéc/ß1/", "aéc", "ß1c" },
        { "/b+/d", "abc", "" },
        { "/x/d", "abc", "abc" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        const lr_sed *sed;
        lr_text edited;
        expect_ok(lr_sed_compile(cx, lr_text_of(cases[i][0]), LR_SED_FOR_VALUES, &sed));
        expect_ok(lr_sed_apply(cx, sed, lr_text_of(cases[i][1]), &edited));
        expect_text(edited, cases[i][2]);
    }
}

START_TEST(refuses_bad_scripts)
{
    static const char *const scripts[] = { "",          "s",       "s/a/b/0",   "s/a/b/g2",
                                           "s/a/${b}/", "y/a/b/g", "s\\a\\b\\", "/a/d",
                                           "s/a/b/i",   "p" };
    for (size_t i = 0; i < LR_COUNT(scripts); i++) {
        const lr_sed *sed;
        expect(lr_sed_compile(cx, lr_text_of(scripts[i]), LR_SED_FOR_NAMES, &sed) == LR_REJECT,
               "`%s` was taken", scripts[i]);
    }
}

/* ---- Scans against PCRE2 ---- */

static const char *random_pattern(uint64_t *seed)
{
    static const char *const atoms[] = { "a",     "b",      ",",      "é",   ".",      "\\d",
                                         "\\D",   "\\s",    "\\S",    "\\w", "[^,]",   "[a-c]",
                                         "[^aé]", "[\\d,]", "[à-ü1]", "\\n", "[\\W1]", "[^\\S]" };
    static const char *const repeats[] = { "",    "",      "",     "+",  "+",  "*",   "?",
                                           "{2}", "{1,3}", "{2,}", "++", "*+", "{0}", "+?" };
    static const char *const starts[] = { "", "", "", "^", "(?i)", "(?d)" };
    static const char *const openings[] = { "(", "(", "(?:" };
    lr_buffer pattern = lr_scratch(cx);
    lr_buffer_string(&pattern, PICK(seed, starts));
    uint32_t open = 0;
    for (uint32_t left = 1 + random_below(seed, 4); left > 0; left--) {
        for (; random_below(seed, 4) == 0; open++)
            lr_buffer_string(&pattern, PICK(seed, openings));
        lr_buffer_string(&pattern, PICK(seed, atoms));
        lr_buffer_string(&pattern, PICK(seed, repeats));
        for (; open > 0 && (left == 1 || random_below(seed, 2)); open--)
            lr_buffer_put(&pattern, ')');
    }
    lr_buffer_string(&pattern, random_below(seed, 4) == 0 ? "$" : "");
    return lr_arena_copy(&cx->arena, lr_buffer_view(&pattern));
}

static lr_text random_subject(uint64_t *seed)
{
    static const char *const pieces[] = { "a", "a", "b", "A",  ",",  ",",      "1", "12",
                                          " ", "é", "ü", "\n", "\r", "\u2028", "🚀" };
    lr_buffer text = lr_scratch(cx);
    for (uint32_t left = random_below(seed, random_below(seed, 8) ? 8 : 150); left > 0; left--)
        lr_buffer_string(&text, PICK(seed, pieces));
    return lr_buffer_view(&text);
}

/* Every match with its groups, whether the whole text matches, and some replacements. */
static lr_text all_results(const lr_regex *regex, lr_text text)
{
    lr_buffer out = lr_scratch(cx);
    for (lr_search search = { regex, text };;) {
        expect_ok(lr_search_next(cx, &search));
        if (!search.found)
            break;
        for (uint32_t group = 0; group <= lr_regex_group_count(regex); group++) {
            lr_text part;
            expect(lr_search_group(&search, group, &part), "group %u is missing", group);
            lr_buffer_printf(&out, "%td+%zu ", text.length ? part.data - text.data : 0,
                             part.length);
        }
    }
    bool is_whole = false;
    expect_ok(lr_regex_matches(cx, regex, text, &is_whole));
    lr_buffer_put(&out, is_whole ? 'y' : 'n');
    for (size_t length = 0; length < 3; length++) {
        lr_text edited;
        expect_ok(
            lr_regex_replace(cx, regex, text, (lr_text){ "__", length }, LR_EVERY_MATCH, &edited));
        lr_buffer_text(&out, edited);
    }
    return lr_buffer_view(&out);
}

START_TEST(scans_find_what_pcre2_finds)
{
    enum { PATTERNS = 3000, TEXTS = 25 };
    uint64_t seed = 5;
    uint32_t scan_count = 0;
    for (uint32_t i = 0; i < PATTERNS; i++) {
        lr_context_next_record(cx);
        use_random_kernels(&seed);
        const char *pattern = random_pattern(&seed);
        const lr_regex *regex = compiled(pattern);
        lr_regex without_scan = *regex;
        without_scan.scan = NULL;
        scan_count += regex->scan != NULL;
        for (uint32_t j = 0; regex->scan && j < TEXTS; j++) {
            const lr_text text = random_subject(&seed);
            expect(lr_text_equal(all_results(regex, text), all_results(&without_scan, text)),
                   "`%s` on `%.*s`", pattern, (int)text.length, text.data);
        }
    }
    ck_assert_uint_gt(scan_count, PATTERNS / 2);
}

SUITE(regex, scans_find_what_pcre2_finds, follows_the_dialect_of_java,
      refuses_bad_patterns_by_their_cause, bounds_nesting,
      matches_the_whole_text_by_any_alternative, rejects_runaway_matching,
      linear_matching_costs_no_steps, cache_gives_each_pattern_its_own_regex, splits_as_java_does,
      runs_sed_scripts, refuses_bad_scripts)
