#include "runtime/formats/xml/markup.h"

#include "runtime/base/status.h"

#include <sys/param.h>

static const bool ends_name[UINT8_MAX + 1] = {
    [' '] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true, ['/'] = true, ['>'] = true,
    ['<'] = true, ['?'] = true,  ['['] = true,  [';'] = true,  ['&'] = true,
};

static bool starts_name(char c)
{
    return lr_is_letter(c) || c == '_' || c == ':' || (uint8_t)c > INT8_MAX;
}

bool lr_xml_name_at(lr_text text, lr_text *out)
{
    const size_t end = MIN(text.length, (size_t)LR_MAX_XML_NAME_BYTES);
    size_t length = 0;
    if (end > 0 && starts_name(text.data[0]))
        while (length < end && !ends_name[(uint8_t)text.data[length]])
            length++;
    *out = lr_text_slice(text, 0, length);
    return length < text.length;
}

static bool open_named(lr_text text, lr_markup_kind kind, size_t name_at, lr_markup_opening *out)
{
    const bool is_whole = lr_xml_name_at(lr_text_slice(text, name_at, text.length), &out->name);
    out->kind = out->name.length > 0 ? kind : LR_MARKUP_NONE;
    out->length = name_at + out->name.length;
    return is_whole;
}

static bool open_after_bang(lr_text text, lr_markup_opening *out)
{
    const struct {
        lr_text opener;
        lr_markup_kind kind;
    } sections[] = { { LR_TEXT("<!--"), LR_MARKUP_COMMENT },
                     { LR_TEXT("<![CDATA["), LR_MARKUP_CDATA } };
    for (size_t i = 0; i < LR_COUNT(sections); i++) {
        *out = (lr_markup_opening){ sections[i].kind, LR_TEXT(""), sections[i].opener.length };
        if (lr_text_starts_with(text, sections[i].opener))
            return true;
        if (lr_text_starts_with(sections[i].opener, text))
            return false;
    }
    return open_named(text, LR_MARKUP_DECLARATION, 2, out);
}

bool lr_markup_open(lr_text text, lr_markup_opening *out)
{
    if (text.length < 2)
        return false;
    switch (text.data[1]) {
    case '/':
        return open_named(text, LR_MARKUP_END_TAG, 2, out);
    case '?':
        return open_named(text, LR_MARKUP_INSTRUCTION, 2, out);
    case '!':
        return open_after_bang(text, out);
    default:
        return open_named(text, LR_MARKUP_START_TAG, 1, out);
    }
}

static lr_markup_end close_section(lr_markup_kind kind, lr_text text, size_t *at)
{
    const lr_text closer = lr_text_of(kind == LR_MARKUP_COMMENT ? "-->"
                                      : kind == LR_MARKUP_CDATA ? "]]>"
                                                                : "?>");
    const char *found = memmem(text.data + *at, text.length - *at, closer.data, closer.length);
    if (found)
        *at = (size_t)(found - text.data) + closer.length;
    else if (text.length - *at >= closer.length)
        *at = text.length - (closer.length - 1);
    return found ? LR_MARKUP_CLOSED : LR_MARKUP_GOES_ON;
}

/* Only a declaration's quotes may hold `<`. So a tag's unclosed quote swallows no other tag. */
static lr_markup_end close_tag(lr_markup *markup, lr_text text, size_t *place)
{
    const bool is_declaration = markup->kind == LR_MARKUP_DECLARATION;
    char quote = markup->quote;
    bool follows_slash = markup->follows_slash;
    lr_markup_end end = LR_MARKUP_GOES_ON;
    size_t at = *place;
    for (; end == LR_MARKUP_GOES_ON && at < text.length; at++) {
        const char c = text.data[at];
        if (c == '<' && !(is_declaration && quote)) {
            *place = at;
            return LR_MARKUP_CLOSED;
        }
        if (quote)
            quote = c == quote ? '\0' : quote;
        else if (c == '"' || c == '\'')
            quote = c;
        else if (c == '>')
            end = follows_slash ? LR_MARKUP_CLOSED_EMPTY : LR_MARKUP_CLOSED;
        else if (c == '[' && is_declaration)
            end = LR_MARKUP_OPENED_SUBSET;
        follows_slash = c == '/';
    }
    *markup = (lr_markup){ markup->kind, quote, follows_slash };
    *place = at;
    return end;
}

lr_markup_end lr_markup_close(lr_markup *markup, lr_text text, size_t *at)
{
    const lr_markup_end end = markup->kind == LR_MARKUP_NONE ? LR_MARKUP_CLOSED
                              : lr_is_section(markup->kind)  ? close_section(markup->kind, text, at)
                                                             : close_tag(markup, text, at);
    if (end != LR_MARKUP_GOES_ON)
        *markup = (lr_markup){ LR_MARKUP_NONE };
    return end;
}
