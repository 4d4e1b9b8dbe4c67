#include "runtime/text/regex/translate.h"

#include "runtime/text/regex/reader.h"
#include "runtime/text/utf8.h"

#include <unicode/uchar.h>

#define LINE_ENDS "\\n\\r\\x{85}\\x{2028}\\x{2029}"
#define TEXT_START "(?:\\A)"
#define NOT_WITHIN_CRLF "(?!(?<=\\r)\\n)"

/* The forms that depend on what ends a line. */
typedef struct line_forms {
    const char *dot;
    const char *line_start;
    const char *line_end;
    const char *last_line_end;
} line_forms;

static const line_forms any_lines = {
    .dot = "[^" LINE_ENDS "]",
    .line_start = "(?:(?<![^" LINE_ENDS "])(?!\\z)" NOT_WITHIN_CRLF ")",
    .line_end = "(?:(?![^" LINE_ENDS "])" NOT_WITHIN_CRLF ")",
    .last_line_end = "(?:(?=(?:\\r\\n|[" LINE_ENDS "])?\\z)" NOT_WITHIN_CRLF ")",
};

static const line_forms unix_lines = {
    .dot = "[^\\n]",
    .line_start = "(?:(?<![^\\n])(?!\\z))",
    .line_end = "(?![^\\n])",
    .last_line_end = "(?=\\n?\\z)",
};

typedef struct translator {
    lr_regex_reader reader;
    lr_buffer out;
    lr_buffer literal;
    lr_scan_builder *scan;
    bool is_literal;
    bool metered;
    bool refers_back;
    uint32_t groups; /* opened so far */
} translator;

static lr_status emit(translator *t, const char *form)
{
    lr_buffer_string(&t->out, form);
    return lr_buffer_status(&t->out);
}

static lr_status write_meter(translator *t)
{
    return emit(t, t->metered ? "(?C)" : "");
}

static lr_text written_since(const translator *t, size_t start)
{
    return lr_text_slice(lr_buffer_view(&t->out), start, t->out.length);
}

static bool has_mode(const translator *t, lr_regex_mode mode)
{
    return (t->reader.modes & mode) != 0;
}

static const line_forms *lines(const translator *t)
{
    return has_mode(t, LR_MODE_UNIX_LINES) ? &unix_lines : &any_lines;
}

static bool is_digit(int32_t code_point)
{
    return code_point >= '0' && code_point <= '9';
}

static bool is_repeat(int32_t code_point)
{
    return code_point == '*' || code_point == '+' || code_point == '?' || code_point == '{';
}

/* ---- Escapes ---- */

static lr_status write_boundary(translator *t, bool wanted)
{
    const char *word = has_mode(t, LR_MODE_UNICODE_CLASSES) ? lr_shorthand_members(&t->reader, 'w')
                                                            : "\\p{L}\\p{Nd}_";
    lr_buffer_printf(&t->out, "(?(?<=[%s])(?%c[%s])|(?%c[%s]))", word, wanted ? '!' : '=', word,
                     wanted ? '=' : '!', word);
    return lr_buffer_status(&t->out);
}

static lr_status write_reference(translator *t, lr_text group)
{
    t->refers_back = true;
    LR_TRY(emit(t, has_mode(t, LR_MODE_IGNORE_CASE) ? "(?i:\\g{" : "(?:\\g{"));
    lr_buffer_text(&t->out, group);
    return emit(t, "})");
}

/* After its first digit. More are taken while they name a group that has been opened. */
static lr_status translate_numbered_reference(translator *t, int32_t first)
{
    lr_regex_reader *reader = &t->reader;
    const size_t start = reader->at - 1;
    uint64_t group = (uint64_t)first - '0';
    for (; reader->at < reader->pattern.length; reader->at++) {
        const char next = reader->pattern.data[reader->at];
        group = group * 10 + (uint64_t)next - '0';
        if (!lr_is_digit(next) || group > t->groups)
            break;
    }
    return write_reference(t, lr_text_slice(reader->pattern, start, reader->at));
}

/* After a `<`. */
static lr_status read_group_name(lr_regex_reader *reader, lr_text *name)
{
    LR_TRY(lr_reader_until(reader, '>', name));
    bool valid = name->length > 0 && lr_is_ascii(*name) && !lr_is_digit(name->data[0]);
    for (size_t at = 0; valid && at < name->length; at++)
        valid = u_isalnum(name->data[at]);
    if (!valid)
        return lr_reader_refuse(reader, "a group's name must be a letter, then letters and digits");
    return LR_OK;
}

static lr_status translate_named_reference(translator *t)
{
    lr_text name;
    if (!lr_reader_take(&t->reader, "<"))
        return lr_reader_refuse(&t->reader, "`\\k` needs a name in angle brackets");
    LR_TRY(read_group_name(&t->reader, &name));
    return write_reference(t, name);
}

static lr_status translate_character(translator *t, int32_t code_point, bool *is_plain)
{
    *is_plain = !has_mode(t, LR_MODE_IGNORE_CASE) && !U_IS_SURROGATE(code_point);
    if (*is_plain)
        lr_buffer_code_point(&t->literal, (uint32_t)code_point);
    return lr_write_character(&t->reader, code_point, &t->out);
}

static lr_status translate_escape(translator *t, bool *is_plain)
{
    const int32_t letter = lr_reader_escape_letter(&t->reader);
    switch (letter) {
    case 'A':
    case 'G':
    case 'z':
    case 'R':
    case 'X':
        lr_buffer_printf(&t->out, "(?:\\%c)", letter);
        return lr_buffer_status(&t->out);
    case 'Z':
        return emit(t, lines(t)->last_line_end);
    case 'b':
    case 'B':
        return write_boundary(t, letter == 'b');
    case 'k':
        return translate_named_reference(t);
    default:
        break;
    }
    if (lr_is_class_letter(letter))
        return lr_write_class_escape(&t->reader, letter, &t->out);
    if (is_digit(letter) && letter != '0')
        return translate_numbered_reference(t, letter);
    int32_t code_point;
    LR_TRY(lr_reader_character(&t->reader, letter, &code_point));
    return translate_character(t, code_point, is_plain);
}

/* ---- Repeats ---- */

static bool copy_digits(translator *t)
{
    const bool any = is_digit(lr_reader_peek(&t->reader));
    while (is_digit(lr_reader_peek(&t->reader)))
        lr_buffer_put(&t->out, (char)lr_reader_next(&t->reader));
    return any;
}

static bool copy_if_next(translator *t, const char *wanted)
{
    const bool taken = lr_reader_take(&t->reader, wanted);
    if (taken)
        lr_buffer_string(&t->out, wanted);
    return taken;
}

static lr_status translate_repeat(translator *t)
{
    const size_t start = t->out.length;
    const int32_t sign = lr_reader_next(&t->reader);
    lr_buffer_put(&t->out, (char)sign);
    if (sign == '{') {
        const bool has_least = copy_digits(t);
        if (copy_if_next(t, ","))
            copy_digits(t);
        if (!has_least || !copy_if_next(t, "}"))
            return lr_reader_refuse(&t->reader, "a `{` must begin `{n}`, `{n,}` or `{n,m}`; "
                                                "write `\\{` for the character");
    }
    if (!copy_if_next(t, "?"))
        copy_if_next(t, "+");
    LR_TRY(lr_buffer_status(&t->out));
    lr_scan_add_repeat(t->scan, written_since(t, start));
    return LR_OK;
}

/* ---- Groups ---- */

static void read_modes(lr_regex_reader *reader)
{
    static const char letters[] = LR_MODE_LETTERS;
    for (bool on = true;; lr_reader_next(reader)) {
        on = on && !lr_reader_take(reader, "-");
        const int32_t letter = lr_reader_peek(reader);
        const char *found = letter > 0 && letter < LR_ASCII_END ? strchr(letters, letter) : NULL;
        if (!found)
            return;
        uint32_t modes = 1U << (found - letters);
        if (modes == LR_MODE_UNICODE_CLASSES)
            modes |= LR_MODE_UNICODE_CASE;
        reader->modes = on ? reader->modes | modes : reader->modes & ~modes;
    }
}

/* After a `(`. A setting such as `(?i)` opens nothing. */
static lr_status translate_opening(translator *t, bool *opened)
{
    static const char *const same_in_both[] = { "=", "!", ">", "<=", "<!" };
    lr_regex_reader *reader = &t->reader;
    *opened = true;
    if (!lr_reader_take(reader, "?")) {
        t->groups++;
        return emit(t, "(");
    }
    for (size_t i = 0; i < LR_COUNT(same_in_both); i++) {
        if (lr_reader_take(reader, same_in_both[i])) {
            lr_scan_rule_out(t->scan);
            LR_TRY(emit(t, "(?"));
            return emit(t, same_in_both[i]);
        }
    }
    if (lr_reader_take(reader, "<")) {
        lr_text name;
        LR_TRY(read_group_name(reader, &name));
        t->groups++;
        lr_buffer_printf(&t->out, "(?<%.*s>", (int)name.length, name.data);
        return LR_OK;
    }
    read_modes(reader);
    if (lr_reader_take(reader, ":"))
        return emit(t, "(?:");
    *opened = false;
    if (!lr_reader_take(reader, ")"))
        return lr_reader_refuse(reader, "what follows `(?` is not a flag or a kind of group");
    return LR_OK;
}

static lr_status translate_alternatives(translator *t);

static lr_status translate_group(translator *t, bool *opened)
{
    const uint32_t outer_modes = t->reader.modes;
    const uint32_t groups_before = t->groups;
    LR_TRY(translate_opening(t, opened));
    if (!*opened)
        return LR_OK;
    const uint32_t group = t->groups > groups_before ? t->groups : 0;
    lr_scan_open_group(t->scan, group);
    LR_TRY(lr_reader_descend(&t->reader));
    LR_TRY(write_meter(t));
    LR_TRY(translate_alternatives(t));
    if (!lr_reader_take(&t->reader, ")"))
        return lr_reader_refuse(&t->reader, "a `(` is never closed");
    t->reader.depth--;
    t->reader.modes = outer_modes;
    lr_scan_close_group(t->scan, group);
    return emit(t, ")");
}

/* ---- The whole ---- */

static lr_status translate_atom(translator *t, int32_t first, bool *is_plain)
{
    const bool multiline = has_mode(t, LR_MODE_MULTILINE);
    switch (first) {
    case '\\':
        return translate_escape(t, is_plain);
    case '[':
        return lr_write_class(&t->reader, &t->out);
    case '.':
        return emit(t, has_mode(t, LR_MODE_DOT_ALL) ? "\\p{Any}" : lines(t)->dot);
    case '^':
        return emit(t, multiline ? lines(t)->line_start : TEXT_START);
    case '$':
        return emit(t, multiline ? lines(t)->line_end : lines(t)->last_line_end);
    default:
        if (is_repeat(first))
            return lr_reader_refuse(&t->reader, "a `*`, `+`, `?` or `{` has nothing to repeat; "
                                                "a backslash makes it a plain character");
        return translate_character(t, first, is_plain);
    }
}

static lr_status translate_and_scan_atom(translator *t, int32_t first, bool *is_plain)
{
    const size_t start = t->out.length;
    LR_TRY(translate_atom(t, first, is_plain));
    const lr_text atom = written_since(t, start);
    if (lr_text_is(atom, TEXT_START))
        lr_scan_add_anchor(t->scan, LR_ANCHOR_TEXT_START);
    else if (lr_text_is(atom, lines(t)->last_line_end))
        lr_scan_add_anchor(t->scan, LR_ANCHOR_LAST_LINE_END);
    else
        lr_scan_add_atom(t->scan, atom);
    return LR_OK;
}

/* Up to a `)` or the end. */
static lr_status translate_alternatives(translator *t)
{
    for (int32_t next; (next = lr_reader_peek(&t->reader)) != LR_PATTERN_END && next != ')';) {
        bool is_plain = false;
        bool may_repeat = next != '|';
        lr_reader_next(&t->reader);
        if (next == '|') {
            lr_scan_rule_out(t->scan);
            LR_TRY(emit(t, "|"));
        } else if (next == '(') {
            LR_TRY(translate_group(t, &may_repeat));
        } else {
            LR_TRY(translate_and_scan_atom(t, next, &is_plain));
        }

        const bool repeats = may_repeat && is_repeat(lr_reader_peek(&t->reader));
        if (repeats)
            LR_TRY(translate_repeat(t));
        if (repeats || next == '(')
            LR_TRY(write_meter(t));
        t->is_literal = t->is_literal && is_plain && !repeats;
    }
    return LR_OK;
}

/* If such a pattern fails at the start of a line, it fails all along that line. */
static bool starts_with_any_run(lr_text pattern)
{
    static const char *const runs[] = { ".*", ".+", "(.*)", "(.+)", "(.*?)", "(.+?)" };
    for (size_t i = 0; i < LR_COUNT(runs); i++) {
        const lr_text run = lr_text_of(runs[i]);
        if (lr_text_starts_with(pattern, run))
            return run.data[0] == '.' || pattern.length == run.length ||
                   !is_repeat(pattern.data[run.length]);
    }
    return false;
}

lr_status lr_regex_translate(lr_context *cx, lr_text pattern, bool ignore_case, bool metered,
                             lr_translation *out)
{
    const lr_text once_a_line = LR_TEXT("(?:\\G|(?<=[" LINE_ENDS "]))");
    translator t = {
        .out = lr_scratch(cx), .literal = lr_scratch(cx), .is_literal = true, .metered = metered
    };
    if (!metered && !(t.scan = lr_scan_builder_new(cx)))
        return LR_NOMEM;
    LR_TRY(lr_reader_open(cx, pattern, ignore_case ? LR_MODE_IGNORE_CASE : 0, &t.reader));
    lr_buffer_text(&t.out, once_a_line);
    LR_TRY(translate_alternatives(&t));
    if (lr_reader_peek(&t.reader) == ')')
        return lr_reader_refuse(&t.reader, "a `)` closes nothing");
    if (t.out.failed || t.literal.failed)
        return LR_NOMEM;

    const bool keeps_prefix = starts_with_any_run(t.reader.pattern) && !t.refers_back;
    out->pattern =
        lr_text_slice(lr_buffer_view(&t.out), keeps_prefix ? 0 : once_a_line.length, t.out.length);
    out->scan = t.scan;
    out->literal = t.is_literal ? lr_buffer_view(&t.literal) : LR_TEXT("");
    return LR_OK;
}
