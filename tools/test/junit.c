#include "tools/test/junit.h"

#include <unicode/utf8.h>

/* XML has no way to write most control characters, nor bytes that are not UTF-8. */
static void write_escaped(lr_text text, lr_buffer *out)
{
    enum { REPLACEMENT = 0xFFFD };
    for (size_t at = 0; at < text.length;) {
        UChar32 c = 0;
        U8_NEXT(text.data, at, text.length, c);
        const bool is_allowed = c >= ' ' ? !U_IS_UNICODE_NONCHAR(c) : c == '\n' || c == '\t';
        if (c == '<' || c == '>' || c == '&' || c == '"')
            lr_buffer_printf(out, "&#%d;", c);
        else
            lr_buffer_code_point(out, is_allowed ? (uint32_t)c : REPLACEMENT);
    }
}

static void open_suite(const char *path, size_t tests, size_t failures, size_t errors,
                       lr_buffer *out)
{
    lr_buffer_string(out, "  <testsuite name=\"");
    write_escaped(lr_text_of(path), out);
    lr_buffer_printf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n", tests, failures,
                     errors);
}

static void open_case(const char *path, lr_text name, lr_buffer *out)
{
    lr_buffer_string(out, "    <testcase classname=\"");
    write_escaped(lr_text_of(path), out);
    lr_buffer_string(out, "\" name=\"");
    write_escaped(name, out);
    lr_buffer_string(out, "\">");
}

void lr_junit_suite(const lr_suite *suite, lr_buffer *out)
{
    size_t failures = 0;
    for (size_t i = 0; i < suite->case_count; i++)
        failures += suite->cases[i].failure.length > 0;
    open_suite(suite->path, suite->case_count, failures, 0, out);
    for (size_t i = 0; i < suite->case_count; i++) {
        const lr_test_case *test = &suite->cases[i];
        open_case(suite->path, test->lines.items->value, out);
        if (test->failure.length > 0) {
            lr_buffer_string(out, "<failure message=\"the result is not the expected one\">");
            write_escaped(test->failure, out);
            lr_buffer_string(out, "</failure>");
        }
        lr_buffer_string(out, "</testcase>\n");
    }
    lr_buffer_string(out, "  </testsuite>\n");
}

void lr_junit_error(const char *path, lr_buffer *out)
{
    open_suite(path, 1, 0, 1, out);
    open_case(path, LR_TEXT("loading"), out);
    lr_buffer_string(out, "<error message=\"the tests could not be run; see standard error\"/>"
                          "</testcase>\n  </testsuite>\n");
}
