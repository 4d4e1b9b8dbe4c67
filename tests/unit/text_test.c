#include "runtime/text/base64.h"
#include "runtime/text/case.h"
#include "runtime/text/charset.h"
#include "runtime/text/escape.h"
#include "runtime/text/utf8.h"
#include "tests/unit/support.h"

#include <ctype.h>

enum { LONGEST = 40 };

static lr_text random_bytes(uint64_t *seed, uint32_t bound, char bytes[LONGEST])
{
    const size_t length = random_below(seed, LONGEST);
    for (size_t at = 0; at < length; at++)
        bytes[at] = (char)random_below(seed, bound);
    return (lr_text){ bytes, length };
}

START_TEST(ascii_case_agrees_with_libc)
{
    uint64_t seed = 1;
    for (uint32_t turn = 0; turn < 5000; turn++) {
        char bytes[LONGEST];
        const lr_text text = random_bytes(&seed, LR_ASCII_END, bytes);
        lr_text upper;
        lr_text lower;
        expect_ok(lr_upper_case(cx, text, &upper));
        expect_ok(lr_lower_case(cx, text, &lower));
        for (size_t at = 0; at < text.length; at++)
            expect(upper.data[at] == toupper(bytes[at]) && lower.data[at] == tolower(bytes[at]),
                   "turn %u", turn);
    }
}

START_TEST(case_borrows_or_grows)
{
    const lr_text plain = LR_TEXT("no capitals here");
    lr_text changed;
    expect_ok(lr_lower_case(cx, plain, &changed));
    ck_assert_ptr_eq(changed.data, plain.data);
    expect_ok(lr_lower_case(cx, LR_TEXT("İ ΟΔΟΣ"), &changed));
    expect_text(changed, "i\u0307 οδος");
    expect_ok(lr_upper_case(cx, LR_TEXT("ﬁßŉ"), &changed));
    expect_text(changed, "FISSʼN");
}

START_TEST(counts_units_as_java_does)
{
    const lr_text text = LR_TEXT("12345678é🙂z");
    size_t at = 0;
    ck_assert_uint_eq(lr_utf8_length(text), 11);
    ck_assert_uint_eq(lr_utf16_length(text), 12);
    ck_assert(!lr_utf16_offset(text, 10, &at) && at == 10);
    ck_assert(lr_utf16_offset(text, 11, &at) && at == 14);
    ck_assert_int_eq(lr_utf16_compare(LR_TEXT("🙂"), LR_TEXT("\uFFFD")), 0xD83D - 0xFFFD);
    ck_assert_int_eq(lr_utf16_compare(LR_TEXT("a"), LR_TEXT("a🙂")), -2);
    ck_assert_int_eq(lr_utf16_hash(LR_TEXT("🙂")), 31 * 0xD83D + 0xDE42);
}

START_TEST(unescapes_java)
{
    lr_text plain;
    expect_ok(lr_unescape_java(cx, LR_TEXT("\\t\\\\\\q\\101\\400\\u00e9\\uD83D\\uDE42\\"), &plain));
    expect_text(plain, "\t\\qA 0é🙂");
    ck_assert_int_eq(lr_unescape_java(cx, LR_TEXT("\\u12"), &plain), LR_REJECT);
    ck_assert_int_eq(lr_unescape_java(cx, LR_TEXT("\\uD83Dx"), &plain), LR_REJECT);
}

START_TEST(decodes_what_it_encodes)
{
    uint64_t seed = 2;
    for (uint32_t turn = 0; turn < 1000; turn++) {
        char bytes[LONGEST];
        const lr_text text = random_bytes(&seed, UINT8_MAX + 1, bytes);
        lr_buffer encoded = lr_scratch(cx);
        lr_buffer decoded = lr_scratch(cx);
        (turn % 2 ? lr_base64_encode : lr_base32_encode)(text, &encoded);
        (turn % 2 ? lr_base64_decode : lr_base32_decode)(lr_buffer_view(&encoded), &decoded);
        expect(lr_text_equal(lr_buffer_view(&decoded), text), "turn %u", turn);
    }
}

START_TEST(decodes_charsets)
{
    const struct {
        const char *charset;
        lr_text bytes;
        const char *wanted;
    } cases[] = {
        { "utf-8", LR_TEXT("\xEF\xBB\xBFz\xFF\xE2\x82"), "\uFEFFz\uFFFD\uFFFD" },
        { "US-ASCII", LR_TEXT("a\xE9"), "a\uFFFD" },
        { "iso-8859-1", LR_TEXT("\x80\xE9"), "\xC2\x80é" },
        { "windows-1252", LR_TEXT("\x80\x81"), "€\uFFFD" },
        { "cp1252", LR_TEXT("\x9D"), "\uFFFD" },
        { "UTF-16", LR_TEXT("\xFF\xFEz\0"), "z" },
        { "UTF-16", LR_TEXT("\0z\0"), "z\uFFFD" },
        { "UTF-16LE", LR_TEXT("\xFF\xFEz\0"), "\uFEFFz" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        lr_text text;
        expect_ok(lr_charset_decode(cx, cases[i].charset, cases[i].bytes, &text));
        expect_text(text, cases[i].wanted);
    }
}

SUITE(text, ascii_case_agrees_with_libc, case_borrows_or_grows, counts_units_as_java_does,
      unescapes_java, decodes_what_it_encodes, decodes_charsets)
