#include "runtime/formats/csv/commons.h"

#include "runtime/formats/csv/fields.h"
#include "runtime/text/utf8.h"

typedef struct reader {
    lr_context *cx;
    const lr_commons_dialect *dialect;
    lr_text text;
    size_t at;
} reader;

static bool at_delimiter(const reader *r)
{
    return r->at < r->text.length && r->text.data[r->at] == r->dialect->delimiter.data[0] &&
           lr_text_starts_with(lr_text_slice(r->text, r->at, r->text.length),
                               r->dialect->delimiter);
}

static bool at_field_end(const reader *r)
{
    return r->at == r->text.length || lr_is_line_end(r->text.data[r->at]) || at_delimiter(r);
}

static bool take(reader *r, char wanted)
{
    const bool is_there = r->at < r->text.length && r->text.data[r->at] == wanted;
    r->at += is_there;
    return is_there;
}

static void skip_spaces(reader *r)
{
    for (size_t next = r->at; !at_field_end(r) && lr_is_white_space(lr_utf8_next(r->text, &next));)
        r->at = next;
}

static lr_text without_last_spaces(lr_text text)
{
    for (size_t end = text.length; end > 0 && lr_is_white_space(lr_utf8_previous(text, &end));)
        text.length = end;
    return text;
}

/* The reader is past the opening quote. */
static lr_status read_quoted(reader *r, lr_text *out)
{
    const lr_text shown = lr_text_slice(r->text, r->at - 1, r->text.length);
    lr_buffer field = lr_scratch(r->cx);
    for (bool is_doubled = true; is_doubled;) {
        const size_t quote = lr_text_find(r->text, LR_TEXT("\""), r->at);
        if (quote == LR_NO_POSITION)
            return lr_reject(r->cx, "the quote that starts `%.*s` is never closed", LR_SHOW(shown));
        const size_t start = r->at;
        r->at = quote + 1;
        is_doubled = take(r, '"');
        lr_buffer_text(&field, lr_text_slice(r->text, start, quote + is_doubled));
    }
    skip_spaces(r);
    if (!at_field_end(r))
        return lr_reject(r->cx, "the field that starts `%.*s` goes on after its closing quote",
                         LR_SHOW(shown));
    *out = lr_buffer_view(&field);
    return lr_buffer_status(&field);
}

/* The reader is past the backslash, which stays if it starts no escape. */
static lr_status read_escape(reader *r, lr_buffer *field)
{
    static const char written[] = "rntbf\r\n\t\b\f\\";
    static const char meant[] = "\r\n\t\b\f\r\n\t\b\f\\";
    if (r->at == r->text.length)
        return lr_reject(r->cx, "the text ends with a backslash that escapes nothing");
    const char *known = memchr(written, r->text.data[r->at], sizeof written - 1);
    if (!known && !at_delimiter(r))
        lr_buffer_put(field, '\\');
    lr_buffer_put(field, *(known ? &meant[known - written] : &r->text.data[r->at]));
    r->at++;
    return LR_OK;
}

static lr_status read_unquoted(reader *r, lr_text *out)
{
    lr_buffer unescaped = lr_scratch(r->cx);
    size_t start = r->at;
    while (!at_field_end(r)) {
        if (r->text.data[r->at++] != '\\' || !r->dialect->escapes)
            continue;
        lr_buffer_text(&unescaped, lr_text_slice(r->text, start, r->at - 1));
        LR_TRY(read_escape(r, &unescaped));
        start = r->at;
    }
    *out = lr_text_slice(r->text, start, r->at);
    if (unescaped.length > 0) {
        lr_buffer_text(&unescaped, *out);
        *out = lr_buffer_view(&unescaped);
    }
    LR_TRY(lr_buffer_status(&unescaped));
    if (r->dialect->trims)
        *out = without_last_spaces(*out);
    return LR_OK;
}

lr_status lr_commons_read(lr_context *cx, const lr_commons_dialect *dialect, lr_text *rest,
                          lr_commons_record *out)
{
    reader r = { cx, dialect, *rest };
    while (dialect->skips_blank_lines && r.at < r.text.length && lr_is_line_end(r.text.data[r.at]))
        r.at++;
    if (r.at == r.text.length)
        return LR_END;
    for (;; r.at += dialect->delimiter.length) {
        lr_text field;
        if (dialect->trims)
            skip_spaces(&r);
        LR_TRY(!dialect->escapes && take(&r, '"') ? read_quoted(&r, &field)
                                                  : read_unquoted(&r, &field));
        LR_TRY(LR_PUSH(&cx->arena, *out, field));
        if (!at_delimiter(&r))
            break;
    }
    (void)take(&r, '\r');
    (void)take(&r, '\n');
    *rest = lr_text_slice(r.text, r.at, r.text.length);
    return LR_OK;
}

static bool needs_quotes(lr_text field, char delimiter, bool is_first)
{
    if (field.length == 0)
        return is_first;
    const char start = field.data[0];
    if (is_first && !lr_is_digit(start) && !lr_is_letter(start))
        return true;
    if ((uint8_t)start <= '#' || (uint8_t)field.data[field.length - 1] <= ' ')
        return true;
    for (size_t at = 0; at < field.length; at++) {
        const char c = field.data[at];
        if (c == delimiter || c == '"' || lr_is_line_end(c))
            return true;
    }
    return false;
}

static void write_escaped(lr_text field, char delimiter, lr_buffer *out)
{
    for (size_t at = 0; at < field.length; at++) {
        const char c = field.data[at];
        if (c == delimiter || c == '\\' || lr_is_line_end(c))
            lr_buffer_put(out, '\\');
        lr_buffer_put(out, (char)(c == '\n' ? 'n' : c == '\r' ? 'r' : c));
    }
}

void lr_commons_write(const lr_commons_dialect *dialect, lr_text field, bool is_first,
                      lr_buffer *out)
{
    const char delimiter = dialect->delimiter.data[0];
    if (dialect->escapes)
        write_escaped(field, delimiter, out);
    else if (needs_quotes(field, delimiter, is_first))
        lr_csv_write_quoted(field, out);
    else
        lr_buffer_text(out, field);
}
