#include "runtime/text/regex/reader.h"

#include "runtime/text/escape.h"
#include "runtime/text/regex/translate.h"
#include "runtime/text/utf8.h"

#include <unicode/uchar.h>

enum { CONTROL_BIT = 0x40 };

lr_status lr_regex_refuse(lr_context *cx, lr_text pattern, const char *why)
{
    return lr_reject(cx, "bad regular expression `%.*s`: %s", LR_SHOW(pattern), why);
}

lr_status lr_reader_refuse(const lr_regex_reader *reader, const char *why)
{
    return lr_regex_refuse(reader->cx, reader->original, why);
}

/* Spells out what \Q quotes, from `at` on, and gives the offset after its \E. */
static size_t spell_quoted(lr_text pattern, size_t at, lr_buffer *out)
{
    const lr_text closing = LR_TEXT("\\E");
    const size_t end = lr_text_find(pattern, closing, at);
    while (at < end && at < pattern.length)
        lr_buffer_printf(out, "\\x{%X}", lr_utf8_next(pattern, &at));
    return end == LR_NO_POSITION ? at : at + closing.length;
}

lr_status lr_reader_open(lr_context *cx, lr_text pattern, uint32_t modes, lr_regex_reader *out)
{
    lr_buffer unquoted = lr_scratch(cx);
    bool has_property = false;
    for (size_t at = 0; at < pattern.length;) {
        const bool escape = pattern.data[at] == '\\' && at + 1 < pattern.length;
        const size_t end = at + (escape ? 2 : 1);
        has_property |= escape && u_tolower(pattern.data[at + 1] & UINT8_MAX) == 'p';
        if (escape && pattern.data[at + 1] == 'Q') {
            at = spell_quoted(pattern, end, &unquoted);
        } else {
            lr_buffer_text(&unquoted, lr_text_slice(pattern, at, end));
            at = end;
        }
    }
    *out = (lr_regex_reader){
        .cx = cx, .original = pattern, .pattern = lr_buffer_view(&unquoted), .modes = modes
    };
    out->has_property = has_property;
    return lr_buffer_status(&unquoted);
}

static void skip_comments(lr_regex_reader *reader)
{
    if (!(reader->modes & LR_MODE_COMMENTS))
        return;
    for (bool in_comment = false; reader->at < reader->pattern.length; reader->at++) {
        const char next = reader->pattern.data[reader->at];
        in_comment = next == '#' || (in_comment && next != '\n' && next != '\r');
        if (!in_comment && next != ' ' && (next < '\t' || next > '\r'))
            return;
    }
}

int32_t lr_reader_escape_letter(lr_regex_reader *reader)
{
    if (reader->at == reader->pattern.length)
        return LR_PATTERN_END;
    return (int32_t)lr_utf8_next(reader->pattern, &reader->at);
}

int32_t lr_reader_next(lr_regex_reader *reader)
{
    skip_comments(reader);
    return lr_reader_escape_letter(reader);
}

int32_t lr_reader_peek(lr_regex_reader *reader)
{
    skip_comments(reader);
    lr_regex_reader ahead = *reader;
    return lr_reader_next(&ahead);
}

bool lr_reader_take(lr_regex_reader *reader, const char *wanted)
{
    skip_comments(reader);
    const lr_text rest = lr_text_slice(reader->pattern, reader->at, reader->pattern.length);
    if (!lr_text_starts_with(rest, lr_text_of(wanted)))
        return false;
    reader->at += strlen(wanted);
    return true;
}

lr_status lr_reader_until(lr_regex_reader *reader, char closing, lr_text *out)
{
    const size_t end = lr_text_find(reader->pattern, (lr_text){ &closing, 1 }, reader->at);
    *out = LR_TEXT("");
    if (end == LR_NO_POSITION)
        return lr_reader_refuse(reader,
                                closing == '}' ? "a `{` is never closed" : "a `<` is never closed");
    *out = lr_text_slice(reader->pattern, reader->at, end);
    reader->at = end + 1;
    return LR_OK;
}

/* After \x: two digits, or any number in braces. Gives -1 for anything else. */
static int32_t read_hex_escape(lr_regex_reader *reader)
{
    if (!lr_reader_take(reader, "{"))
        return lr_read_hex(reader->pattern, &reader->at, 2);
    int32_t code_point = lr_read_hex(reader->pattern, &reader->at, 1);
    while (code_point >= 0 && !lr_reader_take(reader, "}")) {
        const int32_t digit = lr_read_hex(reader->pattern, &reader->at, 1);
        code_point = code_point * 16 + digit;
        if (digit < 0 || code_point > UCHAR_MAX_VALUE)
            return -1;
    }
    return code_point;
}

static int32_t read_character(lr_regex_reader *reader, int32_t letter)
{
    static const char letters[] = "tnrfae";
    static const char controls[] = "\t\n\r\f\a\033";
    switch (letter) {
    case '0':
        return lr_read_octal(reader->pattern, &reader->at);
    case 'x':
        return read_hex_escape(reader);
    case 'u':
        return lr_read_unicode_escape(reader->pattern, &reader->at);
    case 'c':
        return lr_reader_escape_letter(reader) ^ CONTROL_BIT;
    default:
        if (letter >= LR_ASCII_END || !u_isalnum(letter))
            return letter;
        const char *found = strchr(letters, letter);
        return found ? controls[found - letters] : -1;
    }
}

lr_status lr_reader_character(lr_regex_reader *reader, int32_t letter, int32_t *out)
{
    *out = read_character(reader, letter);
    if (letter == LR_PATTERN_END)
        return lr_reader_refuse(reader, "it ends in a backslash");
    if (*out >= 0)
        return LR_OK;
    const char *why =
        lr_arena_printf(&reader->cx->arena, "the escape `\\%c` is unknown or incomplete", letter);
    return why ? lr_reader_refuse(reader, why) : LR_NOMEM;
}

lr_status lr_reader_descend(lr_regex_reader *reader)
{
    return ++reader->depth > reader->cx->limits.depth ? lr_reject_limit(reader->cx, depth) : LR_OK;
}
