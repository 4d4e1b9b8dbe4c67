#include "runtime/formats/xml/declaration.h"

#include "runtime/formats/splitter.h"

enum { MAX_DECLARATION_BYTES = 256 };

static lr_text first_tag(lr_text text)
{
    text.length = MIN(text.length, (size_t)MAX_DECLARATION_BYTES);
    const char *end = memchr(text.data, '>', text.length);
    return end ? lr_text_slice(text, 0, (size_t)(end - text.data)) : text;
}

bool lr_xml_awaits_declaration(lr_text start)
{
    return start.length < MAX_DECLARATION_BYTES && first_tag(start).length == start.length;
}

static bool needs_converting(lr_text encoding)
{
    static const char *const readable[] = { "UTF-8",  "UTF8",     "US-ASCII", "ASCII",  "UTF-16",
                                            "UTF-32", "UTF-16LE", "UTF-16BE", "unicode" };
    for (size_t i = 0; i < LR_COUNT(readable); i++)
        if (lr_text_is_word(encoding, readable[i]))
            return false;
    return true;
}

static bool is_in_name(char c)
{
    return lr_is_letter(c) || lr_is_digit(c) || c == '-' || c == '_' || c == '.';
}

lr_text lr_xml_declared_encoding(lr_text text)
{
    const lr_text key = LR_TEXT("encoding");
    const lr_text tag = first_tag(text);
    const char *found =
        lr_text_starts_with(tag, LR_TEXT("<?xml")) && !lr_text_starts_with(tag, LR_TEXT("<?xml-"))
            ? memmem(tag.data, tag.length, key.data, key.length)
            : NULL;
    size_t start = found ? (size_t)(found - tag.data) + key.length : tag.length;
    while (start < tag.length && strchr("=\"' \t\r\n", tag.data[start]))
        start++;
    size_t end = start;
    while (end < tag.length && is_in_name(tag.data[end]))
        end++;
    const lr_text encoding = lr_text_slice(tag, start, end);
    return needs_converting(encoding) ? encoding : LR_TEXT("");
}

lr_status lr_follow_xml_declaration(lr_framer *framer, lr_fault *fault)
{
    if (framer->unpacker.converter.encoding || framer->text_offset + framer->start > 0)
        return LR_OK;
    lr_text encoding = lr_xml_declared_encoding(lr_framer_rest(framer));
    if (encoding.length == 0)
        return LR_OK;
    encoding.data = lr_arena_copy(&framer->arena, encoding);
    if (!encoding.data)
        return LR_NOMEM;
    const lr_status status = lr_unpacker_start_converting(
        &framer->unpacker, encoding.data, framer->is_complete, &framer->text, fault);
    return status == LR_USAGE
               ? lr_fail(fault, LR_IO, "it declares the unknown encoding `%s`; give --encoding",
                         encoding.data)
               : status;
}
