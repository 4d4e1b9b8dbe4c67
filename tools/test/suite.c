#include "tools/test/suite.h"

#include "runtime/base/vector.h"
#include "runtime/simd/kernels.h"

#include <inttypes.h>

#define AS_WORD(tag, word) word,
#define AS_LISTED(tag, word) " " word ":"
static const char *const words[] = { LR_TEST_KEYS(AS_WORD) };

static lr_status split_line(lr_arena *arena, lr_test_line *line)
{
    const lr_text text = line->text;
    const char *colon = memchr(text.data, ':', text.length);
    if (!colon)
        return LR_INVALID;
    lr_text word = lr_text_trim((lr_text){ text.data, (size_t)(colon - text.data) });
    const char *space = memchr(word.data, ' ', word.length);
    if (space) {
        line->stage = lr_text_trim(lr_text_slice(word, (size_t)(space - word.data), word.length));
        word.length = (size_t)(space - word.data);
    }
    line->key = 0;
    while (line->key < LR_KEY_READ_OPTION && !lr_text_is(word, words[line->key]))
        line->key++;
    for (const char *const *name = lr_read_option_names; *name; name++)
        if (lr_text_is(word, *name))
            line->option = *name;
    if (line->key == LR_KEY_READ_OPTION && !line->option)
        return LR_INVALID;
    if (space && line->key != LR_KEY_OUT && line->key != LR_KEY_IN && line->key != LR_KEY_INPUT)
        return LR_INVALID;

    /* Input keeps every blank but the one after the colon. */
    lr_text value = lr_text_slice(text, (size_t)(colon + 1 - text.data), text.length);
    if (line->key != LR_KEY_IN)
        value = lr_text_trim(value);
    else if (lr_text_starts_with(value, LR_TEXT(" ")))
        value = lr_text_slice(value, 1, value.length);
    line->value = (lr_text){ lr_arena_copy(arena, value), value.length };
    return !line->value.data ? LR_NOMEM : LR_OK;
}

static lr_status append(lr_arena *arena, lr_test_lines *lines, lr_test_line line)
{
    return LR_APPEND(arena, lines->items, lines->count, lines->capacity, line);
}

lr_status lr_test_lines_add(lr_arena *arena, lr_test_lines *lines, lr_text text, uint32_t number)
{
    lr_test_line line = { LR_KEY_NOTE, number, text };
    const lr_text trimmed = lr_text_trim(text);
    if (trimmed.length > 0 && trimmed.data[0] != '#')
        LR_TRY(split_line(arena, &line));
    return append(arena, lines, line);
}

const char *lr_test_setting(const lr_test_lines *lines, lr_test_key key)
{
    for (size_t i = lines->count; i-- > 0;)
        if (lines->items[i].key == key)
            return lines->items[i].value.data;
    return NULL;
}

lr_status lr_test_read_options(lr_arena *arena, const lr_test_lines *lines, lr_read_options *out,
                               lr_fault *fault)
{
    lr_settings settings = { 0 };
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].option)
            LR_TRY(LR_PUSH(arena, settings,
                           (lr_setting){ lines->items[i].option, lines->items[i].value.data }));
    return lr_read_options_fill(out, settings, fault);
}

/* ---- Reading ---- */

static lr_text cut_line(lr_text *rest, lr_suite *suite)
{
    size_t length = 0;
    while (length < rest->length && rest->data[length] != '\n' && rest->data[length] != '\r')
        length++;
    const lr_text line = lr_text_slice(*rest, 0, length);
    *rest = lr_text_slice(*rest, length, rest->length);
    const bool is_pair = lr_text_starts_with(*rest, LR_TEXT("\r\n"));
    if (is_pair)
        suite->line_end = "\r\n";
    *rest = lr_text_slice(*rest, (size_t)(rest->length > 0) + is_pair, rest->length);
    return line;
}

/* NULL if the line is sound, and in its place. */
static const char *problem_with(const lr_test_line *line, bool is_in_case)
{
    const bool is_binding = line->key == LR_KEY_DEFINE || line->key == LR_KEY_RESOURCE;
    if (is_in_case && line->key < LR_KEY_TEST)
        return "this setting must come before the first `test:`";
    if (!is_in_case && line->key > LR_KEY_TEST && line->key < LR_KEY_READ_OPTION)
        return "this line must come after a `test:` line";
    if (is_binding && !strchr(line->value.data, '='))
        return "this setting takes NAME=VALUE";
    return NULL;
}

static lr_status place_line(lr_arena *arena, lr_suite *suite, lr_test_line line)
{
    if (line.key == LR_KEY_TEST) {
        LR_TRY(LR_APPEND(arena, suite->cases, suite->case_count, suite->case_capacity,
                         (lr_test_case){ 0 }));
    }
    const size_t count = suite->case_count;
    return append(arena, count > 0 ? &suite->cases[count - 1].lines : &suite->settings, line);
}

#define refuse(suite, number, fault, problem)                                                      \
    lr_fail((fault), LR_INVALID, "%s:%" PRIu32 ": %s", (suite)->path, (number), (problem))

static lr_status read_line(lr_arena *arena, lr_suite *suite, lr_text text, uint32_t number,
                           lr_fault *fault)
{
    if (!lr_kernels_choose()->is_utf8(text) || memchr(text.data, '\0', text.length))
        return refuse(suite, number, fault, "the line is not UTF-8 text");
    lr_test_lines one = { 0 };
    const lr_status status = lr_test_lines_add(arena, &one, text, number);
    if (status == LR_INVALID)
        return refuse(
            suite, number, fault,
            "a line must start with #, an option for reading such as from:, or one of" LR_TEST_KEYS(
                AS_LISTED));
    LR_TRY(status);
    if (one.items->option && lr_read_option_set(&(lr_read_options){ 0 }, one.items->option,
                                                one.items->value.data, fault) != LR_OK)
        return refuse(suite, number, fault, fault->message);
    const char *problem = problem_with(one.items, suite->case_count > 0);
    return problem ? refuse(suite, number, fault, problem) : place_line(arena, suite, one.items[0]);
}

/* There must be some input, and no source may have both kinds. */
static bool has_sound_inputs(const lr_test_lines *lines)
{
    for (size_t file = 0; file < lines->count; file++)
        for (size_t i = 0; lines->items[file].key == LR_KEY_INPUT && i < lines->count; i++)
            if (lines->items[i].key == LR_KEY_IN &&
                lr_text_equal(lines->items[i].stage, lines->items[file].stage))
                return false;
    return lr_test_setting(lines, LR_KEY_IN) || lr_test_setting(lines, LR_KEY_INPUT);
}

lr_status lr_suite_read(lr_arena *arena, const lr_source_file *source, lr_suite *out,
                        lr_fault *fault)
{
    *out = (lr_suite){ source->name, "\n" };
    lr_text rest =
        lr_text_slice(source->text, lr_first_character(source->text), source->text.length);
    for (uint32_t number = 1; rest.length > 0; number++)
        LR_TRY(read_line(arena, out, cut_line(&rest, out), number, fault));
    if (out->case_count == 0)
        return refuse(out, 1, fault, "the file has no `test:` line");
    for (size_t i = 0; i < out->case_count; i++) {
        const lr_test_lines *lines = &out->cases[i].lines;
        if (!has_sound_inputs(lines))
            return refuse(out, lines->items->number, fault,
                          "a test needs either `in:` lines or an `input:` file");
    }
    return LR_OK;
}

/* ---- Writing ---- */

static void write_line(const lr_suite *suite, const lr_test_line *line, lr_buffer *out)
{
    lr_buffer_text(out, line->text);
    lr_buffer_string(out, suite->line_end);
}

static void write_case(const lr_suite *suite, const lr_test_case *test, lr_buffer *out)
{
    const bool is_stale = test->has_run && test->failure.length > 0;
    size_t last = test->lines.count - 1;
    while (test->lines.items[last].key == LR_KEY_NOTE)
        last--;
    for (size_t i = 0; i < test->lines.count; i++) {
        if (!is_stale || !lr_is_expectation(&test->lines.items[i]))
            write_line(suite, &test->lines.items[i], out);
        for (size_t j = 0; is_stale && i == last && j < test->actual.count; j++)
            write_line(suite, &test->actual.items[j], out);
    }
}

void lr_suite_write_updated(const lr_suite *suite, lr_buffer *out)
{
    for (size_t i = 0; i < suite->settings.count; i++)
        write_line(suite, &suite->settings.items[i], out);
    for (size_t i = 0; i < suite->case_count; i++)
        write_case(suite, &suite->cases[i], out);
}
