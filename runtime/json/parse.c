/* Builds a tree a byte at a time. Text that the scanner will not take comes here too, to be read
 * leniently or to have its fault named. */
#include "runtime/base/vector.h"
#include "runtime/json/token.h"
#include "runtime/json/tree.h"

#include <unicode/utf16.h>

enum { END_OF_TEXT = -1, UNICODE_ESCAPE_BYTES = 6, SHOWN_BYTES = 24 };

typedef struct parser {
    lr_context *cx;
    lr_text text;
    size_t at;
    bool is_lenient;
} parser;

static int32_t peek_at(const parser *p, size_t ahead)
{
    return p->at + ahead < p->text.length ? (uint8_t)p->text.data[p->at + ahead] : END_OF_TEXT;
}

static int32_t peek(const parser *p)
{
    return peek_at(p, 0);
}

static lr_text rest(const parser *p)
{
    return lr_text_slice(p->text, p->at, p->text.length);
}

static bool take(parser *p, char strict, char lenient)
{
    const bool is_there = peek(p) == strict || (p->is_lenient && peek(p) == lenient);
    p->at += is_there;
    return is_there;
}

static lr_status malformed(const parser *p, const char *cause)
{
    if (p->at >= p->text.length)
        return lr_reject(p->cx, "malformed JSON: %s, but the text ends", cause);
    const lr_text after = rest(p);
    return lr_reject(p->cx, "malformed JSON at byte %zu, `%.*s`: %s", p->at + 1,
                     (int)(after.length < SHOWN_BYTES ? after.length : SHOWN_BYTES), after.data,
                     cause);
}

static void skip_blanks(parser *p)
{
    while (LR_IS_JSON_BLANK(peek(p)))
        p->at++;
}

static void skip_blanks_and_comments(parser *p)
{
    for (skip_blanks(p); p->is_lenient; skip_blanks(p)) {
        if (peek(p) == '#' || (peek(p) == '/' && peek_at(p, 1) == '/')) {
            while (peek(p) != END_OF_TEXT && peek(p) != '\n' && peek(p) != '\r')
                p->at++;
        } else if (peek(p) == '/' && peek_at(p, 1) == '*') {
            const char *end = memmem(rest(p).data + 2, rest(p).length - 2, "*/", 2);
            if (!end)
                return;
            p->at = (size_t)(end + 2 - p->text.data);
        } else {
            return;
        }
    }
}

/* The unit of the `\uXXXX` that far ahead, or -1. */
static int32_t unit_at(const parser *p, size_t ahead)
{
    if (peek_at(p, ahead) != '\\' || peek_at(p, ahead + 1) != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
        const int32_t digit = lr_hex_digit((char)peek_at(p, ahead + i));
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static lr_status check_escape(parser *p)
{
    const int32_t letter = peek_at(p, 1);
    if (letter != 'u') {
        if (letter == END_OF_TEXT || !(p->is_lenient || (letter && strchr("\"\\/bfnrt", letter))))
            return malformed(p, "this is not an escape");
        p->at += 2;
        return LR_OK;
    }
    const int32_t unit = unit_at(p, 0);
    if (unit < 0)
        return malformed(p, "`\\u` needs four hexadecimal digits");
    const bool is_pair = U16_IS_LEAD(unit) && U16_IS_TRAIL(unit_at(p, UNICODE_ESCAPE_BYTES));
    if (U16_IS_SURROGATE(unit) && !is_pair)
        return malformed(p, "this is half of a surrogate pair");
    p->at += is_pair ? 2 * UNICODE_ESCAPE_BYTES : UNICODE_ESCAPE_BYTES;
    return LR_OK;
}

static lr_status decode(lr_context *cx, lr_text *text)
{
    char *const decoded = lr_arena_alloc(&cx->arena, text->length);
    if (!decoded)
        return LR_NOMEM;
    char *end = decoded;
    for (const char *next = text->data; next < text->data + text->length;) {
        if (*next != '\\')
            *end++ = *next++;
        else if ((uint8_t)next[1] >= 0x80)
            next++;
        else
            next = lr_json_decode_escape(next, &end);
    }
    *text = (lr_text){ decoded, (size_t)(end - decoded) };
    return LR_OK;
}

static bool is_at_string(const parser *p)
{
    return peek(p) == '"' || (p->is_lenient && peek(p) == '\'');
}

static lr_status parse_string(parser *p, lr_text *out)
{
    const int32_t quote = peek(p);
    const size_t start = ++p->at;
    bool has_escapes = false;
    for (int32_t c = peek(p); c != quote; c = peek(p)) {
        if (c == END_OF_TEXT)
            return malformed(p, "a string needs its closing quote");
        if (c < ' ' && !p->is_lenient)
            return malformed(p, "a control character in a string must be escaped");
        if (c == '\\') {
            has_escapes = true;
            LR_TRY(check_escape(p));
        } else {
            p->at++;
        }
    }
    *out = lr_text_slice(p->text, start, p->at++);
    return has_escapes ? decode(p->cx, out) : LR_OK;
}

static lr_text take_word(parser *p)
{
    static const bool ends_word[256] = {
        ['{'] = true,  ['}'] = true,  ['['] = true,  [']'] = true,  [':'] = true,  [','] = true,
        [';'] = true,  ['='] = true,  ['#'] = true,  ['/'] = true,  ['\\'] = true, [' '] = true,
        ['\t'] = true, ['\n'] = true, ['\r'] = true, ['\f'] = true,
    };
    const size_t start = p->at;
    while (peek(p) != END_OF_TEXT && !ends_word[peek(p)])
        p->at++;
    return lr_text_slice(p->text, start, p->at);
}

static lr_status parse_word(parser *p, lr_json *out)
{
    static const char *const keywords[] = {
        [LR_JSON_NULL] = "null", [LR_JSON_FALSE] = "false", [LR_JSON_TRUE] = "true"
    };
    const lr_text word = take_word(p);
    if (lr_json_number_kind(word) != LR_JSON_NOT_A_NUMBER) {
        *out = lr_json_scalar(LR_JSON_NUMBER, word);
        return LR_OK;
    }
    for (size_t kind = 0; kind < LR_COUNT(keywords); kind++) {
        if (p->is_lenient ? lr_text_is_word(word, keywords[kind])
                          : lr_text_is(word, keywords[kind])) {
            *out = (lr_json){ .kind = (uint8_t)kind };
            return LR_OK;
        }
    }
    if (!p->is_lenient || word.length == 0) {
        p->at -= word.length;
        return malformed(p, "a value should come");
    }
    *out = lr_json_scalar(LR_JSON_STRING, word);
    return LR_OK;
}

static lr_status parse_value(parser *p, uint64_t depth, lr_json *out);

static lr_status parse_array(parser *p, uint64_t depth, lr_json *out)
{
    lr_json *items = NULL;
    uint32_t count = 0;
    uint32_t capacity = 0;
    skip_blanks_and_comments(p);
    for (bool goes_on = peek(p) != ']'; goes_on; goes_on = take(p, ',', ';')) {
        LR_TRY(LR_RESERVE(&p->cx->arena, items, count, capacity));
        skip_blanks_and_comments(p);
        if (p->is_lenient && (peek(p) == ',' || peek(p) == ';' || peek(p) == ']'))
            items[count++] = lr_json_null;
        else
            LR_TRY(parse_value(p, depth, &items[count++]));
        skip_blanks_and_comments(p);
    }
    *out = lr_json_array(items, count);
    return take(p, ']', ']') ? LR_OK : malformed(p, "`,` or `]` should come");
}

static lr_status parse_member(parser *p, uint64_t depth, lr_json_member *member)
{
    skip_blanks_and_comments(p);
    if (is_at_string(p))
        LR_TRY(parse_string(p, &member->key));
    else if (!p->is_lenient || (member->key = take_word(p)).length == 0)
        return malformed(p, "a key in quotes should come");
    skip_blanks_and_comments(p);
    if (p->is_lenient && lr_text_starts_with(rest(p), LR_TEXT("=>")))
        p->at += 2;
    else if (!take(p, ':', '='))
        return malformed(p, "`:` should come");
    skip_blanks_and_comments(p);
    return parse_value(p, depth, &member->value);
}

static lr_status parse_object(parser *p, uint64_t depth, lr_json *out)
{
    lr_json_member *members = NULL;
    uint32_t count = 0;
    uint32_t capacity = 0;
    skip_blanks_and_comments(p);
    for (bool goes_on = peek(p) != '}'; goes_on; goes_on = take(p, ',', ';')) {
        LR_TRY(LR_RESERVE(&p->cx->arena, members, count, capacity));
        LR_TRY(parse_member(p, depth, &members[count++]));
        skip_blanks_and_comments(p);
    }
    if (!take(p, '}', '}'))
        return malformed(p, "`,` or `}` should come");
    return lr_json_object(p->cx, members, count, out);
}

static lr_status parse_value(parser *p, uint64_t depth, lr_json *out)
{
    if (is_at_string(p)) {
        lr_text text;
        LR_TRY(parse_string(p, &text));
        *out = lr_json_scalar(LR_JSON_STRING, text);
        return LR_OK;
    }
    const int32_t opener = peek(p);
    if (opener != '{' && opener != '[')
        return parse_word(p, out);
    if (depth >= p->cx->limits.depth)
        return lr_reject_limit(p->cx, depth);
    p->at++;
    return opener == '{' ? parse_object(p, depth + 1, out) : parse_array(p, depth + 1, out);
}

static void skip_prefix(parser *p, lr_text prefix)
{
    if (p->is_lenient && lr_text_starts_with(rest(p), prefix))
        p->at += prefix.length;
    skip_blanks_and_comments(p);
}

lr_status lr_json_parse_unindexed(lr_context *cx, lr_text text, lr_json_dialect dialect,
                                  const lr_json **out)
{
    parser p = { cx, text, 0, dialect == LR_JSON_LENIENT };
    lr_json *root = LR_NEW(&cx->arena, lr_json);
    if (!root)
        return LR_NOMEM;
    skip_prefix(&p, LR_BYTE_ORDER_MARK);
    skip_prefix(&p, LR_TEXT(")]}'\n"));
    if (!p.is_lenient || peek(&p) != END_OF_TEXT)
        LR_TRY(parse_value(&p, 0, root));
    skip_blanks(&p);
    if (peek(&p) != END_OF_TEXT)
        return malformed(&p, "there is more after the document");
    *out = root;
    return LR_OK;
}
