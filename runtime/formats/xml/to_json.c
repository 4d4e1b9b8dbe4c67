#include "runtime/formats/xml/to_json.h"

#include "runtime/formats/xml/sax.h"
#include "runtime/json/members.h"
#include "runtime/number/parse.h"
#include "runtime/number/print.h"

#include <math.h>

/* Each root element starts a parser of its own. */
enum { STEPS_PER_ROOT = 50 };

#define CONTENT LR_TEXT("content")
#define SMALLEST_WHOLE_DOUBLE 1e7

typedef struct converter {
    lr_context *cx;
    bool keeps_strings;
    lr_members members;
    lr_buffer starts; /* a size_t for each open element: where its members start */
    lr_buffer run;    /* the text since the last tag */
} converter;

static bool is_canonical_long(lr_text text)
{
    int64_t number = 0;
    char digits[LR_NUMBER_SIZE];
    return lr_parse_long(text, &number) &&
           lr_text_equal(text,
                         (lr_text){ digits, (size_t)(lr_print_long(digits, number) - digits) });
}

static bool read_fraction(lr_text text, double *out)
{
    bool has_point_or_exponent = false;
    for (size_t at = 0; at < text.length; at++) {
        const char c = text.data[at];
        if (c == '.' || c == 'e' || c == 'E')
            has_point_or_exponent = true;
        else if (!lr_is_digit(c) && c != '-' && c != '+')
            return false;
    }
    return has_point_or_exponent && lr_parse_double(text, out) && isfinite(*out);
}

static lr_status number_or_string(lr_context *cx, lr_text text, lr_json *out)
{
    double number = 0;
    if (is_canonical_long(text)) {
        *out = lr_json_scalar(LR_JSON_NUMBER, text);
    } else if (read_fraction(lr_text_trim(text), &number)) {
        char *digits = lr_arena_alloc(&cx->arena, LR_NUMBER_SIZE);
        if (!digits)
            return LR_NOMEM;
        const bool is_long = fabs(number) < SMALLEST_WHOLE_DOUBLE && number == trunc(number);
        const char *end =
            is_long ? lr_print_long(digits, (int64_t)number) : lr_print_double(digits, number);
        *out = lr_json_scalar(LR_JSON_NUMBER, (lr_text){ digits, (size_t)(end - digits) });
    }
    return LR_OK;
}

static lr_status push_typed(converter *xml, lr_text key, lr_text text)
{
    lr_json value = lr_json_scalar(LR_JSON_STRING, text);
    if (xml->keeps_strings || text.length == 0)
        return lr_members_push(&xml->members, key, value);
    if (lr_is_digit(text.data[0]) || text.data[0] == '-')
        LR_TRY(number_or_string(xml->cx, text, &value));
    else if (lr_text_is_word(text, "true"))
        value = (lr_json){ .kind = LR_JSON_TRUE };
    else if (lr_text_is_word(text, "false"))
        value = (lr_json){ .kind = LR_JSON_FALSE };
    else if (lr_text_is_word(text, "null"))
        value = lr_json_null;
    return lr_members_push(&xml->members, key, value);
}

static lr_status keep(converter *xml, lr_text text, lr_text *out)
{
    *out = (lr_text){ lr_arena_copy(&xml->cx->arena, text), text.length };
    return out->data ? LR_OK : LR_NOMEM;
}

static lr_status end_run(converter *xml)
{
    lr_text text = lr_text_trim(lr_buffer_view(&xml->run));
    lr_buffer_clear(&xml->run);
    if (text.length == 0)
        return LR_OK;
    LR_TRY(keep(xml, text, &text));
    return push_typed(xml, CONTENT, text);
}

static lr_status add_text(void *state, lr_text piece)
{
    converter *xml = state;
    lr_buffer_text(&xml->run, piece);
    return lr_buffer_status(&xml->run);
}

static lr_status add_cdata(void *state, lr_text section)
{
    converter *xml = state;
    LR_TRY(end_run(xml));
    if (section.length == 0)
        return LR_OK;
    LR_TRY(keep(xml, section, &section));
    return lr_members_push(&xml->members, CONTENT, lr_json_scalar(LR_JSON_STRING, section));
}

static lr_status open_element(void *state, const char *name, lr_sax_attributes attributes)
{
    (void)name;
    converter *xml = state;
    LR_TRY(end_run(xml));
    lr_buffer_append(&xml->starts, &xml->members.count, sizeof xml->members.count);
    for (; *attributes; attributes += 2) {
        lr_text key;
        lr_text value;
        LR_TRY(keep(xml, lr_text_of(attributes[0]), &key));
        LR_TRY(lr_sax_value(xml->cx, attributes[1], &value));
        LR_TRY(push_typed(xml, key, value));
    }
    return lr_buffer_status(&xml->starts);
}

static lr_status element_value(lr_members *members, size_t start, lr_json *out)
{
    if (members->count == start) {
        *out = lr_json_scalar(LR_JSON_STRING, LR_TEXT(""));
    } else if (members->count == start + 1 && lr_text_equal(members->stack[start].key, CONTENT)) {
        *out = members->stack[--members->count].value; /* the usual leaf needs no object */
    } else {
        LR_TRY(lr_members_close(members, start, out));
        if (out->length == 1 && lr_text_equal(out->members[0].key, CONTENT))
            *out = out->members[0].value;
    }
    return LR_OK;
}

static lr_status close_element(void *state, const char *name)
{
    converter *xml = state;
    LR_TRY(end_run(xml));
    size_t start = 0;
    xml->starts.length -= sizeof start;
    memcpy(&start, xml->starts.data + xml->starts.length, sizeof start);
    lr_text key;
    lr_json value;
    LR_TRY(keep(xml, lr_text_of(name), &key));
    LR_TRY(element_value(&xml->members, start, &value));
    return lr_members_push(&xml->members, key, value);
}

/* Wrangler skips from `<?` to `?>` unread, so a declaration may have lost its quotes to a CSV
 * parser. Gives 0 if the text does not start with one. */
static size_t declaration_length(lr_text text)
{
    const lr_text closer = LR_TEXT("?>");
    const char *end = lr_text_starts_with(text, LR_TEXT("<?"))
                          ? memmem(text.data, text.length, closer.data, closer.length)
                          : NULL;
    return end ? (size_t)(end - text.data) + closer.length : 0;
}

static lr_status convert(converter *xml, lr_text text, lr_json *document)
{
    static const lr_sax_handlers handlers = { open_element, close_element, add_text, add_cdata };
    for (size_t at = 0; at < text.length;) {
        const char *tag = memchr(text.data + at, '<', text.length - at);
        if (!tag)
            break;
        at = (size_t)(tag - text.data);
        const lr_text rest = lr_text_slice(text, at, text.length);
        size_t consumed = declaration_length(rest);
        LR_TRY(lr_spend(xml->cx, STEPS_PER_ROOT));
        if (consumed == 0)
            LR_TRY(lr_sax_parse_text(xml->cx, rest, &handlers, xml, &consumed));
        at += consumed > 0 ? consumed : 1;
    }
    return lr_members_close(&xml->members, 0, document);
}

lr_status lr_xml_to_json(lr_context *cx, lr_text text, bool keeps_strings, lr_json *out)
{
    converter xml = { cx, keeps_strings, { cx }, lr_scratch(cx), lr_scratch(cx) };
    return convert(&xml, text, out);
}
