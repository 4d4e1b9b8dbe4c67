#include "runtime/formats/excel/markup.h"

#include "runtime/number/parse.h"
#include "runtime/text/charset.h"
#include "runtime/text/escape.h"
#include "runtime/time/scan.h"

#include <unicode/uchar.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

/* ---- Tags ---- */

static bool is_space(char c)
{
    return (uint8_t)c <= ' ';
}

static bool take_through(lr_text *rest, lr_text closer, lr_text *inside)
{
    const char *end = memmem(rest->data, rest->length, closer.data, closer.length);
    if (!end)
        return false;
    *inside = (lr_text){ rest->data, (size_t)(end - rest->data) };
    lr_scan_skip(rest, inside->length + closer.length);
    return true;
}

static bool take_name_and_attributes(lr_text *rest, lr_tag *out)
{
    const char *const end = rest->data + rest->length;
    const char *local = rest->data;
    const char *at = local;
    for (; at < end && *at != '>' && *at != '/' && !is_space(*at); at++)
        if (*at == ':')
            local = at + 1;
    out->full_name = (lr_text){ rest->data, (size_t)(at - rest->data) };
    out->name = (lr_text){ local, (size_t)(at - local) };
    const char *const attributes = at;
    for (char quote = 0; at < end && (quote || *at != '>'); at++)
        if (*at == '"' || *at == '\'')
            quote = !quote ? *at : quote == *at ? 0 : quote;
    if (at == end)
        return false;
    out->inside = (lr_text){ attributes, (size_t)(at - attributes) };
    if (out->kind == LR_TAG_OPEN && at[-1] == '/')
        out->kind = LR_TAG_EMPTY;
    lr_scan_skip(rest, (size_t)(at + 1 - rest->data));
    return true;
}

static bool take_tag(lr_text *rest, lr_tag *out)
{
    if (lr_scan_char(rest, '?'))
        return take_through(rest, LR_TEXT("?>"), &out->inside);
    if (!lr_scan_char(rest, '!')) {
        out->kind = lr_scan_char(rest, '/') ? LR_TAG_CLOSE : LR_TAG_OPEN;
        return take_name_and_attributes(rest, out);
    }
    if (lr_scan_literal(rest, LR_TEXT("--")))
        return take_through(rest, LR_TEXT("-->"), &out->inside);
    if (!lr_scan_literal(rest, LR_TEXT("[CDATA[")))
        return take_name_and_attributes(rest, out);
    out->kind = LR_TAG_CDATA;
    return take_through(rest, LR_TEXT("]]>"), &out->inside);
}

bool lr_next_tag(lr_text *rest, lr_tag *out)
{
    const char *start = rest->length > 0 && rest->data[0] == '<'
                            ? rest->data
                            : memchr(rest->data, '<', rest->length);
    if (!start)
        return false;
    *out = (lr_tag){ LR_TAG_OTHER, { rest->data, (size_t)(start - rest->data) } };
    lr_text after = lr_text_slice(*rest, out->before.length + 1, rest->length);
    if (!take_tag(&after, out))
        return false;
    *rest = after;
    return true;
}

static bool is_attribute(lr_text written, const char *wanted)
{
    const char *colon = memchr(written.data, ':', written.length);
    if (colon && !lr_text_starts_with(written, LR_TEXT("xmlns:")))
        lr_scan_skip(&written, (size_t)(colon + 1 - written.data));
    return lr_text_is(written, wanted);
}

lr_text lr_tag_attribute(const lr_tag *tag, const char *name)
{
    lr_text rest = tag->inside;
    lr_text written;
    lr_text value;
    while (take_through(&rest, LR_TEXT("="), &written)) {
        rest = lr_text_trim(rest);
        const lr_text quote = { rest.data, 1 };
        if (!(lr_scan_char(&rest, '"') || lr_scan_char(&rest, '\'')) ||
            !take_through(&rest, quote, &value))
            break;
        if (is_attribute(lr_text_trim(written), name))
            return value;
    }
    return LR_TEXT("");
}

/* ---- Text ---- */

/* The character that the text between `&` and `;` stands for, or -1. */
static int64_t referenced_character(lr_text name)
{
    static const char *const entities[] = { "&amp", "<lt", ">gt", "\"quot", "'apos" };
    for (size_t i = 0; i < LR_COUNT(entities); i++)
        if (lr_text_is(name, entities[i] + 1))
            return entities[i][0];
    int64_t number = -1;
    if (!lr_scan_char(&name, '#'))
        return -1;
    const int32_t radix = lr_scan_char(&name, 'x') ? 16 : 10;
    const bool is_number = lr_parse_long_in_radix(name, radix, &number);
    return is_number && number >= 0 && number <= UCHAR_MAX_VALUE && !U_IS_SURROGATE(number) ? number
                                                                                            : -1;
}

/* Starts after the `&`. */
static void append_reference(lr_text *rest, lr_buffer *out)
{
    enum { LONGEST_REFERENCE = 16 };
    lr_text near = { rest->data,
                     rest->length < LONGEST_REFERENCE ? rest->length : LONGEST_REFERENCE };
    lr_text name = { 0 };
    const int64_t character =
        take_through(&near, LR_TEXT(";"), &name) ? referenced_character(name) : -1;
    lr_buffer_code_point(out, character < 0 ? '&' : (uint32_t)character);
    if (character >= 0)
        lr_scan_skip(rest, name.length + 1);
}

/* XML reads every line end as a line feed. */
static void append_decoded(lr_text text, bool has_references, lr_buffer *out)
{
    while (text.length > 0) {
        size_t plain = 0;
        while (plain < text.length && text.data[plain] != '\r' &&
               (text.data[plain] != '&' || !has_references))
            plain++;
        lr_buffer_append(out, text.data, plain);
        lr_scan_skip(&text, plain);
        if (lr_scan_char(&text, '\r')) {
            (void)lr_scan_char(&text, '\n');
            lr_buffer_put(out, '\n');
        } else if (lr_scan_char(&text, '&')) {
            append_reference(&text, out);
        }
    }
}

lr_status lr_tag_text(lr_context *cx, const lr_tag *tag, const char *name, lr_text *out)
{
    lr_text written;
    LR_TRY(lr_utf8_decode(cx, lr_tag_attribute(tag, name), &written));
    lr_buffer text = lr_scratch(cx);
    append_decoded(written, true, &text);
    lr_decode_cell_escapes(&text);
    *out = (lr_text){ lr_arena_copy(&cx->arena, lr_buffer_view(&text)), text.length };
    return out->data ? lr_buffer_status(&text) : LR_NOMEM;
}

lr_status lr_take_plain_text(lr_context *cx, lr_text *rest, lr_buffer *out)
{
    for (lr_tag tag; lr_next_tag(rest, &tag) && tag.kind > LR_TAG_EMPTY;) {
        append_decoded(tag.before, true, out);
        if (tag.kind == LR_TAG_CLOSE)
            return lr_buffer_status(out);
        if (tag.kind == LR_TAG_CDATA)
            append_decoded(tag.inside, false, out);
    }
    return lr_reject_markup(cx, "a value is not closed");
}

lr_status lr_take_rich_text(lr_context *cx, lr_text *rest, lr_buffer *out)
{
    size_t depth = 0;
    bool is_phonetic = false; /* The pronunciation of Japanese text is not part of it. */
    for (lr_tag tag; lr_next_tag(rest, &tag);) {
        if (tag.kind == LR_TAG_OPEN && !is_phonetic && lr_text_is(tag.name, "t")) {
            LR_TRY(lr_take_plain_text(cx, rest, out));
        } else if (tag.kind == LR_TAG_OPEN) {
            depth++;
            is_phonetic |= lr_text_is(tag.name, "rPh");
        } else if (tag.kind == LR_TAG_CLOSE) {
            if (depth-- == 0)
                return LR_OK;
            is_phonetic &= !lr_text_is(tag.name, "rPh");
        }
    }
    return depth == 0 ? LR_OK : lr_reject_markup(cx, "a run of text is not closed");
}

/* The UTF-16 unit that is escaped at that place, or -1. */
#define ESCAPE_LENGTH (sizeof "_x000D_" - 1)
static int32_t escaped_unit(lr_text text, size_t at)
{
    const char *escape = text.data + at;
    if (text.length - at < ESCAPE_LENGTH || escape[0] != '_' || escape[1] != 'x' ||
        escape[ESCAPE_LENGTH - 1] != '_')
        return -1;
    at += strlen("_x");
    return lr_read_hex(text, &at, strlen("000D"));
}

void lr_decode_cell_escapes(lr_buffer *text)
{
    const lr_text raw = lr_buffer_view(text);
    const char *first = memchr(raw.data, '_', raw.length);
    if (!first)
        return;
    size_t length = (size_t)(first - raw.data);
    for (size_t at = length; at < raw.length;) {
        int32_t character = escaped_unit(raw, at);
        size_t end = at + ESCAPE_LENGTH;
        if (U16_IS_LEAD(character) && U16_IS_TRAIL(escaped_unit(raw, end))) {
            character = U16_GET_SUPPLEMENTARY(character, escaped_unit(raw, end));
            end += ESCAPE_LENGTH;
        }
        if (character < 0 || U_IS_SURROGATE(character)) {
            text->data[length++] = raw.data[at++];
        } else {
            U8_APPEND_UNSAFE(text->data, length, character);
            at = end;
        }
    }
    text->length = length;
}
